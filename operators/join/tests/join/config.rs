//! Mistakes in the configuration and the inputs, and changes between runs.

use rillgate_join::JoinOperator;
use rillgate_sdk::testing::{Record, Wiring};
use serde_json::{Value, json};

use crate::{Join, finish, left, open, right, texts};

fn assert_refused(config: &Value, inputs: [Wiring; 2], path: &str, message: &str) {
    let error = Join::open(&config.to_string(), inputs).err().unwrap();
    assert_eq!(error.setting().join("."), path, "{error}");
    assert!(error.to_string().contains(message), "{error}");
}

#[test]
fn each_mistake_points_at_its_setting() {
    let cases = [
        (json!({}), "", "needs one of"),
        (json!({"betwen": []}), "betwen", "did you mean `between`?"),
        (json!({"size": "1h", "type": "lfet"}), "type", "did you mean `left`?"),
        (json!({"size": "1h", "between": ["0s", "1s"]}), "size", "keep one"),
        (json!({"size": "1h", "table": "latest"}), "table", "keep one"),
        (json!({"between": "1h"}), "between", "takes two durations"),
        (json!({"between": ["1h"]}), "between", "takes two durations"),
        (json!({"between": ["1h", "-1h"]}), "between", "the lesser first"),
        (json!({"between": [5, "1h"]}), "between.0", "not a duration"),
        (json!({"between": ["--1h", "1h"]}), "between.0", "not a duration"),
        (json!({"between": ["0s", "5M"]}), "between.1", "not a duration"),
        (json!({"between": ["0s", "1500us"]}), "between.1", "whole milliseconds"),
        (json!({"between": ["0s", "1s"], "slide": "1s"}), "slide", "needs a `size`"),
        (json!({"between": ["0s", "1s"], "bounds": "millis"}), "bounds", "needs a `size`"),
        (json!({"size": "5M"}), "size", "may mean months"),
        (json!({"size": "0s"}), "size", "above zero"),
        (json!({"size": "-1s"}), "size", "not a duration"),
        (json!({"size": "1h", "slide": "1s"}), "slide", "3600 windows"),
        (json!({"size": "1h", "left_key": "k"}), "left_key", "broadcast table"),
        (json!({"size": "1h", "names": {"left": "right"}}), "names.left", "twice"),
        (json!({"size": "1h", "names": {"right": "window_end"}}), "names.right", "twice"),
        (json!({"size": "1h", "names": {"rihgt": "x"}}), "names.rihgt", "did you mean `right`?"),
        (json!({"table": "asof"}), "table", "did you mean `as-of`?"),
        (json!({"table": "latest", "type": "full"}), "type", "\"inner\" or \"left\""),
        (json!({"table": "latest", "left_key": "k"}), "left_key", "needs a `right_key`"),
        (json!({"table": "latest", "left_key": 1, "right_key": "k"}), "left_key", "field's name"),
        (json!({"table": "latest", "left_key": ".k", "right_key": "k"}), "left_key", "write `k`"),
        (json!({"table": "latest", "left_key": "k", "right_key": ["f(k)"]}), "right_key", "`map`"),
    ];
    for (config, path, message) in cases {
        assert_refused(&config, [left().key(["k"]), right().key(["k"])], path, message);
    }
}

#[test]
fn inputs_that_do_not_fit_the_join_are_refused() {
    let (hourly, latest) = (json!({"size": "1h"}), json!({"table": "latest"}));
    let as_of = json!({"table": "as-of"});
    let broadcast = json!({"table": "latest", "left_key": "a", "right_key": "a"});
    let uneven = json!({"table": "latest", "left_key": "a", "right_key": ["a", "b"]});
    let keyed = |input: Wiring| input.key(["k"]);
    let cases = [
        (&hourly, [keyed(left()), keyed(right()).untimed()], "size", "`right` has none"),
        (&as_of, [keyed(left()).untimed(), keyed(right())], "table", "`left` has none"),
        (&hourly, [keyed(left()), right().key(["a", "b"])], "", "1 and 2 fields"),
        (&hourly, [keyed(left()), right().broadcast()], "size", "may be broadcast"),
        (&as_of, [keyed(left()), right().broadcast()], "table", "may be broadcast"),
        (&latest, [left().broadcast(), keyed(right())], "table", "may be broadcast"),
        (&latest, [left(), right().broadcast()], "table", "left_key"),
        (&broadcast, [left(), keyed(right())], "right_key", "`broadcast = true`"),
        (&broadcast, [left(), right().named("table").broadcast()], "right_key", "named `right`"),
        (&uneven, [left(), right().broadcast()], "right_key", "1 and 2 fields"),
    ];
    for (config, inputs, path, message) in cases {
        assert_refused(config, inputs, path, message);
    }
}

#[test]
fn stored_records_survive_only_changes_that_keep_their_meaning() {
    let restore = |config: Value| {
        let mut join = open(&json!({"between": ["0s", "1s"]}));
        join.send_to("left", &[Record::new(0, r#"{"k":1}"#)]).unwrap();
        join.upgrade::<JoinOperator>(&config.to_string())
    };
    let renamed = json!({"between": ["0s", "1000ms"], "type": "left", "names": {"left": "a"}});
    assert_eq!(texts(finish(&mut restore(renamed).unwrap())), [r#"{"a":{"k":1},"right":null}"#]);
    assert!(restore(json!({"between": ["0s", "2s"]})).is_err());
    assert!(restore(json!({"size": "1s"})).is_err());
    assert!(restore(json!({"table": "as-of"})).is_err());
}

#[test]
fn a_latest_join_needs_its_inputs_in_order() {
    let cases = [
        (json!({"table": "latest"}), [false, false]),
        (json!({"table": "latest", "left_key": "k", "right_key": "k"}), [false, false]),
        (json!({"table": "as-of"}), [true, false]),
        (json!({"size": "1h"}), [true, true]),
    ];
    for (config, expected) in cases {
        let join = open(&config);
        assert_eq!(
            ["left", "right"].map(|input| join.takes_any_order(input)),
            expected,
            "{config}"
        );
    }
}

#[test]
fn a_latest_join_takes_no_time_from_its_table() {
    let inputs = [left().key(["k"]).untimed(), right().key(["k"])];
    let mut join = Join::open(r#"{"table":"latest"}"#, inputs).unwrap();
    join.send_to("right", &[Record::new(5, r#"{"k":1}"#)]).unwrap();
    join.send_to("left", &[Record::new(i64::MIN, r#"{"k":1}"#)]).unwrap();
    assert_eq!(join.take("main"), [Record::new(i64::MIN, r#"{"left":{"k":1},"right":{"k":1}}"#)]);
}
