//! Watermarks, late records and timers.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::fixtures::{by_subtask, ids, integer, lines, node_report, set, sorted, with_witness};
use crate::support::Project;

/// Counts each key's events per second. They pass the witness on their way.
const WINDOWS: &str = r#"
name = "windows"
parallelism = 2
checkpoints = { dir = "checkpoints", interval = "100ms" }
sources.events = { type = "file", path = "in", time = { field = "ts", max_delay = "0s" } }
operators.relay = { use = "./witness.wasm", input = "events", config.role = "pass" }
sinks.out = { type = "file", input = "count", path = "out" }
sinks.late = { type = "file", input = "count.late", path = "late" }

[operators.count]
use = "window"
input = "relay"
key = "key"
config = { size = "1s", bounds = "millis", aggregates.events = "count()" }
"#;

const EPOCH: i64 = 1_700_000_000_000;

#[derive(Clone, Copy)]
struct Event {
    id: i64,
    millis: i64,
}

impl Event {
    fn key(self) -> i64 {
        self.id % 5
    }

    fn window_start(self) -> i64 {
        EPOCH + self.millis.div_euclid(1000) * 1000
    }

    fn json(self) -> Value {
        json!({ "id": self.id, "key": self.key(), "ts": EPOCH + self.millis })
    }
}

#[track_caller]
fn assert_windows(project: &Project, on_time: &[Event], late: &[Event]) {
    let mut expected = BTreeMap::<_, i64>::new();
    for event in on_time {
        *expected.entry((event.key(), event.window_start())).or_default() += 1;
    }
    let windows = project.committed("out").records().into_iter().map(|window| {
        ((integer(&window["key"]), integer(&window["window_start"])), integer(&window["events"]))
    });
    assert_eq!(project.report()["late"], late.len());
    assert_eq!(ids(project, "late"), sorted(late.iter().map(|event| event.id)));
    assert_eq!(sorted(windows), Vec::from_iter(expected));
}

/// Runs the job on one file of `count` events that are out of order, and asserts that just those
/// are late whose window a newer one before them has closed.
#[track_caller]
fn assert_late_by_position(count: i64, settings: &[&str]) {
    let mut random = fastrand::Rng::with_seed(7);
    let events =
        Vec::from_iter((0..count).map(|id| Event { id, millis: id * 50 - random.i64(0..3000) }));
    let mut newest = events[0].millis;
    let (late, on_time): (Vec<Event>, Vec<Event>) = events.iter().partition(|event| {
        newest = newest.max(event.millis);
        event.window_start() + 1000 <= EPOCH + newest - 500
    });
    assert!(late.len().min(on_time.len()) > events.len() / 6);

    let project = with_witness(WINDOWS);
    project.write("in/events.jsonl", lines(events.iter().map(|event| event.json())));
    let ended =
        project.run(&[set(settings), set(&["sources.events.time.max_delay=500ms"])].concat());
    ended.exits(0).says(&[&format!("operator `count`: {} late records", late.len())]);
    assert_windows(&project, &on_time, &late);
}

#[test]
fn what_is_late_does_not_depend_on_batch_sizes() {
    // A rate cuts the input into batches of 5 ms.
    for rate in ["1e9", "20000", "3000", "800"] {
        assert_late_by_position(1500, &[&format!("sources.events.rate={rate}")]);
    }
}

#[test]
fn readers_without_a_split_never_hold_the_watermark_back() {
    // The relay is chained to the readers, so most likely some start after the one with the file.
    for _ in 0..3 {
        assert_late_by_position(200, &["parallelism=8", "operators.relay.config.dawdles=true"]);
    }
}

#[test]
fn two_files_of_one_subtask_make_the_same_records_late_at_any_pace_and_across_stops() {
    let mut random = fastrand::Rng::with_seed(3);
    let events =
        Vec::from_iter((0..3000).map(|id| Event { id, millis: id * 50 - random.i64(0..3000) }));
    let late = |rate: &str, stops: usize| {
        let project = with_witness(WINDOWS);
        for file in 0..2 {
            let own = events.iter().filter(|event| event.id % 2 == file);
            project.write(&format!("in/{file}.jsonl"), lines(own.map(|event| event.json())));
        }
        for _ in 0..stops {
            let before = project.committed("late");
            let mut process = project.start(&set(&["parallelism=1", "sources.events.rate=200"]));
            process.wait_for("more is late", |_| project.committed("late") != before);
            process.stop().exits(3);
        }
        project.run(&set(&["parallelism=1", rate])).exits(0);
        ids(&project, "late")
    };
    let at_full_speed = late("sources.events.rate=1e9", 0);
    assert!(at_full_speed.len() > 300, "{}", at_full_speed.len());
    assert_eq!(late("sources.events.rate=3000", 0), at_full_speed);
    assert_eq!(late("sources.events.rate=20000", 2), at_full_speed);
}

