//! The faults of `recovery::sinks`, for output that waits in the checkpoints.

use std::time::Duration;

use crate::recovery::rig::{
    PAUSED, Rig, UNALIGNED, assert_same, by_key, ids_of, ids_read, node, number,
};
use crate::support::wait_until;

/// The output of a few checkpoints gathers into one file.
const ROLLING: &str = "sinks.entries.roll.age=100ms";

/// Nothing is published until the job stops or recovers.
const HOLDING: &str = "sinks.entries.roll.age=1d";

#[test]
fn kill_after_the_metadata_is_durable_and_before_the_commit() {
    let rig = Rig::ledger();
    let flags = "sinks.entries.roll.age=1ms";
    wait_until("a checkpoint's output is durable and unpublished", || {
        rig.crash_at("metadata:3", flags);
        let written = number(&node(&rig.inspect_head(), "entries")["records_out"]);
        (rig.committed("entries").lines().count() as u64) < written
    });
    rig.finish(flags).assert_exact(&rig);
}

#[test]
fn a_checkpoint_that_did_not_complete_shows_nothing_after_two_restores() {
    let rig = Rig::ledger();
    rig.crash(ROLLING);
    wait_until("an incomplete checkpoint has output, as has the one before", || {
        rig.crash_at("snapshot:4", HOLDING);
        let incomplete = format!("-c{}-", rig.head().unwrap() + 1);
        let is_its_output = |name: &String| name.contains(&incomplete) && name.ends_with(".spool");
        rig.names_in("checkpoints/data").iter().any(is_its_output)
            && number(&node(&rig.inspect_head(), "entries")["pending_commits"]) > 0
    });
    let (completed, covered) = (rig.head(), ids_read(&rig.inspect_head()));
    for _ in 0..2 {
        let earlier = rig.names_in("checkpoints/work");
        let mut process = rig.start(&format!("{ROLLING} {PAUSED} checkpoints.interval=1h"));
        // An attempt makes its databases once its sinks have recovered.
        process.wait_for("it runs", |_| {
            let folders = rig.names_in("checkpoints/work").into_iter();
            let mut new = folders.filter(|name| !earlier.contains(name));
            new.any(|name| rig.path(&format!("checkpoints/work/{name}/1-0")).exists())
        });
        process.kill();
        assert_eq!(rig.head(), completed);
        assert_same("ids", ids_of(&rig.committed("entries").records()), covered.clone());
    }
    rig.finish(ROLLING).assert_exact(&rig);
}

#[test]
fn an_unaligned_checkpoint_times_out_the_next_completes_and_the_job_is_killed() {
    let rig = Rig::ledger();
    let flags = format!("{HOLDING} {UNALIGNED} checkpoints.timeout=2s checkpoints.min_pause=200ms");
    wait_until("the latest checkpoint follows one that timed out", || {
        let (before, mut process) = (rig.head(), rig.start(&flags));
        process.wait_for("it holds output", |_| rig.head() > before.map(|id| id + 2).or(Some(1)));
        let failed = rig.time_out_a_checkpoint(&mut process, Duration::from_secs(2));
        process.wait_for("a later one completes", |_| rig.head() > Some(failed));
        process.kill();
        let snapshot = rig.inspect_head();
        snapshot["id"] == failed + 1
            && number(&node(&snapshot, "ledger")["in_flight_bytes"]) > 0
            && number(&node(&snapshot, "entries")["pending_commits"]) > 0
    });
    rig.finish(ROLLING).assert_exact(&rig);
}

#[test]
fn run_to_checkpoint_10_restore_6_and_feed_new_data() {
    let rig = Rig::ledger();
    // So the output that checkpoint 6 holds shares its files with later output.
    let flags = format!("{HOLDING} checkpoints.retain=1000");
    let mut process = rig.start(&flags);
    process.wait_for("ten checkpoints complete", |_| rig.head() >= Some(10));
    process.stop().exits(0);
    let (before, sixth) = (rig.committed("entries"), rig.inspect("checkpoints/chk-6"));
    assert!(number(&node(&sixth, "entries")["pending_commits"]) > 0);

    let flags = format!("{flags} --from checkpoints/chk-6");
    let (oracle, ended) = rig.finish_beyond(&rig.head_path(), &flags);
    ended.says(&["sink `entries` already holds output", "will repeat"]);
    let (mut expected, covered) = (oracle.entries(), ids_read(&sixth));
    expected.retain(|entry| covered.binary_search(&number(&entry["id"])).is_err());
    let added = rig.committed("entries").since(&before).records();
    assert_same("new entries", by_key(added), by_key(expected));
}
