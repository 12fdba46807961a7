//! Which records share a key, in what order they arrive, and what is said of doubtful keys.

use serde_json::json;

use super::fixtures::{lines, pairs, set, with_witness};
use super::numbering;
use crate::support::Project;

#[test]
fn the_records_of_a_key_keep_their_order_in_the_file() {
    for parallelism in ["parallelism=1", "parallelism=5"] {
        let project = numbering::project();
        // An operator that promised `any_order` would have this file read in many splits at once.
        project.run(&set(&[parallelism, "sources.events.split_size=4KiB"])).exits(0);
        assert_eq!(pairs(&project, "out"), numbering::expected(None));
    }
}

/// Asserts that the records of each group share a key, and that no two groups do.
#[track_caller]
fn assert_groups(key: &str, groups: &[&[&str]]) {
    let project = with_witness(numbering::JOB);
    let members = groups.iter().flat_map(|group| group.iter().zip(1..));
    let (mut input, mut expected) = (Vec::new(), Vec::new());
    for (id, (fields, number)) in (0..).zip(members) {
        input.push(format!(r#"{{{fields}, "id": {id}}}"#));
        expected.push((id, number));
    }
    project.write("in.jsonl", lines(input));
    project.run(&set(&["parallelism=4", &format!("operators.number.key={key}")])).exits(0);
    assert_eq!(pairs(&project, "out"), expected);
}

#[test]
fn keys_are_equal_when_their_json_values_are() {
    assert_groups(
        "k",
        &[
            &[r#""k": "a""#, r#""k": "\u0061""#, r#""\u006b": "a""#],
            &[r#""k": "A""#],
            &[r#""k": 1"#, r#""k": 1.0"#, r#""k": 10e-1"#],
            &[r#""k": "1""#],
            &[r#""k": 0"#, r#""k": -0.0"#],
            &[r#""k": 9007199254740992"#],
            &[r#""k": 9007199254740993"#],
            &[r#""k": null"#, r#""other": 1"#],
            &[r#""k": "null""#],
            &[r#""k": true"#],
            &[r#""k": {"a": 1, "b": [2]}"#, r#""k": {"b":[ 2.0 ],"a":1}"#],
        ],
    );
}

#[test]
fn a_key_may_be_nested_have_several_fields_or_have_none() {
    assert_groups(
        "['card.id', 'shop']",
        &[
            &[r#""card": {"id": 1}, "shop": 23"#, r#""shop": 23, "card": {"pin": 5, "id": 1}"#],
            &[r#""card": {"id": 12}, "shop": 3"#],
            &[r#""card": {"id": 23}, "shop": 1"#],
            &[r#""shop": 23"#, r#""card": 1, "shop": 23"#],
        ],
    );
    assert_groups("[]", &[&[r#""k": 1"#, r#""k": 2"#, r#""other": 3"#]]);
}

#[test]
fn a_field_that_no_record_has_is_reported_once_with_its_likely_spelling() {
    let project = numbering::project();
    let slips = ["operators.number.key=kye", "operators.number.config.obeys=comand"];
    let ended = project.run(&set(&slips));
    ended.exits(0).says(&[
        "warning: operator `number` is keyed by the field `kye`, but no record from `events` has it",
        "reads the field `comand`, but no record from `events` has it; did you mean `command`?",
    ]);
    assert_eq!(ended.stderr.matches("warning").count(), 2, "{}", ended.stderr);
}

#[test]
fn a_field_that_only_one_record_has_is_not_reported() {
    let project = numbering::project();
    numbering::spoil(&project, r#"{"id": 0, "rare": 1}"#);
    let ended = project.run(&set(&["operators.number.key=rare"]));
    assert!(!ended.exits(0).stderr.contains("warning"), "{}", ended.stderr);
}

#[test]
fn a_job_without_an_end_reports_a_missing_field_while_it_runs() {
    let project = Project::new(
        r#"
name = "endless"
sources.numbers = { type = "generator", rate = 10000 }
sinks.out = { type = "discard", input = "numbers", key = "valeu" }
"#,
    );
    let mut process = project.start(&[]);
    process.wait_for("it warns", |process| process.log().contains("did you mean `value`?"));
    process.stop().exits(0);
}

#[test]
fn a_join_whose_keys_differ_in_type_warns() {
    let job = r#"
name = "mismatch"
sources.orders = { type = "file", path = "orders.jsonl" }
sources.prices = { type = "file", path = "prices.csv", types = { price = "int" } }
sinks.out = { type = "stdout", input = "join" }

[operators.join]
use = "./witness.wasm"
config.role = "join"
inputs.orders = { from = "orders", key = "item" }
inputs.prices = { from = "prices", key = "sku", preload = true }
"#;
    let project = with_witness(job);
    project.write("orders.jsonl", lines([json!({ "id": 1, "item": 7 })]));
    project.write("prices.csv", "sku,price\n7,250\n");

    let ended = project.run(&[]);
    ended.exits(0).says(&[
        "warning: the keys of operator `join` differ in type",
        "`item` from `orders` is a number, and `sku` from `prices` is text",
    ]);
    assert_eq!(ended.stdout, "[1,null]\n");

    let ended = project.run(&["--fresh", "--set", "sources.prices.types.sku=int"]);
    assert!(!ended.exits(0).stderr.contains("warning"), "{}", ended.stderr);
    assert_eq!(ended.stdout, "[1,250]\n");
}
