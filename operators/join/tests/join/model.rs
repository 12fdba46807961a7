//! Seeded random streams through every kind of join, against nested loops over all their records.

use std::ops::RangeInclusive;

use fastrand::Rng;
use rillgate_join::JoinOperator;
use rillgate_sdk::testing::Record;
use serde_json::{Value, json};

use crate::{Join, open};

const SEEDS: u64 = 120;
const TYPES: [&str; 4] = ["inner", "left", "right", "full"];

#[derive(Clone)]
struct Event {
    is_left: bool,
    key: Option<u8>,
    time: i64,
    /// The watermark when it arrived.
    watermark: i64,
    json: String,
}

impl Event {
    fn record(&self) -> Record {
        Record::new(self.time, self.json.as_str())
    }

    fn is_behind(&self) -> bool {
        self.time <= self.watermark
    }

    fn may_match(&self, other: &Self) -> bool {
        self.is_left != other.is_left && self.key.is_some() && self.key == other.key
    }
}

/// What a join should give.
#[derive(Default)]
struct Expected {
    join_type: &'static str,
    results: Vec<Record>,
    late: Vec<Record>,
    /// Of the left and the right side.
    unmatched: [u64; 2],
}

impl Expected {
    /// Adds the results of one record. `bounds` goes at the start of each.
    fn add(&mut self, bounds: &str, event: &Event, partners: &[(&Event, i64)], time_alone: i64) {
        let result = |time: i64, left: &str, right: &str| {
            Record::new(time, format!(r#"{{{bounds}"left":{left},"right":{right}}}"#))
        };
        if event.is_left {
            let pairs =
                partners.iter().map(|(right, time)| result(*time, &event.json, &right.json));
            self.results.extend(pairs);
        }
        if partners.is_empty() {
            self.unmatched[usize::from(!event.is_left)] += 1;
            self.results.extend(match (self.join_type, event.is_left) {
                ("left" | "full", true) => Some(result(time_alone, &event.json, "null")),
                ("right" | "full", false) => Some(result(time_alone, "null", &event.json)),
                _ => None,
            });
        }
    }

    /// Adds a left record with the newest of these rows, and the last to arrive among equals.
    fn look_up<'a>(&mut self, event: &Event, rows: impl Iterator<Item = &'a Event>) {
        let row = rows.filter(|row| row.may_match(event)).max_by_key(|row| row.time);
        self.add("", event, row.map(|row| (row, event.time)).as_slice(), event.time);
    }
}

/// An operator, with all that it was sent and has written.
struct Run {
    join: Join,
    events: Vec<Event>,
    results: Vec<Record>,
    late: Vec<Record>,
    /// How many results would be late for the next node.
    results_behind: usize,
    watermark: i64,
}

impl Run {
    /// Sends batches out of order, with restores among them. Some runs have no watermark.
    fn random(rng: &mut Rng, config: &Value) -> Self {
        let (events, results, late, results_behind) = Default::default();
        let mut run =
            Self { join: open(config), events, results, late, results_behind, watermark: i64::MIN };
        let (keys, has_watermarks) = (rng.u8(1..5), rng.u8(..4) > 0);
        let mut now = -40;
        for _ in 0..rng.usize(1..30) {
            now += rng.i64(0..8);
            run.send_batch(rng, keys, now - 15..=now + 15);
            if has_watermarks && rng.bool() {
                run.advance(now - rng.i64(0..20));
            }
            if rng.u8(..8) == 0 {
                run.join = run.join.upgrade::<JoinOperator>(&config.to_string()).unwrap();
            }
        }
        run.advance(i64::MAX);
        run
    }

