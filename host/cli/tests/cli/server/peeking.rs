//! Samples of a node's output, and the state of a key.

use std::time::Instant;

use reqwest::Method;
use serde_json::{Value, json};

use super::rig::{
    Books, Definition, Oracle, Tail, ids_of, list, number, text, with_ledger, with_witness,
};
use crate::support::Answer;

fn value_of(record: &Value) -> Value {
    serde_json::from_str(text(&record["value"])).unwrap()
}

#[test]
fn a_tail_gives_true_records_at_a_bounded_rate_until_the_job_stops() {
    let server = with_ledger();
    let books = Books::new(&server, "books").deploy(&server);
    let tail = |rest: &str| Tail::open(&server, &books.route(&format!("/nodes/{rest}")));

    for rest in ["ledger/tail?output=main&limit=12", "entries/tail?limit=12"] {
        let entries: Vec<Value> = tail(rest).map(|record| value_of(&record)).collect();
        assert_eq!(entries.len(), 12);
        let expected = Oracle::new(0..=*ids_of(&entries).last().unwrap()).entries();
        for entry in &entries {
            assert_eq!(entry, &expected[number(&entry["id"]) as usize]);
        }
    }
    // A source's record is whole, although its reader takes two fields only.
    let record = tail("numbers/tail").next().unwrap();
    let time: jiff::Timestamp = text(&record["time"]).parse().unwrap();
    assert_eq!(value_of(&record)["ts"], time.as_millisecond());
    assert!(value_of(&record)["value"].is_u64() && record["truncated"] == false);
    let mut both = tail("ledger/tail");
    for output in ["main", "timers"] {
        assert!(both.any(|record| record["output"] == output));
    }
    server.get(&books.route("/nodes/ledger/tail?output=alarms")).refuses(404, &["alarms"]);

    let began = Instant::now();
    let sampled = tail("numbers/tail?seconds=1").count() as f64;
    assert!(sampled <= 20.0 * began.elapsed().as_secs_f64() + 25.0, "{sampled} records");

    books.stop(&server);
    for mut tail in [both, tail("ledger/tail")] {
        tail.by_ref().for_each(drop);
        assert!(tail.saw_end);
    }
}

#[test]
fn a_tail_starts_with_the_last_records_and_keeps_odd_ones_whole_or_marks_them() {
    let server = with_witness();
    let odd = "<b>é</b>\n\nevent: end\ndata: {}\n\n";
    let [forged, long] = [odd.to_owned(), "é".repeat(100_000)].map(|text| format!("emit {text}"));
    for (name, command) in [("forged", &forged), ("long", &long)] {
        // The second record keeps the job running, and is not due for days.
        let job = Definition::obeying(&server, name, [Some(&**command), None])
            .with("sources.orders.rate", 0.000001)
            .with("sinks.out", json!({ "type": "discard", "input": "witness" }));
        server.deploy(&job.toml());
        server.poll("it writes", &format!("/jobs/{name}"), |job| job["records_out"] == 2);
    }

    let tail = |job| Tail::open(&server, &format!("/jobs/{job}/nodes/witness/tail?seconds=1"));
    let mut forged = tail("forged");
    let values: Vec<Value> = forged.by_ref().map(|mut record| record["value"].take()).collect();
    assert!(values.contains(&json!(odd)) && !forged.saw_end, "{values:?}");
    let long = tail("long").last().unwrap();
    assert_eq!([&long["truncated"], &long["time"]], [&json!(true), &Value::Null]);
    assert!(text(&long["value"]).len() < 200_000 && text(&long["value"]).starts_with("éé"));
}

#[test]
fn a_keys_state_is_read_live_and_from_the_last_checkpoint() {
    let server = with_ledger();
    let books =
        Books::new(&server, "books").with("operators.ledger.config.event_timer", 1_000_000_000);
    let books = books.with("checkpoints.interval", "1h").deploy(&server);
    let route = |key: u64| books.route(&format!("/nodes/ledger/state?key={key}"));
    // A key's ids are itself and every sixteenth number after it.
    let assert_consistent = |state: &Value, key: u64| {
        let account = &state["states"]["account"];
        let ids: Vec<u64> = (key..).step_by(16).take(number(&account["count"]) as usize).collect();
        assert_eq!(state["key"], key.to_string());
        assert_eq!(account["sum"], ids.iter().sum::<u64>());
        let time = |timer: &Value| text(&timer["time"]).parse::<jiff::Timestamp>().unwrap();
        let due = list(&state["timers"]).iter().map(|timer| time(timer).as_millisecond() as u64);
        let set_by: Vec<u64> = due.map(|due| due - 1_000_000_000).collect();
        assert!(set_by == ids || state["truncated"] == true && ids.starts_with(&set_by), "{state}");
        assert_eq!(state["timers"][0]["clock"], "event");
        ids.len()
    };

    for key in 0..16 {
        let committed =
            books.entries().records().iter().filter(|entry| entry["key"] == key).count();
        let live = server.poll("it is ahead of its checkpoint", &route(key), |state| {
            state["states"]["account"]["count"].as_u64() > Some(committed as u64)
        });
        assert_eq!(live["snapshot"], Value::Null);
        assert_consistent(&live, key);
    }
    for absent in ["16", "\"3\"", "<b>three</b>"] {
        let request = server.request(Method::GET, &books.route("/nodes/ledger/state"));
        let state = Answer::to(request.query(&[("key", absent)])).is(200).json();
        assert!(text(&state["key"]).contains(absent), "{state}");
        assert!(state["states"]["account"].is_null() && state["timers"] == json!([]), "{state}");
    }
    assert!(matches!(server.get(&books.route("/nodes/entries/state?key=1")).status, 404 | 409));
    server.get(&books.route("/nodes/nobody/state?key=1")).refuses(404, &["nobody"]);

    books.stop(&server);
    let stored = server.read(&route(3));
    let last = server.read(&books.route("/checkpoints"))["history"][0]["path"].take();
    assert_eq!(stored["snapshot"], last);
    let committed = books.entries().records().iter().filter(|entry| entry["key"] == 3).count();
    assert_eq!(assert_consistent(&stored, 3), committed);
}
