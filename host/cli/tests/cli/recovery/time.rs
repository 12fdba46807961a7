//! Watermarks and timers across a restore.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::rig::{LEDGER, Oracle, Rig, assert_same, by_key, ids_of, ids_read, node, number};
use crate::support::wait_until;

const HOUR: u64 = 3_600_000;

/// The ledger job on the files in `in`. A relay is chained to each subtask of the source.
fn on_files() -> Rig {
    let (_, operators) = LEDGER.split_once("[operators.ledger]").unwrap();
    Rig::new(&format!(
        r#"
[sources.lines]
type = "file"
path = "in"
time = {{ field = "id", format = "millis", max_delay = "0s" }}

[operators.numbers]
use = LEDGER
input = "lines"
limits = {{ call = "5m" }}
config = {{ relay = true }}

[operators.ledger]{operators}"#
    ))
}

fn lines(ids: Range<u64>) -> String {
    ids.map(|id| format!("{}\n", json!({ "id": id, "key": id % 16 }))).collect()
}

/// Too slow for a job to reach the end of its files before it is killed.
const TRICKLE: &str = "sources.lines.rate=400";
const FULL_SPEED: &str = "operators.ledger.config.work=0";

#[test]
fn a_record_for_a_window_that_fired_before_the_restore_is_late() {
    for parallelism in [2, 3] {
        let rig = on_files();
        rig.write("in/a.jsonl", lines(0..20_000));
        let mut process = rig.start(TRICKLE);
        process.wait_for("the first windows have fired", |_| {
            rig.committed("windows").lines().count() >= 16
        });
        process.kill();

        // A new split has no watermark, so none moves before its record is read.
        rig.write("in/b.jsonl", lines(5..6));
        rig.run(&format!("{FULL_SPEED} parallelism={parallelism}"))
            .exits(0)
            .says(&["1 late record"]);
        assert_eq!(rig.report()["late"], 1);
        let windows = rig.committed("windows").records();
        assert_same("windows", by_key(windows), by_key(Oracle::new(0..20_000).windows()));
    }
}

#[test]
fn two_splits_an_hour_apart_and_the_older_is_delayed_after_the_restore() {
    let rig = on_files();
    let (older, newer) = (0..15_000, HOUR..HOUR + 15_000);
    rig.write("in/newer.jsonl", lines(newer.clone()));
    rig.write("in/older.jsonl", lines(older.clone()));
    let mut process = rig.start(TRICKLE);
    process.wait_for("both splits have a watermark", |_| {
        let ids = ids_of(&rig.committed("entries").records());
        ids.first().is_some_and(|&id| id < HOUR) && ids.last() >= Some(&HOUR)
    });
    process.kill();

    let stall = format!("operators.numbers.config.stall={{below={HOUR},work=500000000}}");
    rig.run(&format!("{FULL_SPEED} {stall}")).exits(0);
    assert_eq!(rig.report()["late"], 0);
    let windows = rig.committed("windows").records();
    assert_same("windows", by_key(windows), by_key(Oracle::new(older.chain(newer)).windows()));
}

#[test]
fn both_kinds_of_timer_fire_once_after_downtime_at_another_parallelism() {
    const DELAY: Duration = Duration::from_secs(2);
    let rig = Rig::ledger();
    // Each key comes once.
    let flags = format!(
        "sources.numbers.keys=1000000000 sources.numbers.splits=1 sources.numbers.rate=200 \
         operators.ledger.config={{event_timer={HOUR},processing_timer={}}}",
        DELAY.as_millis()
    );
    let mut waiting = Vec::new();
    wait_until("a checkpoint holds timers of both kinds", || {
        rig.crash(&flags);
        let snapshot = rig.inspect_head();
        waiting = ids_read(&snapshot);
        number(&node(&snapshot, "timers")["records_out"]) < waiting.len() as u64
    });
    let killed = SystemTime::now();
    wait_until("the processing-time timers are overdue", || {
        killed.elapsed().is_ok_and(|down| down > DELAY)
    });

    let fired = |clock: &str| {
        let mut records = rig.committed("timers").records();
        records.retain(|record| {
            record["clock"] == clock && number(&record["id"]) < waiting.len() as u64
        });
        ids_of(&records)
    };
    // Event time has moved on too. No end of input comes to fire the timers.
    let mut process =
        rig.start(&format!("{flags} parallelism=3 sources.numbers.start={}", 2 * HOUR));
    process.wait_for("the timers have fired", |_| {
        fired("event").len().min(fired("processing").len()) >= waiting.len()
    });
    process.kill();
    rig.finish(&format!("{flags} sources.numbers.rate=100000 sources.numbers.start={}", 2 * HOUR));
    assert_same("event-time timers", fired("event"), waiting.clone());
    assert_same("processing-time timers", fired("processing"), waiting.clone());
}
