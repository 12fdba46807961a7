//! Every shape of graph delivers each record once, to the subtask that it should.

use std::collections::BTreeSet;

use serde_json::json;

use super::fixtures::{by_subtask, ids, integer, lines, node_report, pairs, set, with_witness};
use crate::support::{Project, component};

#[test]
fn fan_out_merge_and_side_outputs_deliver_each_record_once() {
    let project = with_witness(
        r#"
name = "diamond"
sources.low = { type = "generator", count = 3000 }
sources.high = { type = "file", path = "high.jsonl" }
operators.split = { use = "./witness.wasm", input = ["low", "high"], config.role = "split" }
operators.relay = { use = "./witness.wasm", input = "split.odd", config.role = "pass" }
sinks.copy = { type = "file", input = "low", path = "copy" }
sinks.even = { type = "file", input = "split", path = "even" }
sinks.odd = { type = "file", input = "split.odd", path = "odd" }
sinks.all = { type = "file", input = ["split", "relay"], path = "all" }
"#,
    );
    project.write("high.jsonl", lines((3000..5000).map(|id| json!({ "id": id }))));

    project.run(&set(&["parallelism=3"])).exits(0).says(&["operator `split`: odd = 2,500"]);

    assert_eq!(ids(&project, "copy"), Vec::from_iter(0..3000));
    assert_eq!(ids(&project, "even"), Vec::from_iter((0..5000).step_by(2)));
    assert_eq!(ids(&project, "odd"), Vec::from_iter((1..5000).step_by(2)));
    assert_eq!(ids(&project, "all"), Vec::from_iter(0..5000));
    assert_eq!([&project.report()["records_in"], &project.report()["records_out"]], [5000, 13_000]);
    assert_eq!(node_report(&project, "split")["counters"], json!({ "odd": 2500 }));
}

#[test]
fn a_side_output_that_nothing_reads_is_counted() {
    let project = with_witness(
        r#"
name = "unread"
sources.numbers = { type = "generator", count = 101 }
operators.split = { use = "./witness.wasm", input = "numbers", config.role = "split" }
sinks.even = { type = "discard", input = "split" }
"#,
    );
    project.run(&[]).exits(0).says(&["`split`: 50 records sent to an output that no node reads"]);
    let split = node_report(&project, "split");
    assert_eq!([&split["records_in"], &split["records_out"], &split["unread"]], [101, 51, 50]);
}

const LINE: &str = r#"
name = "line"
parallelism = 3
sources.numbers = { type = "generator", count = 6000, keys = 50 }
operators.first = { use = "./witness.wasm", input = "numbers", config.role = "pass" }
operators.second = { use = "./witness.wasm", input = "first", config.role = "pass" }
sinks.out = { type = "file", input = "second", path = "out" }
"#;

#[test]
fn a_chain_keeps_each_record_in_its_subtask_and_in_order() {
    let project = with_witness(LINE);
    project.run(&[]).exits(0);

    let subtasks = by_subtask(&project, "out");
    assert_eq!(subtasks.len(), 3);
    for (subtask, records) in subtasks {
        let ids: Vec<i64> = records.iter().map(|record| integer(&record["id"])).collect();
        assert_eq!(ids, Vec::from_iter((subtask as i64..6000).step_by(3)));
    }
}

#[test]
fn round_robin_spreads_one_split_over_all_subtasks() {
    let one_split = "sources.numbers.splits=1";
    for (setting, busy_subtasks) in [("false", 1), ("true", 3)] {
        let project = with_witness(LINE);
        let round_robin = format!("operators.second.round_robin={setting}");
        project.run(&set(&[one_split, &round_robin])).exits(0);
        assert_eq!(by_subtask(&project, "out").len(), busy_subtasks);
        assert_eq!(ids(&project, "out"), Vec::from_iter(0..6000));
    }
}

#[test]
fn each_node_may_have_its_own_parallelism() {
    let project = with_witness(LINE);
    let settings = [
        "sources.numbers.parallelism=1",
        "operators.first.parallelism=4",
        "sinks.out.parallelism=2",
    ];
    project.run(&set(&settings)).exits(0);

    let parallelism = |node| integer(&node_report(&project, node)["parallelism"]);
    assert_eq!(["numbers", "first", "second", "out"].map(parallelism), [1, 4, 3, 2]);
    assert_eq!(Vec::from_iter(by_subtask(&project, "out").into_keys()), [0, 1]);
    assert_eq!(ids(&project, "out"), Vec::from_iter(0..6000));
}

#[test]
fn a_keyed_sink_gets_all_of_a_key_in_one_subtask() {
    let project = with_witness(LINE);
    project.run(&set(&["sinks.out.key=key"])).exits(0);

    let keys_by_subtask = by_subtask(&project, "out").into_values().map(|records| {
        BTreeSet::from_iter(records.iter().map(|record| integer(&record["key"]))).len()
    });
    let counts = Vec::from_iter(keys_by_subtask);
    assert_eq!((counts.len(), counts.iter().sum()), (3, 50));
    assert_eq!(ids(&project, "out"), Vec::from_iter(0..6000));
}

/// The prices come slowly, so the orders would overtake them if they did not wait.
const SHOP: &str = r#"
name = "shop"
parallelism = 3
checkpoints.interval = "20ms"
sources.orders = { type = "file", path = "orders" }
sources.prices = { type = "file", path = "prices.jsonl", rate = 200 }
operators.price = { use = "./witness.wasm" }
sinks.out = { type = "file", input = "price", path = "out" }
"#;

fn assert_prices_every_order(wiring: &[&str]) {
    let project = with_witness(SHOP);
    for file in 0..3 {
        let order = |id| json!({ "id": id, "item": id % 40 });
        project.write(&format!("orders/{file}.jsonl"), lines((file..3000).step_by(3).map(order)));
    }
    let price = |item| json!({ "item": item, "price": 100 + item });
    project.write("prices.jsonl", lines((0..40).map(price)));

    project.run(&set(wiring)).exits(0);

    assert_eq!(pairs(&project, "out"), Vec::from_iter((0..3000).map(|id| (id, 100 + id % 40))));
    assert_eq!(by_subtask(&project, "out").len(), 3);
}

#[test]
fn a_preloaded_broadcast_reaches_every_subtask_before_any_other_record() {
    assert_prices_every_order(&[
        "operators.price.config.role=look-up",
        "operators.price.inputs.orders=orders",
        "operators.price.inputs.prices={ from = 'prices', broadcast = true, preload = true }",
    ]);
}

#[test]
fn named_inputs_with_one_key_share_its_state() {
    assert_prices_every_order(&[
        "operators.price.config.role=join",
        "operators.price.inputs.prices={ from = 'prices', key = 'item', preload = true }",
        "operators.price.inputs.orders={ from = 'orders', key = 'item' }",
    ]);
}

#[test]
fn at_least_once_output_shows_while_its_task_is_never_idle() {
    let project = Project::new(&format!(
        r#"
        name = "busy"
        parallelism = 1
        checkpoints = {{ dir = "memory", interval = "1h" }}
        sources.records.type = "generator"
        operators.slow = {{ use = {:?}, input = "records", config.micros = 300000 }}
        sinks.out = {{ type = "file", input = "slow", path = "out", delivery = "at-least-once" }}
        "#,
        component("bench/operators/burn")
    ));
    project.start(&[]).wait_for("a line shows", |_| project.committed("out").lines().count() > 0);
}
