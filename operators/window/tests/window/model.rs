//! Random streams against a model that keeps every record in every window.

use std::collections::BTreeSet;

use fastrand::Rng;
use rillgate_sdk::testing::Record;
use serde_json::{Value, json};

use crate::{finish, open};

#[derive(Clone, Copy, Debug)]
enum Shape {
    Sliding { size: i64, slide: i64 },
    Days { size: i64, slide: i64, zone: Zone },
    Sessions { gap: i64 },
}

/// A time zone around one change of its clocks, with offsets in hours.
#[derive(Clone, Copy, Debug)]
struct Zone {
    name: &'static str,
    change: i64,
    before: i64,
    after: i64,
}

const HOUR: i64 = 3_600_000;

/// Checked with Python's `zoneinfo`: a short day, a long one, no midnight, two midnights, and no day at all.
const ZONES: [Zone; 5] = [
    Zone { name: "America/New_York", change: 1_741_503_600_000, before: -5, after: -4 },
    Zone { name: "Europe/Berlin", change: 1_761_440_400_000, before: 2, after: 1 },
    Zone { name: "America/Havana", change: 1_741_496_400_000, before: -5, after: -4 },
    Zone { name: "America/Havana", change: 1_762_059_600_000, before: -4, after: -5 },
    Zone { name: "Pacific/Apia", change: 1_325_239_200_000, before: -10, after: 14 },
];

impl Zone {
    fn day_of(self, time: i64) -> i64 {
        (time / HOUR + if time < self.change { self.before } else { self.after }) / 24
    }

    fn start_of(self, day: i64) -> i64 {
        (day * 24 - 24..).map(|hour| hour * HOUR).find(|&time| self.day_of(time) >= day).unwrap()
    }
}

impl Shape {
    /// The starts and ends of a record's windows, before any sessions merge.
    fn windows_of(self, time: i64) -> Vec<(i64, i64)> {
        let around = |at: i64, size: i64, slide: i64| {
            (at - size + 1..=at).filter(move |s| s % slide == 0).map(move |s| (s, s + size))
        };
        match self {
            Self::Sliding { size, slide } => around(time, size, slide).collect(),
            Self::Days { size, slide, zone } => around(zone.day_of(time), size, slide)
                .map(|(start, end)| (zone.start_of(start), zone.start_of(end)))
                .collect(),
            Self::Sessions { gap } => vec![(time, time + gap)],
        }
    }

    fn due(self, end: i64) -> i64 {
        if matches!(self, Self::Sessions { .. }) { end } else { end - 1 }
    }
}

#[derive(Clone, Copy)]
struct Event {
    time: i64,
    arrival: usize,
    key: u8,
    value: Option<i64>,
}

#[derive(Clone)]
struct Open {
    key: u8,
    start: i64,
    end: i64,
    events: Vec<Event>,
}

struct Model {
    shape: Shape,
    lateness: i64,
    with_lists: bool,
    watermark: i64,
    open: Vec<Open>,
    late: Vec<Record>,
    between: u64,
}

impl Event {
    fn record(self) -> Record {
        // Long enough for `collect` to outgrow a pane.
        let padded = self.value.map(pad);
        Record::new(self.time, json!({"k": self.key, "v": self.value, "p": padded}).to_string())
    }
}

fn pad(value: i64) -> String {
    format!("{value:060}")
}

impl Model {
    /// Gives the new results of the windows that have fired.
    fn add(&mut self, event: Event) -> Vec<(i64, Value)> {
        let is_session = matches!(self.shape, Shape::Sessions { .. });
        let windows = self.shape.windows_of(event.time);
        let (mut is_kept, mut updates) = (false, Vec::new());
        for &(start, end) in &windows {
            let mut merged = Open { key: event.key, start, end, events: vec![event] };
            let joins = |open: &mut Open| match is_session {
                true => open.key == event.key && open.start <= end && start <= open.end,
                false => (open.key, open.start, open.end) == (event.key, start, end),
            };
            for open in self.open.extract_if(.., joins) {
                merged.start = merged.start.min(open.start);
                merged.end = merged.end.max(open.end);
                merged.events.extend(open.events);
            }
            let due = self.shape.due(merged.end);
            if due + self.lateness > self.watermark {
                if due <= self.watermark {
                    updates.push((due, result(merged.clone(), self.with_lists)));
                }
                self.open.push(merged);
                is_kept = true;
            }
        }
        if windows.is_empty() {
            self.between += 1;
        } else if !is_kept {
            self.late.push(event.record());
        }
        updates
    }

