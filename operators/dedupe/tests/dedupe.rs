//! The `dedupe` operator on the SDK's host in memory.

#![allow(clippy::unwrap_used)]

use rillgate_dedupe::Dedupe;
use rillgate_sdk::testing::{Harness, Record, Wiring};

fn keyed() -> Wiring {
    Wiring::new().key(["id"])
}

/// Records of these ids and times.
fn records(ids_and_times: &[(u64, i64)]) -> Vec<Record> {
    ids_and_times
        .iter()
        .map(|(id, time)| Record::new(*time, format!("{{ \"id\": {id} }}")))
        .collect()
}

#[test]
fn a_key_passes_again_one_ttl_after_it_last_passed() {
    let mut dedupe = Harness::<Dedupe>::open(r#"{"ttl":"10ms"}"#, [keyed()]).unwrap();
    let (a, b) = (u64::MAX, u64::MAX - 1);
    dedupe.send(&records(&[(a, 5), (b, 5), (a, 14), (a, 2), (a, 15)])).unwrap();
    dedupe.advance_watermark(23).unwrap();
    assert_eq!(dedupe.usage().entries, 1);
    dedupe.send(&records(&[(a, 24), (b, 24)])).unwrap();
    assert_eq!(dedupe.take("main"), records(&[(a, 5), (b, 5), (a, 15), (b, 24)]));
    assert_eq!(dedupe.take("duplicates"), records(&[(a, 14), (a, 2), (a, 24)]));
    assert_eq!(dedupe.counter("duplicates"), 3);
    dedupe.advance_watermark(33).unwrap();
    assert_eq!((dedupe.usage().entries, dedupe.usage().timers), (0, 0));
}

#[test]
fn a_copy_of_a_forgotten_record_is_late() {
    let mut dedupe = Harness::<Dedupe>::open(r#"{"ttl":"10ms"}"#, [keyed()]).unwrap();
    dedupe.send(&records(&[(1, 0)])).unwrap();
    dedupe.advance_watermark(9).unwrap();
    dedupe.send(&records(&[(1, 0), (2, 1)])).unwrap();
    assert_eq!(dedupe.take("main"), records(&[(1, 0), (2, 1)]));
    assert_eq!(dedupe.take("late"), records(&[(1, 0)]));
}

#[test]
fn the_wall_clock_ignores_event_time() {
    let wirings =
        [(r#"{"ttl":"1s","clock":"Processing"}"#, keyed()), (r#"{"ttl":"1s"}"#, keyed().untimed())];
    for (config, wiring) in wirings {
        let mut dedupe = Harness::<Dedupe>::open(config, [wiring]).unwrap();
        for (now, time) in [(0, 0), (999, 5000), (1000, 1)] {
            dedupe.advance_clock(now).unwrap();
            dedupe.send(&records(&[(1, time)])).unwrap();
        }
        assert_eq!(dedupe.take("duplicates").len(), 1);
        assert_eq!(dedupe.take("main").len(), 2);
        dedupe.advance_clock(2000).unwrap();
        dedupe.send(&records(&[(1, 1)])).unwrap();
        assert_eq!(dedupe.take("main").len(), 1);
    }
}

#[test]
fn a_longer_ttl_holds_for_stored_keys() {
    let mut dedupe = Harness::<Dedupe>::open(r#"{"ttl":"10ms"}"#, [keyed()]).unwrap();
    dedupe.send(&records(&[(1, 0)])).unwrap();
    let mut dedupe = dedupe.upgrade::<Dedupe>(r#"{"ttl":"20ms"}"#).unwrap();
    dedupe.advance_watermark(15).unwrap();
    dedupe.send(&records(&[(1, 19)])).unwrap();
    assert_eq!(dedupe.take("duplicates"), records(&[(1, 19)]));
    dedupe.advance_watermark(19).unwrap();
    assert_eq!(dedupe.usage().entries, 0);
}

#[test]
fn each_mistake_points_at_its_setting() {
    let cases = [
        ("{}", "", "`ttl` is missing"),
        (r#"{"tll":"1s"}"#, "tll", "did you mean `ttl`?"),
        (r#"{"ttl":60}"#, "ttl", "not a duration"),
        (r#"{"ttl":"0s"}"#, "ttl", "above zero"),
        (r#"{"ttl":"1s","clock":"evnt"}"#, "clock", "did you mean `event`?"),
        (r#"{"ttl":"1s","clock":"event"}"#, "clock", "no event time"),
    ];
    for (config, path, message) in cases {
        let error = Harness::<Dedupe>::open(config, [keyed().untimed()]).err().unwrap();
        assert_eq!(error.setting().join("."), path, "{error}");
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn a_key_with_a_null_is_no_duplicate() {
    let cases = [
        (keyed(), [r#"{"id":null}"#, "{}"], r#"{"id":[null]}"#),
        (Wiring::new().key(["a", "b"]), [r#"{"a":1}"#, r#"{"b":1}"#], r#"{"a":1,"b":"null"}"#),
    ];
    for (wiring, [first, second], whole) in cases {
        let mut dedupe = Harness::<Dedupe>::open(r#"{"ttl":"1s"}"#, [wiring]).unwrap();
        let sent = [first, first, second, whole, whole].map(|text| Record::new(0, text));
        dedupe.send(&sent).unwrap();
        assert_eq!(dedupe.take("main"), sent[..4]);
        assert_eq!(dedupe.take("duplicates"), sent[4..]);
        assert_eq!((dedupe.counter("null_keys"), dedupe.usage().entries), (3, 1));
    }
}