    fn send_batch(&mut self, rng: &mut Rng, keys: u8, times: RangeInclusive<i64>) {
        let (is_left, start) = (rng.bool(), self.events.len());
        for id in start..start + rng.usize(1..8) {
            let key = Some(rng.u8(..keys)).filter(|_| rng.u8(..10) > 0);
            // Large records make pages split.
            let padding = "x".repeat(rng.choice([0, 0, 0, 600, 600, 5000]).unwrap());
            let json = format!(r#"{{"id":{id},"k":{},"p":"{padding}"}}"#, json!(key));
            let (time, watermark) = (rng.i64(times.clone()), self.watermark);
            self.events.push(Event { is_left, key, time, watermark, json });
        }
        let batch: Vec<_> = self.events[start..].iter().map(Event::record).collect();
        self.join.send_to(if is_left { "left" } else { "right" }, &batch).unwrap();
        self.collect();
    }

    fn advance(&mut self, watermark: i64) {
        self.join.advance_watermark(watermark).unwrap();
        self.collect();
        self.watermark = self.watermark.max(watermark);
    }

    fn collect(&mut self) {
        for result in self.join.take("main") {
            self.results_behind += usize::from(result.time <= self.watermark);
            self.results.push(result);
        }
        self.late.extend(self.join.take("late"));
    }
}

/// Compares random runs with a model, each with the configuration that `choose` draws for it.
fn check<M: Fn(&[Event], &mut Expected)>(
    types: &[&'static str],
    choose: impl Fn(&mut Rng) -> (Value, M),
) {
    let mut result_count = 0;
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let (mut config, model) = choose(&mut rng);
        let join_type = types[seed as usize % types.len()];
        config["type"] = json!(join_type);
        let mut run = Run::random(&mut rng, &config);
        let mut expected = Expected { join_type, ..Expected::default() };
        model(&run.events, &mut expected);

        for results in [&mut run.results, &mut expected.results] {
            results.sort_by(|a, b| (a.time, &a.value).cmp(&(b.time, &b.value)));
        }
        let case = format!("seed {seed}: {config}");
        assert!(run.results == expected.results, "{case}");
        assert!(run.results_behind == 0 || config["table"] == "latest", "{case}");
        assert!(run.late == expected.late, "{case}");
        let count =
            |what: &str| ["left", "right"].map(|side| run.join.counter(&format!("{what}_{side}")));
        assert_eq!(count("unmatched"), expected.unmatched, "{case}");
        assert_eq!(count("late").iter().sum::<u64>(), expected.late.len() as u64, "{case}");
        let usage = run.join.usage();
        let table_rows = if config.get("table").is_some() { 4 } else { 0 };
        assert!(usage.entries <= table_rows && usage.timers == 0, "{case}: {usage:?}");
        result_count += run.results.len();
    }
    assert!(result_count > 1000, "the runs are too sparse to prove much: {result_count}");
}

/// Notes the records behind the watermark as late, and gives the others.
fn punctual<'a>(events: &'a [Event], expected: &mut Expected) -> Vec<&'a Event> {
    expected.late.extend(events.iter().filter(|event| event.is_behind()).map(Event::record));
    events.iter().filter(|event| !event.is_behind()).collect()
}

#[test]
fn interval_joins_equal_the_model() {
    check(&TYPES, |rng| {
        let least = rng.i64(-20..=12);
        let most = least + rng.i64(0..=20);
        let model = move |events: &[Event], expected: &mut Expected| {
            let events = punctual(events, expected);
            for event in &events {
                let sign = if event.is_left { 1 } else { -1 };
                let partners: Vec<_> = events
                    .iter()
                    .filter(|other| other.may_match(event))
                    .filter(|other| (least..=most).contains(&(sign * (other.time - event.time))))
                    .map(|&other| (other, other.time.max(event.time)))
                    .collect();
                let wait = if event.is_left { most } else { -least };
                expected.add("", event, &partners, event.time + wait.max(0));
            }
        };
        (json!({"between": [format!("{least}ms"), format!("{most}ms")]}), model)
    });
}

#[test]
fn window_joins_equal_the_model() {
    check(&TYPES, |rng| {
        let size = rng.i64(1..=20);
        let slide = if rng.bool() { size } else { rng.i64(3..=20) };
        let model = move |events: &[Event], expected: &mut Expected| {
            let windows: Vec<_> = (-100..100).map(|n| n * slide..n * slide + size).collect();
            for event in events {
                let own: Vec<_> = windows.iter().filter(|w| w.contains(&event.time)).collect();
                if own.last().is_some_and(|window| window.end - 1 <= event.watermark) {
                    expected.late.push(event.record());
                }
                for window in own.into_iter().filter(|window| window.end - 1 > event.watermark) {
                    let last = window.end - 1;
                    let partners: Vec<_> = events
                        .iter()
                        .filter(|other| other.may_match(event))
                        .filter(|other| window.contains(&other.time) && last > other.watermark)
                        .map(|other| (other, last))
                        .collect();
                    let bounds =
                        format!(r#""window_start":{},"window_end":{},"#, window.start, window.end);
                    expected.add(&bounds, event, &partners, last);
                }
            }
        };
        (
            json!({"size": format!("{size}ms"), "slide": format!("{slide}ms"), "bounds": "millis"}),
            model,
        )
    });
}

#[test]
fn joins_with_the_latest_row_equal_the_model() {
    let model = |events: &[Event], expected: &mut Expected| {
        for (index, event) in events.iter().enumerate().filter(|(_, event)| event.is_left) {
            expected.look_up(event, events[..index].iter());
        }
    };
    let broadcast = json!({"table": "latest", "left_key": "k", "right_key": "k"});
    for config in [json!({"table": "latest"}), broadcast] {
        check(&TYPES[..2], |_| (config.clone(), model));
    }
}

#[test]
fn as_of_joins_equal_the_model() {
    let model = |events: &[Event], expected: &mut Expected| {
        let events = punctual(events, expected);
        for event in events.iter().filter(|event| event.is_left) {
            expected.look_up(event, events.iter().copied().filter(|row| row.time <= event.time));
        }
    };
    check(&TYPES[..2], |_| (json!({"table": "as-of"}), model));
}