#[test]
fn a_bounded_source_without_max_delay_has_no_late_records() {
    let project = with_witness(&WINDOWS.replace(r#", max_delay = "0s""#, ""));
    let events = Vec::from_iter((0..3000).map(|id| Event { id, millis: -id * 70 }));
    project.write("in/events.jsonl", lines(events.iter().map(|event| event.json())));
    project.run(&[]).exits(0);
    assert_windows(&project, &events, &[]);
}

#[test]
fn with_100_files_and_4_readers_the_job_ends_and_nothing_is_late() {
    let one_after_another: fn(i64, i64) -> i64 = |file, row| file * 10_000 + row * 50;
    let newest_first = |file, row| (100 - file) * 10_000 + row * 50;
    let side_by_side = |file, row| file + row * 100;
    for millis in [one_after_another, newest_first, side_by_side] {
        let project = with_witness(WINDOWS);
        let event = |id| Event { id, millis: millis(id / 200, id % 200) };
        let events = Vec::from_iter((0..100 * 200).map(event));
        for (file, events) in events.chunks(200).enumerate() {
            project.write(&format!("in/{file:03}.jsonl"), lines(events.iter().map(|e| e.json())));
        }
        project.run(&set(&["parallelism=4"])).exits(0);
        assert_windows(&project, &events, &[]);
    }
}

#[test]
fn with_an_idle_timeout_of_200_ms_two_full_splits_and_a_stall_of_2_s_nothing_is_late() {
    let events = Vec::from_iter((0..20_000).map(|id| Event { id, millis: id * 5 }));
    // The stall holds up one reader of two splits, or one of two readers.
    for parallelism in ["parallelism=1", "parallelism=2"] {
        let project = with_witness(WINDOWS);
        let mut records = Vec::from_iter(events.iter().map(|event| event.json()));
        records[1000]["command"] = json!("sleep 2");
        for split in 0..2 {
            project.write(&format!("in/{split}.jsonl"), lines(records[split..].iter().step_by(2)));
        }
        let settings = [
            parallelism,
            "sources.events.time.idle=200ms",
            "operators.relay.config.obeys=command",
            "operators.relay.limits.call=5m",
        ];
        project.run(&set(&settings)).exits(0);
        assert!(project.report()["duration_ms"].as_f64() >= Some(2000.0), "it did not stall");
        assert_windows(&project, &events, &[]);
    }
}

const REMINDERS: &str = r#"
name = "reminders"
parallelism = 2
checkpoints.interval = "50ms"
operators.remind = { use = "./witness.wasm", input = "events", key = "id" }
sinks.out = { type = "file", input = "remind", path = "out" }

[sources.events]
type = "generator"
start = 1700000000000
step = "10ms"
time = { field = "ts", max_delay = "0s" }
"#;

/// Asserts that the keys from 0 on had one reminder each, in order and none too soon.
#[track_caller]
fn assert_reminders(project: &Project, at_least: usize) -> Vec<Value> {
    for reminders in by_subtask(project, "out").values() {
        assert!(reminders.is_sorted_by_key(|reminder| integer(&reminder["due"])));
    }
    let mut reminders = project.committed("out").records();
    reminders.sort_by_key(|reminder| integer(&reminder["key"]));
    assert!(reminders.len() >= at_least);
    for (key, reminder) in reminders.iter().enumerate() {
        assert_eq!(reminder["key"], key);
        assert!(integer(&reminder["fired"]) >= integer(&reminder["due"]), "{reminder}");
    }
    reminders
}

#[test]
fn event_time_timers_fire_as_the_watermark_passes_and_at_the_end() {
    let project = with_witness(REMINDERS);
    let settings = [
        "operators.remind.config.role=remind-by-events",
        "sources.events.count=2000",
        "sources.events.parallelism=1",
    ];
    project.run(&set(&settings)).exits(0);

    let reminders = assert_reminders(&project, 2000);
    for (id, reminder) in (0..).zip(&reminders) {
        assert_eq!(reminder["due"], EPOCH + id * 10 + 100);
    }
    assert!(integer(&reminders[0]["fired"]) < EPOCH + 2000 * 10);
    assert_eq!(reminders[1999]["fired"], i64::MAX);
}

#[test]
fn a_processing_time_timer_fires_while_no_record_comes() {
    let project = with_witness(REMINDERS);
    let one_record_in_an_hour = ["sources.events.rate=0.0003", "sources.events.parallelism=1"];
    let role = "operators.remind.config.role=remind-by-clock";
    let mut process = project.start(&[set(&one_record_in_an_hour), set(&[role])].concat());
    process.wait_for("the timer fires", |_| project.committed("out").lines().count() > 0);
    process.stop().exits(0);

    assert_reminders(&project, 1);
    assert_eq!(node_report(&project, "remind")["records_in"], 1);
}

#[test]
fn processing_time_timers_that_remain_fire_at_the_end_of_input() {
    let project = with_witness(REMINDERS);
    let settings = ["operators.remind.config.role=remind-by-clock", "sources.events.count=500"];
    project.run(&set(&settings)).exits(0);

    let reminders = project.committed("out").records();
    assert_eq!(sorted(reminders.iter().map(|r| integer(&r["key"]))), Vec::from_iter(0..500));
}

/// Each key has 5 timed records and 20 that come later without a time.
pub(crate) const OUTLASTED: &str = r#"
name = "outlasted"
parallelism = 2
checkpoints = { dir = "checkpoints", interval = "300ms" }
sinks.per-key = { type = "file", input = "totals", path = "totals" }
sinks.per-day = { type = "file", input = "days", path = "days" }

[sources]
timed = { type = "generator", count = 10, keys = 2, start = 0, time = { field = "ts", format = "millis" } }
untimed = { type = "generator", count = 40, keys = 2, rate = 20 }

[operators.totals]
use = "aggregate"
input = ["timed", "untimed"]
key = "key"
config = { emit = "end", aggregates.n = "count()" }

[operators.days]
use = "window"
input = "totals"
key = []
config = { size = "1d", aggregates.n = "sum(n)" }
"#;

#[track_caller]
pub(crate) fn assert_totals_came_once_and_on_time(project: &Project) {
    let counts =
        |folder| sorted(project.committed(folder).records().iter().map(|it| integer(&it["n"])));
    assert_eq!([counts("totals"), counts("days")], [vec![25, 25], vec![50]]);
}

#[test]
fn timers_for_the_end_wait_for_an_input_without_time() {
    let project = Project::new(OUTLASTED);
    project.run(&[]).exits(0);
    assert_totals_came_once_and_on_time(&project);
}
