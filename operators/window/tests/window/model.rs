//! Random streams against a model that keeps every record in every window.

use std::collections::BTreeSet;

use fastrand::Rng;
use rillgate_sdk::testing::Record;
use serde_json::{Value, json};

use crate::{finish, open};

#[derive(Clone, Copy, Debug)]
enum Shape {
    Sliding { size: i64, slide: i64 },
    Sessions { gap: i64 },
}

#[derive(Clone, Copy)]
struct Event {
    time: i64,
    arrival: usize,
    key: u8,
    value: Option<i64>,
}

struct Open {
    key: u8,
    start: i64,
    end: i64,
    events: Vec<Event>,
}

struct Model {
    shape: Shape,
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
    fn add(&mut self, event: Event) {
        let Event { key, time, .. } = event;
        match self.shape {
            Shape::Sliding { size, slide } => {
                let starts: Vec<i64> =
                    (time - size + 1..=time).filter(|s| s % slide == 0).collect();
                let is_open = |start: &i64| start + size - 1 > self.watermark;
                if starts.is_empty() {
                    self.between += 1;
                } else if !starts.iter().any(is_open) {
                    self.late.push(event.record());
                }
                for start in starts.into_iter().filter(is_open) {
                    match self.open.iter_mut().find(|open| (open.key, open.start) == (key, start)) {
                        Some(open) => open.events.push(event),
                        None => self.open.push(Open {
                            key,
                            start,
                            end: start + size,
                            events: vec![event],
                        }),
                    }
                }
            }
            Shape::Sessions { gap } => {
                let mut merged = Open { key, start: time, end: time + gap, events: vec![event] };
                let touches = |open: &mut Open| {
                    open.key == key && open.start <= time + gap && time <= open.end
                };
                for open in self.open.extract_if(.., touches) {
                    merged.start = merged.start.min(open.start);
                    merged.end = merged.end.max(open.end);
                    merged.events.extend(open.events);
                }
                if merged.end <= self.watermark {
                    self.late.push(event.record());
                } else {
                    self.open.push(merged);
                }
            }
        }
    }

    fn advance(&mut self, watermark: i64, with_lists: bool) -> Vec<(i64, Value)> {
        self.watermark = self.watermark.max(watermark);
        let early = i64::from(matches!(self.shape, Shape::Sliding { .. }));
        let mut due: Vec<Open> =
            self.open.extract_if(.., |open| open.end - early <= self.watermark).collect();
        due.sort_by_key(|open| (open.end, open.key));
        due.into_iter().map(|open| (open.end - early, result(open, with_lists))).collect()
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

fn config(shape: Shape, with_lists: bool) -> Value {
    let mut config = match shape {
        Shape::Sliding { size, slide } => {
            json!({"size": format!("{size}ms"), "slide": format!("{slide}ms")})
        }
        Shape::Sessions { gap } => json!({"gap": format!("{gap}ms")}),
    };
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

fn check(seed: u64, choose_shape: impl Fn(&mut Rng) -> Shape) {
    let mut rng = Rng::with_seed(seed);
    let (shape, with_lists) = (choose_shape(&mut rng), rng.bool());
    let (keys, largest_batch) = (rng.u8(1..4), rng.choice([1, 5, 100]).unwrap());
    let (stride, disorder) =
        (rng.choice([0, 1, 4, 20]).unwrap(), rng.choice([1, 30, 600]).unwrap());
    let delay = rng.choice([None, Some(0), Some(disorder / 2), Some(disorder + 300)]).unwrap();
    let context = format!("seed {seed}, {shape:?}");

    let mut window = open(&config(shape, with_lists));
    let mut model = Model { shape, watermark: i64::MIN, open: vec![], late: vec![], between: 0 };
    let parsed = |records: Vec<Record>| -> Vec<(i64, Value)> {
        let mut results: Vec<(i64, Value)> =
            records.iter().map(|record| (record.time, record.parse().unwrap())).collect();
        for key in 0..keys {
            let of_key = results.iter().filter(|(_, result)| result["k"] == key);
            assert!(of_key.is_sorted_by_key(|(time, _)| *time), "{context}");
        }
        results.sort_by_key(|(time, result)| (*time, result["k"].as_u64()));
        results
    };
    let (mut clock, mut arrival) = (-200, 0);
    while arrival < 300 {
        let mut batch = Vec::new();
        for _ in 0..rng.usize(1..=largest_batch) {
            (clock, arrival) = (clock + rng.i64(0..=stride), arrival + 1);
            let (time, key) = (clock - rng.i64(0..=disorder), rng.u8(0..keys));
            let value = (rng.u8(0..6) > 0).then(|| rng.i64(-20..20));
            let event = Event { time, arrival, key, value };
            model.add(event);
            batch.push(event.record());
        }
        window.send(&batch).unwrap();
        if let Some(delay) = delay.filter(|_| rng.bool()) {
            window.advance_watermark(clock - delay).unwrap();
            let expected = model.advance(clock - delay, with_lists);
            assert_eq!(parsed(window.take("main")), expected, "{context}");
        }
    }
    assert_eq!(parsed(finish(&mut window)), model.advance(i64::MAX, with_lists), "{context}");
    assert_eq!(window.take("late"), model.late, "{context}");
    assert_eq!(window.counter("between_windows"), model.between, "{context}");
}

#[test]
fn tumbling_windows_match_the_model() {
    for seed in 0..60 {
        check(seed, |rng| {
            let size = rng.i64(1..40);
            Shape::Sliding { size, slide: size }
        });
    }
}

#[test]
fn sliding_windows_match_the_model() {
    for seed in 100..200 {
        check(seed, |rng| Shape::Sliding { size: rng.i64(1..40), slide: rng.i64(2..25) });
    }
}

#[test]
fn windows_over_many_panes_match_the_model() {
    for seed in 200..225 {
        check(seed, |rng| Shape::Sliding { size: rng.i64(200..400), slide: rng.i64(3..9) });
    }
}

#[test]
fn sessions_match_the_model() {
    for seed in 300..450 {
        check(seed, |rng| Shape::Sessions { gap: rng.i64(1..16) });
    }
}
