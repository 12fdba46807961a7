//! Random streams, rich in ties, against a model that sorts all the records of each window.

use std::collections::BTreeMap;

use fastrand::Rng;
use rillgate_sdk::testing::Record;
use serde_json::{Value, json};

use crate::open;

struct Event {
    key: u8,
    time: i64,
    score: Option<i64>,
    record: Value,
}

/// A window's key, start and end.
type Window = (u8, i64, i64);

fn sliding(events: &[Event], size: i64, slide: i64) -> BTreeMap<Window, Vec<&Event>> {
    let mut windows = BTreeMap::<_, Vec<_>>::new();
    for event in events {
        for start in (event.time - size + 1..=event.time).filter(|start| start % slide == 0) {
            windows.entry((event.key, start, start + size)).or_default().push(event);
        }
    }
    windows
}

fn sessions(events: &[Event], gap: i64) -> BTreeMap<Window, Vec<&Event>> {
    let mut sorted: Vec<&Event> = events.iter().collect();
    sorted.sort_by_key(|event| (event.key, event.time));
    let runs = sorted.chunk_by(|a, b| a.key == b.key && b.time - a.time <= gap);
    runs.map(|run| ((run[0].key, run[0].time, run[run.len() - 1].time + gap), run.to_vec()))
        .collect()
}

fn check(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let (n, sign) = (rng.choice([1, 3, 40]).unwrap(), rng.choice([1, -1]).unwrap());
    let (span, largest_batch) = (rng.choice([5, 100, 900]).unwrap(), rng.choice([1, 50]).unwrap());
    let events = (0..150).map(|_| {
        let (key, score) = (rng.u8(0..2), (rng.u8(0..9) > 0).then(|| rng.i64(-3..3)));
        let record = json!({"id": rng.u8(..), "k": key, "item": {"v": score}});
        Event { key, time: rng.i64(-span..span), score, record }
    });
    let mut events: Vec<Event> = events.collect();

    let (length, slide, is_session) = (rng.i64(1..60), rng.i64(8..40), seed.is_multiple_of(3));
    let order = if sign == 1 { "ascending" } else { "descending" };
    let mut config = json!({"n": n, "by": "item.v", "order": order, "bounds": "millis"});
    config[if is_session { "gap" } else { "size" }] = json!(format!("{length}ms"));
    if !is_session {
        config["slide"] = json!(format!("{slide}ms"));
    }
    let mut top = open(&config).unwrap();
    let records: Vec<_> =
        events.iter().map(|e| Record::new(e.time, e.record.to_string())).collect();
    records.chunks(largest_batch).for_each(|batch| top.send(batch).unwrap());
    top.finish().unwrap();
    let mut results: Vec<Value> = top.take("main").iter().map(|r| r.parse().unwrap()).collect();
    results.sort_by_key(|result| result["k"].as_u64());

    events.retain(|event| event.score.is_some());
    let windows =
        if is_session { sessions(&events, length) } else { sliding(&events, length, slide) };
    let mut expected = Vec::new();
    for ((key, start, end), mut members) in windows {
        members.sort_by_key(|e| (e.score.map(|score| score * sign), e.time, e.record.to_string()));
        expected.extend(members.iter().zip(1..=n).map(|(event, rank)| {
            json!({
                "k": key, "window_start": start, "window_end": end,
                "rank": rank, "record": event.record,
            })
        }));
    }
    assert_eq!(results, expected, "seed {seed}");
    assert_eq!(top.counter("unranked"), 150 - events.len() as u64, "seed {seed}");
    assert_eq!((top.usage().entries, top.usage().timers), (0, 0), "seed {seed}");
}

#[test]
fn rankings_match_the_model() {
    (0..90).for_each(check);
}
