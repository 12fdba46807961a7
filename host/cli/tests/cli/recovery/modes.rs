//! What each checkpoint mode stores and guarantees.

use serde_json::Value;

use super::rig::{Rig, UNALIGNED, assert_same, ids_of, node, number};
use crate::support::wait_until;

/// Kills a backpressured job twice and stops it once. Returns its periodic checkpoints before the stop.
fn interrupt(rig: &Rig, flags: &str) -> Vec<Value> {
    rig.crash(flags);
    rig.crash(flags);
    rig.run_and_stop(flags);
    rig.reported("completed").into_iter().filter(|entry| entry["kind"] == "checkpoint").collect()
}

#[track_caller]
fn assert_aligned(checkpoints: &[Value]) {
    assert!(!checkpoints.is_empty());
    for entry in checkpoints {
        assert!(entry["unaligned"] == false && entry["in_flight_bytes"] == 0, "{entry:#}");
    }
}

#[track_caller]
fn assert_stores_records_in_flight(flags: &str) {
    let rig = Rig::ledger();
    wait_until("records in flight were stored", || {
        let stored =
            |entry: &Value| entry["unaligned"] == true && number(&entry["in_flight_bytes"]) > 0;
        interrupt(&rig, flags).iter().any(stored)
    });
    rig.finish(flags).assert_exact(&rig);
}

#[test]
fn aligned_stores_nothing_in_flight() {
    let rig = Rig::ledger();
    assert_aligned(&interrupt(&rig, ""));
    rig.finish("").assert_exact(&rig);
}

#[test]
fn unaligned_stores_in_flight_bytes() {
    assert_stores_records_in_flight(UNALIGNED);
}

#[test]
fn auto_stays_aligned_within_its_timeout() {
    let (rig, flags) = (Rig::ledger(), "checkpoints.mode=auto checkpoints.alignment_timeout=1h");
    assert_aligned(&interrupt(&rig, flags));
    rig.finish(flags).assert_exact(&rig);
}

#[test]
fn auto_turns_unaligned_after_its_timeout() {
    assert_stores_records_in_flight("checkpoints.mode=auto checkpoints.alignment_timeout=1ms");
}

#[test]
fn at_least_once_loses_nothing() {
    let rig = Rig::ledger();
    let flags = "checkpoints.mode=at-least-once sinks.timers.delivery=at-least-once";
    assert_aligned(&interrupt(&rig, flags));
    for parallelism in [3, 2] {
        rig.crash(&format!("{flags} parallelism={parallelism}"));
        assert_eq!(rig.inspect_head()["exactly_once"], false);
    }
    // Repeated records may lie beyond the checkpoint's positions, and so beyond the end.
    let oracle = rig.finish(flags);
    for folder in ["entries", "timers"] {
        let mut ids = ids_of(&rig.committed(folder).records());
        ids.dedup();
        ids.truncate(oracle.ids.len());
        assert_same(folder, ids, oracle.ids.clone());
    }
    let windows = rig.committed("windows").records();
    for expected in oracle.windows() {
        let is_same = |found: &&Value| {
            ["key", "window_start"].iter().all(|name| found[name] == expected[name])
        };
        let most = windows.iter().filter(is_same).map(|found| number(&found["records"])).max();
        assert!(most >= Some(number(&expected["records"])), "{expected} has only {most:?}");
    }
}

#[test]
fn records_in_flight_are_stored_compressed() {
    let rig = Rig::ledger();
    wait_until("records in flight were stored", || {
        rig.run_and_stop(&format!("{UNALIGNED} sources.numbers.padding=2KiB"));
        let fullest = rig
            .reported("completed")
            .into_iter()
            .max_by_key(|entry| number(&entry["in_flight_bytes"]));
        let ledger = node(fullest.as_ref().unwrap(), "ledger");
        let subtasks = ledger["subtasks"].as_array().unwrap().iter();
        let plain: u64 = subtasks.map(|subtask| number(&subtask["in_flight_bytes"])).sum();
        assert!(number(&ledger["in_flight_bytes"]) * 4 <= plain, "{ledger:#}");
        plain > 0
    });
}
