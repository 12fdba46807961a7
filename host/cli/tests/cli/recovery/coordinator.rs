//! When checkpoints are taken, given up and dropped.

use std::time::Duration;

use super::rig::{LEDGER, Oracle, Rig, assert_same, ids_of, node, number};

#[test]
fn a_checkpoint_that_times_out_does_not_stop_the_job() {
    let rig = Rig::ledger();
    let mut process = rig.start_and_commit("checkpoints.timeout=2s sources.numbers.rate=500");
    let id = rig.time_out_a_checkpoint(&mut process, Duration::from_secs(2));
    process.wait_for("a later one completes", |_| rig.head() > Some(id));
    process.stop().exits(0).says(&["failed checkpoint"]);

    assert_eq!(rig.report()["restarts"], 0);
    let failed = rig.reported("failed");
    assert!(failed[0]["failure"].as_str().unwrap().contains("which is 2s"));
    assert!(failed[0]["duration_ms"].as_f64() >= Some(2000.0));
    assert!(failed[0]["path"].is_null());
    rig.finish("").assert_exact(&rig);
}

#[test]
fn more_failures_in_a_row_than_are_tolerable_fail_the_job() {
    let rig = Rig::ledger();
    rig.run("checkpoints.timeout=1ms checkpoints.tolerable_failures=2 restart.strategy=none")
        .exits(1)
        .says(&["`checkpoints.tolerable_failures`", "`checkpoints.timeout`"]);
    assert_eq!(rig.report()["status"], "failed");
    assert_eq!((rig.reported("failed").len(), rig.reported("completed").len()), (3, 0));
    assert_eq!(rig.committed_files("entries"), 0);
}

#[test]
fn the_interval_and_the_minimum_pause_both_hold_checkpoints_apart() {
    for flags in
        ["checkpoints.interval=400ms", "checkpoints.interval=1ms checkpoints.min_pause=400ms"]
    {
        let rig = Rig::ledger();
        rig.run_and_stop(&format!("{flags} sources.numbers.rate=500"));
        let periodic =
            rig.reported("completed").iter().filter(|entry| entry["kind"] == "checkpoint").count();
        let lasted = rig.report()["duration_ms"].as_f64().unwrap();
        assert!(periodic >= 2 && periodic as f64 * 400.0 <= lasted, "{periodic} in {lasted} ms");
    }
}

#[test]
fn the_newest_checkpoints_are_retained_and_every_one_restores() {
    let rig = Rig::ledger();
    for point in ["snapshot:4", "metadata:3", "commit:5"] {
        rig.crash_at(point, "checkpoints.retain=10");
    }
    rig.run_and_stop("checkpoints.retain=3");
    let completed: Vec<u64> =
        rig.reported("completed").iter().map(|entry| number(&entry["id"])).collect();
    assert_eq!(rig.retained(), completed[completed.len() - 3..]);
    for id in rig.retained() {
        rig.rillgate(&format!("check job.toml --from checkpoints/chk-{id}")).exits(0);
    }

    // The files of the crashed attempts have gone too.
    rig.run_and_stop("checkpoints.retain=1");
    assert_eq!(rig.retained().len(), 1);
    assert_eq!(rig.inspect_head()["files"], rig.names_in("checkpoints/data").len());
    assert_eq!(rig.names_in("checkpoints/work"), [""; 0]);
}

#[test]
fn checkpoints_go_on_after_one_source_has_finished() {
    let rig = Rig::new(&format!(
        r#"{LEDGER}
[sources.few]
type = "generator"
count = 50

[sinks.both]
type = "file"
input = ["few", "numbers"]
path = "both"
"#
    ));
    let mut process = rig.start("");
    process.wait_for("the short source is committed", |_| {
        rig.committed("both")
            .records()
            .iter()
            .filter(|record| number(&record["ts"]) > 1 << 40)
            .count()
            == 50
    });
    process.kill();
    rig.crash_with_records_in_flight("parallelism=3", &["ledger"]);
    assert_eq!(node(&rig.inspect_head(), "few")["records_in"], 50);

    let oracle = rig.finish("");
    oracle.assert_exact(&rig);
    let mut expected = [oracle.ids, (0..50).collect()].concat();
    expected.sort_unstable();
    assert_same("ids", ids_of(&rig.committed("both").records()), expected);
}

#[test]
fn a_cache_that_evicts_between_a_barrier_and_its_checkpoint_counts_nothing_twice() {
    let rig = Rig::ledger();
    // The accounts, windows and timers need more than the budget.
    let flags = "state.memory=1MiB sources.numbers.keys=6000 operators.ledger.config={event_timer=6000} \
                 operators.window.config.size=10s checkpoints.mode=unaligned";
    for (parallelism, bytes) in [(2, 300_000), (2, 450_000), (3, 600_000)] {
        let mut process = rig.start_and_advance(&format!("{flags} parallelism={parallelism}"));
        process.wait_for("keys come again", |_| rig.committed_bytes("entries") > bytes);
        process.kill();
    }
    Oracle { keys: 6000, window: 10_000, ..rig.finish(flags) }.assert_exact(&rig);
}
