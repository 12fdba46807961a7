//! Guests that misbehave in a TaskManager.

use serde_json::json;

use super::rig::{Cluster, package};
use crate::engine::fixtures::{lines, pairs, with_witness};
use crate::engine::numbering::{self, FAR_LINE, RECORDS, record};

#[test]
fn each_kind_of_fault_becomes_a_dead_letter_and_the_other_records_count_once() {
    let faults = [
        ("trap", "the operator trapped"),
        ("recurse", "stack limit of 256"),
        ("grow", "memory limit of 16"),
        ("loop", "time limit of 2s"),
        ("fail", "told to fail"),
    ];
    let project = numbering::project();
    let mut records = Vec::from_iter((1..=RECORDS).map(|id| record(id, None)));
    for (place, (command, _)) in faults.iter().enumerate() {
        records.insert(1000 * place, record(0, Some(command)));
    }
    records.insert(5500, json!({ "id": 0, "key": "x".repeat(100_000) }).to_string());
    project.write("in.jsonl", lines(records));
    let settings = [
        "operators.number.limits={ memory = '16MiB', call = '2s' }",
        "operators.number.on_error=dead-letter",
        "sinks.letters={ type = 'file', input = 'number.errors', path = 'letters' }",
    ];
    package(&project, &settings).exits(0);

    let counts = Cluster::shared().submit(&project).finishes();

    assert_eq!(counts, [("number.errors".to_owned(), 6)].into());
    assert_eq!(pairs(&project, "out"), numbering::expected(None));
    let letters = project.committed("letters");
    for why in faults.map(|(_, why)| why).into_iter().chain(["its key has"]) {
        assert_eq!(letters.lines().filter(|letter| letter.contains(why)).count(), 1, "{why}");
    }
}

#[test]
fn what_would_fill_the_heap_fails_only_its_own_job() {
    let project = with_witness(
        r#"
name = "hoard"
checkpoints.dir = "checkpoints"
sources.slow = { type = "generator", count = 100000, rate = 1 }
sources.fast = { type = "generator" }
operators.price = { use = "map", input = "slow", config.to = "{item: .id, price: 1}" }
sinks.out = { type = "discard", input = "look-up" }

[operators.look-up]
use = "./witness.wasm"
config.role = "look-up"
inputs = { orders = "fast", prices = { from = "price", broadcast = true, preload = true } }
"#,
    );
    package(&project, &[]).exits(0);
    let job = Cluster::shared().submit(&project);
    job.fails_with(&["the preload of `look-up` would take over", "a quarter of its slot's heap"]);
    assert_eq!(Cluster::shared().task_managers(), 2);
}

#[test]
fn a_trap_fails_its_job_without_a_restart() {
    let project = numbering::project();
    numbering::spoil(&project, &record(FAR_LINE, Some("trap")));
    package(&project, &[]).exits(0);
    let job = Cluster::shared().submit(&project);
    job.fails_with(&["operator `number`", "the operator trapped", "mischief::give_up"]);
    assert_eq!(Cluster::shared().task_managers(), 2);
}

#[test]
fn a_job_is_cancelled_while_its_guest_would_loop_for_an_hour() {
    let (cluster, project) = (Cluster::shared(), numbering::project());
    project.write("in.jsonl", lines([record(1, Some("loop"))]));
    package(&project, &["operators.number.limits.call=1h"]).exits(0);
    let job = cluster.submit(&project);
    job.wait_for("the guest loops", || cluster.logs().contains("operator `number`: going round"));
    job.cancel().reaches("CANCELED");
    assert_eq!(cluster.task_managers(), 2);
}
