//! Stops, with and without drain.

use rustix::process::Signal;

use super::rig::{Oracle, PAUSED, Rig, UNALIGNED, assert_same, ids_of, ids_read, node, was_killed};

const HOURLY: &str = "operators.window.config.size=1h";

fn hourly(oracle: Oracle) -> Oracle {
    Oracle { window: 3_600_000, ..oracle }
}

#[test]
fn stop_in_mid_window_without_drain_and_resume() {
    let rig = Rig::ledger();
    for _ in 0..2 {
        rig.run_and_stop(&format!("{HOURLY} {UNALIGNED}"))
            .says(&["stopped", "its latest checkpoint is"]);
        assert_eq!(rig.report()["status"], "stopped");
        assert_eq!(rig.committed_files("windows"), 0);

        let snapshot = rig.inspect_head();
        assert_eq!(node(&snapshot, "ledger")["in_flight_records"], 0, "a stop is aligned");
        assert_eq!(rig.committed("entries").lines().count(), ids_read(&snapshot).len());
    }
    hourly(rig.finish(HOURLY)).assert_exact(&rig);
}

#[test]
fn a_job_with_an_end_that_is_stopped_before_it_exits_with_3() {
    let rig = Rig::ledger();
    rig.start_and_advance("sources.numbers.count=1000000000").stop().exits(3);
    rig.finish("").assert_exact(&rig);
}

#[test]
fn all_sources_idle_a_window_open_then_drain() {
    let rig = Rig::ledger();
    rig.run_and_stop(HOURLY);
    let stopped_at = rig.head();
    let mut process =
        rig.start(&format!("{HOURLY} {PAUSED} sources.numbers.time.idle=1ms --drain"));
    process.wait_for("the source has fallen silent", |_| rig.head() > stopped_at.map(|id| id + 2));
    assert_eq!(rig.committed_files("windows"), 0);
    process.stop().exits(0).says(&["Draining"]);

    let oracle = hourly(Oracle::new(ids_read(&rig.inspect_head())));
    oracle.assert_exact(&rig);
    rig.run(HOURLY).exits(0).says(&["has already finished"]);
    oracle.assert_exact(&rig);
}

#[test]
fn a_drain_under_load_closes_every_window_and_fires_every_timer() {
    let rig = Rig::ledger();
    rig.run_and_stop(&format!("{UNALIGNED} --drain"));
    assert_eq!(rig.report()["status"], "stopped");
    Oracle::new(ids_read(&rig.inspect_head())).assert_exact(&rig);
}

/// A checkpoint from within the drain would hold the final watermark and sources with more to read,
/// so a resumed job would find every record late.
#[test]
fn no_checkpoint_is_taken_in_the_middle_of_a_drain() {
    let rig = Rig::ledger();
    // With every timer still to fire, the drain outlasts many intervals.
    let flags = format!(
        "{UNALIGNED} checkpoints.interval=1ms checkpoints.retain=10000 \
         operators.ledger.config={{event_timer=3600000}}"
    );
    let mut process = rig.start(&format!("{flags} --drain"));
    process.wait_for("many timers are set", |_| rig.committed_bytes("entries") > 400_000);
    process.stop().exits(0);

    let retained = rig.retained();
    let before_the_last = format!("checkpoints/chk-{}", retained[retained.len() - 2]);
    let snapshot = rig.inspect(&before_the_last);
    assert_ne!(node(&snapshot, "ledger")["watermark"], "the end of time");
    rig.finish_beyond(&before_the_last, &format!("{flags} --from {before_the_last}"));
    assert_eq!(rig.report()["late"], 0);
}

#[test]
fn a_job_that_is_killed_before_its_stop_is_durable_resumes_as_if_never_stopped() {
    let rig = Rig::ledger();
    rig.crash("");
    for drain in ["", "--drain"] {
        let mut process =
            rig.start_with(&format!("checkpoints.interval=1h {drain}"), Some("snapshot:1"));
        process.wait_for("it runs", |process| process.log().contains("Resuming"));
        process.signal(Signal::TERM);
        was_killed(process.wait());
    }
    rig.finish("").assert_exact(&rig);
}

#[test]
fn starting_from_a_drained_snapshot_warns_that_event_time_has_ended() {
    let rig = Rig::ledger();
    rig.run_and_stop("--drain");
    let drained = rig.head_path();
    let (_, ended) = rig.finish_beyond(&drained, &format!("--from {drained}"));
    ended.says(&["taken after the end of input", "late"]);
    let report = rig.report();
    assert_eq!(report["late"], report["records_in"]);
}

#[test]
fn a_stop_right_after_a_restore_works_off_the_records_in_flight() {
    let rig = Rig::ledger();
    rig.crash_with_records_in_flight("", &["ledger"]);
    let mut process = rig.start(&format!("{UNALIGNED} parallelism=3"));
    process.wait_for("it restores", |process| process.log().contains("Resuming"));
    process.stop().exits(0);
    let read = ids_read(&rig.inspect_head());
    assert_same("ids", ids_of(&rig.committed("entries").records()), read);
    rig.finish("").assert_exact(&rig);
}

#[test]
fn a_stop_does_not_wait_for_a_preload_and_commits_none_of_it() {
    let rig = Rig::new(
        r#"
sources.numbers = { type = "generator", count = 500 }
operators.relay = { use = LEDGER, inputs.input = { from = "numbers", preload = true, round_robin = true }, config.relay = true }
sinks.entries = { type = "file", input = "relay", path = "entries" }
"#,
    );
    let mut process = rig.start(PAUSED);
    process.wait_for("it runs", |_| !rig.names_in("checkpoints/work").is_empty());
    process.stop().exits(3);
    assert_eq!((rig.head(), rig.committed_files("entries")), (None, 0));
    rig.run("").exits(0);
    assert_same("ids", ids_of(&rig.committed("entries").records()), (0..500).collect());
}