    fn advance(&mut self, watermark: i64) -> Vec<(i64, Value)> {
        let (shape, before) = (self.shape, self.watermark);
        self.watermark = before.max(watermark);
        let is_due = |open: &&Open| (before + 1..=watermark).contains(&shape.due(open.end));
        let mut due: Vec<Open> = self.open.iter().filter(is_due).cloned().collect();
        self.open.retain(|open| shape.due(open.end) + self.lateness > self.watermark);
        due.sort_by_key(|open| (open.end, open.key, open.start));
        due.into_iter().map(|open| (shape.due(open.end), result(open, self.with_lists))).collect()
    }
}

fn result(mut window: Open, with_lists: bool) -> Value {
    window.events.sort_by_key(|event| (event.time, event.arrival));
    let values: Vec<i64> = window.events.iter().filter_map(|event| event.value).collect();
    let sum = values.iter().copied().reduce(|a, b| a + b);
    let mut result = json!({
        "k": window.key, "window_start": window.start, "window_end": window.end,
        "rows": window.events.len(), "count": values.len(), "sum": sum,
        "avg": sum.map(|sum| sum as f64 / values.len() as f64),
        "min": values.iter().min(), "max": values.iter().max(),
        "first": values.first(), "last": values.last(),
        "distinct": BTreeSet::from_iter(&values).len(),
    });
    if with_lists {
        result["all"] = values.iter().copied().map(pad).collect();
    }
    result
}

fn config(shape: Shape, lateness: i64, with_lists: bool) -> Value {
    let mut config = match shape {
        Shape::Sliding { size, slide } => {
            json!({"size": format!("{size}ms"), "slide": format!("{slide}ms")})
        }
        Shape::Days { size, slide, zone } => {
            json!({"size": format!("{size}d"), "slide": format!("{slide}d"), "zone": zone.name})
        }
        Shape::Sessions { gap } => json!({"gap": format!("{gap}ms")}),
    };
    config["allowed_lateness"] = json!(format!("{lateness}ms"));
    config["bounds"] = json!("millis");
    config["aggregates"] = json!({
        "rows": "count()", "count": "count(v)", "sum": "sum(v)", "avg": "avg(v)", "min": "min(v)",
        "max": "max(v)", "first": "first(v)", "last": "last(v)", "distinct": "count_distinct(v)",
    });
    if with_lists {
        config["aggregates"]["all"] = json!("collect(p)");
    }
    config
}

