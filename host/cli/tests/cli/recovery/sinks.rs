//! Output is committed once, wherever the process dies.

use std::fs;
use std::time::Duration;

use super::rig::{
    OUTPUTS, Oracle, PAUSED, Rig, UNALIGNED, assert_same, by_key, ids_of, ids_read, node, number,
};
use crate::support::wait_until;

#[test]
fn kill_after_the_metadata_is_durable_and_before_the_commit() {
    let rig = Rig::ledger();
    wait_until("a checkpoint's output is durable and hidden", || {
        rig.crash_at("metadata:3", "");
        let written = number(&node(&rig.inspect_head(), "entries")["records_out"]);
        (rig.committed("entries").lines().count() as u64) < written
    });
    rig.finish("").assert_exact(&rig);
}

#[test]
fn kill_at_every_step_of_a_checkpoint_and_of_a_recovery() {
    let rig = Rig::ledger();
    let points = [
        "barrier:15",
        "snapshot:3",
        "commit:4",
        "metadata:2",
        "recovery:1",
        "recovery:2",
        "commit:2",
    ];
    for (round, point) in points.iter().enumerate() {
        let before = rig.outputs();
        rig.crash_at(point, &format!("{UNALIGNED} parallelism={}", 1 + round % 3));
        rig.outputs().iter().zip(&before).for_each(|(now, before)| now.assert_extends(before));
    }
    rig.finish("").assert_exact(&rig);
}

#[test]
fn a_checkpoint_that_did_not_complete_shows_nothing_after_two_restores() {
    let rig = Rig::ledger();
    rig.crash("");
    wait_until("an incomplete checkpoint has output", || {
        rig.crash_at("snapshot:2", "");
        !rig.hidden_files("entries").is_empty()
    });
    let (completed, visible) = (rig.head(), rig.outputs());
    let covered = ids_read(&rig.inspect_head());
    for _ in 0..2 {
        let earlier = rig.names_in("checkpoints/work");
        let mut process = rig.start(&format!("{PAUSED} checkpoints.interval=1h"));
        // An attempt makes its working folder once its sinks have recovered.
        process.wait_for("it runs", |_| {
            rig.names_in("checkpoints/work").iter().any(|name| !earlier.contains(name))
        });
        process.kill();
        assert!(OUTPUTS.iter().all(|folder| rig.hidden_files(folder).is_empty()));
        assert_eq!(rig.head(), completed);
        assert!(rig.outputs() == visible);
        assert_same("ids", ids_of(&rig.committed("entries").records()), covered.clone());
    }
    rig.finish("").assert_exact(&rig);
}

#[test]
fn an_unaligned_checkpoint_times_out_the_next_completes_and_the_job_is_killed() {
    let rig = Rig::ledger();
    let flags = format!("{UNALIGNED} checkpoints.timeout=2s checkpoints.min_pause=200ms");
    wait_until("the latest checkpoint follows one that timed out", || {
        let mut process = rig.start_and_commit(&flags);
        let failed = rig.time_out_a_checkpoint(&mut process, Duration::from_secs(2));
        process.wait_for("a later one completes", |_| rig.head() > Some(failed));
        process.kill();
        let snapshot = rig.inspect_head();
        snapshot["id"] == failed + 1 && number(&node(&snapshot, "ledger")["in_flight_bytes"]) > 0
    });
    rig.finish("").assert_exact(&rig);
}

/// A job that has completed at least ten checkpoints, and keeps them all.
fn ten_checkpoints() -> Rig {
    let rig = Rig::ledger();
    rig.run_and_stop("checkpoints.retain=1000");
    rig.crash_at("metadata:8", "checkpoints.retain=1000");
    rig.run_and_stop("checkpoints.retain=1000");
    assert!(rig.head() >= Some(10));
    rig
}

/// Lets `finish` run the job to its end, which must add just what follows checkpoint 6.
#[track_caller]
fn assert_goes_on_from_6(rig: &Rig, finish: impl FnOnce() -> Oracle) {
    let (before, covered) = (rig.committed("entries"), ids_read(&rig.inspect("checkpoints/chk-6")));
    let mut expected = finish().entries();
    expected.retain(|entry| covered.binary_search(&number(&entry["id"])).is_err());
    let after = rig.committed("entries");
    after.assert_extends(&before);
    let added = after.records().split_off(before.lines().count());
    assert_same("new entries", by_key(added), by_key(expected));
}

#[test]
fn run_to_checkpoint_10_restore_6_and_feed_new_data() {
    let rig = ten_checkpoints();
    assert_goes_on_from_6(&rig, || {
        let (oracle, ended) = rig.finish_beyond(&rig.head_path(), "--from checkpoints/chk-6");
        ended.says(&["sink `entries` already holds output", "will repeat"]);
        oracle
    });
}

#[test]
fn restore_checkpoint_6_of_10_and_kill_before_the_next_completes() {
    let rig = ten_checkpoints();
    rig.crash_at("snapshot:1", "--from checkpoints/chk-6");
    assert_goes_on_from_6(&rig, || {
        let (oracle, ended) = rig.finish_beyond("checkpoints/chk-10", "");
        ended.says(&["Resuming", "checkpoints/chk-6,"]);
        oracle
    });
}

#[test]
fn a_finished_job_commits_what_a_kill_left_and_writes_nothing_twice() {
    let rig = Rig::ledger();
    let flags = "sources.numbers.count=600 checkpoints.interval=1h";
    rig.crash_at("metadata:1", flags);
    assert_eq!(rig.committed_files("entries"), 0);
    for _ in 0..2 {
        rig.run(flags).exits(0).says(&["has already finished", "--fresh"]);
        assert_eq!(rig.report()["records_in"], 0);
        Oracle::new(0..600).assert_exact(&rig);
    }
}

#[test]
fn one_sinks_deleted_output_does_not_keep_a_finished_job_from_committing_the_others() {
    let rig = Rig::ledger();
    let flags = "sources.numbers.count=600 checkpoints.interval=1h";
    rig.crash_at("metadata:1", flags);
    fs::remove_dir_all(rig.path("entries")).unwrap();
    rig.run(flags).exits(0).says(&["sink `entries`", "no longer where it was written"]);
    assert_same("timers", ids_of(&rig.committed("timers").records()), (0..600).collect());
}

#[test]
fn output_that_was_lost_before_its_commit_fails_the_job() {
    let rig = Rig::ledger();
    wait_until("a checkpoint's output is hidden", || {
        rig.crash_at("metadata:3", "");
        number(&node(&rig.inspect_head(), "entries")["pending_commits"]) > 0
    });
    for name in rig.hidden_files("entries") {
        fs::remove_file(rig.path("entries").join(name)).unwrap();
    }
    rig.run("").exits(1).says(&["sink `entries`", ".pending is missing", "on_missing"]);
}