fn check(seed: u64, most_lateness: i64, choose_shape: impl Fn(&mut Rng) -> Shape) {
    let mut rng = Rng::with_seed(seed);
    let (shape, with_lists) = (choose_shape(&mut rng), rng.bool());
    let (keys, largest_batch) = (rng.u8(1..4), rng.choice([1, 5, 100]).unwrap());
    let (stride, disorder) =
        (rng.choice([0, 1, 4, 20]).unwrap(), rng.choice([1, 30, 600]).unwrap());
    let delay = rng.choice([None, Some(0), Some(disorder / 2), Some(disorder + 300)]).unwrap();
    // With days, each hour is two steps of the clock: its first millisecond and its last.
    let (time_at, step): (&dyn Fn(i64) -> i64, i64) = match shape {
        Shape::Days { zone, .. } => {
            (&move |at| zone.change + (at + 1).div_euclid(2) * HOUR - at.rem_euclid(2), HOUR)
        }
        _ => (&|at| at, 1),
    };
    let lateness = rng.i64(0..=most_lateness) * step;
    let context = format!("seed {seed}, {shape:?}, lateness {lateness}");

    let mut window = open(&config(shape, lateness, with_lists));
    let (watermark, open, late) = (i64::MIN, vec![], vec![]);
    let mut model = Model { shape, lateness, with_lists, watermark, open, late, between: 0 };
    let as_sent = |records: Vec<Record>| -> Vec<(i64, Value)> {
        records.iter().map(|record| (record.time, record.parse().unwrap())).collect()
    };
    let parsed = |records: Vec<Record>| -> Vec<(i64, Value)> {
        let mut results = as_sent(records);
        for key in 0..keys {
            let of_key = results.iter().filter(|(_, result)| result["k"] == key);
            assert!(of_key.is_sorted_by_key(|(time, _)| *time), "{context}");
        }
        results.sort_by_key(|(time, result)| (*time, result["k"].as_u64()));
        results
    };
    let (mut clock, mut arrival) = (-200, 0);
    // Havana's clocks change again after 126 days.
    while arrival < 300 && (step == 1 || clock < 3000) {
        let (mut batch, mut updates) = (Vec::new(), Vec::new());
        for _ in 0..rng.usize(1..=largest_batch) {
            (clock, arrival) = (clock + rng.i64(0..=stride), arrival + 1);
            let (time, key) = (time_at(clock - rng.i64(0..=disorder)), rng.u8(0..keys));
            let value = (rng.u8(0..6) > 0).then(|| rng.i64(-20..20));
            let event = Event { time, arrival, key, value };
            updates.extend(model.add(event));
            batch.push(event.record());
        }
        window.send(&batch).unwrap();
        assert_eq!(as_sent(window.take("main")), updates, "{context}");
        if let Some(delay) = delay.filter(|_| rng.bool()) {
            window.advance_watermark(time_at(clock - delay)).unwrap();
            let expected = model.advance(time_at(clock - delay));
            assert_eq!(parsed(window.take("main")), expected, "{context}");
            assert_eq!(window.usage().entries == 0, model.open.is_empty(), "{context}");
        }
    }
    assert_eq!(parsed(finish(&mut window)), model.advance(i64::MAX), "{context}");
    assert_eq!(window.take("late"), model.late, "{context}");
    assert_eq!(window.counter("between_windows"), model.between, "{context}");
}

#[test]
fn tumbling_windows_match_the_model() {
    for seed in 0..60 {
        check(seed, 0, |rng| {
            let size = rng.i64(1..40);
            Shape::Sliding { size, slide: size }
        });
    }
}

#[test]
fn sliding_windows_match_the_model() {
    for seed in 100..200 {
        check(seed, 0, |rng| Shape::Sliding { size: rng.i64(1..40), slide: rng.i64(2..25) });
    }
}

#[test]
fn windows_over_many_panes_match_the_model() {
    for seed in 200..225 {
        check(seed, 0, |rng| Shape::Sliding { size: rng.i64(200..400), slide: rng.i64(3..9) });
    }
}

#[test]
fn sessions_match_the_model() {
    for seed in 300..450 {
        check(seed, 0, |rng| Shape::Sessions { gap: rng.i64(1..16) });
    }
}

#[test]
fn late_records_update_windows_as_in_the_model() {
    for seed in 500..560 {
        check(seed, 40, |rng| Shape::Sliding { size: rng.i64(1..30), slide: rng.i64(3..20) });
    }
    for seed in 560..566 {
        check(seed, 400, |rng| Shape::Sliding { size: rng.i64(20..40), slide: rng.i64(3..6) });
    }
}

#[test]
fn late_records_update_sessions_as_in_the_model() {
    for seed in 600..700 {
        check(seed, [20, 400][seed as usize % 2], |rng| Shape::Sessions { gap: rng.i64(1..16) });
    }
}

#[test]
fn calendar_days_match_the_model() {
    for seed in 700..780 {
        let zone = ZONES[seed as usize % ZONES.len()];
        check(seed, [0, 60][seed as usize % 2], |rng| Shape::Days {
            size: rng.i64(1..4),
            slide: rng.choice([1, 1, 2]).unwrap(),
            zone,
        });
    }
}
