//! What comes out of an expression.

use rillgate_sdk::testing::{Record, Wiring};
use serde_json::json;

use crate::{Jq, open, records};

fn assert_maps(code: &str, record: &str, expected: &[&str]) {
    let mut map = open(&json!({"to": code}));
    map.send(&records(&[record])).unwrap();
    assert_eq!(map.take("main"), records(expected), "{code}");
    assert_eq!(map.counter("no_result"), u64::from(expected.is_empty()));
}

#[test]
fn each_result_is_a_record_with_the_time_of_its_origin() {
    let order = r#"{"id":1,"items":[{"sku":"a"},{"sku":"b"}]}"#;
    let lines = [r#"{"id":1,"sku":"a"}"#, r#"{"id":1,"sku":"b"}"#];
    assert_maps("{id} + .items[]", order, &lines);
    assert_maps("select(.id > 1)", order, &[]);
    assert_maps("$time, .missing, \"a\\n\"", order, &["7", "null", r#""a\n""#]);
    assert_maps("map(. * 2)", "[1, 2]", &["[2,4]"]);
}

#[test]
fn numbers_keep_their_digits() {
    let record = r#"{"z":18446744073709551615,"a":-9223372036854775807,"p":1.10,"e":1e400}"#;
    let expected = r#"{"z":18446744073709551615,"a":-9223372036854775806,"p":1.10,"e":1e400}"#;
    assert_maps(".a += 1", record, &[expected]);
}

#[test]
fn only_an_untouched_record_keeps_its_spelling() {
    let record = r#"{ "b": "\u00e9", "a": -0.0 }"#;
    assert_maps("select(.b), (.b = 1), .", record, &[record, r#"{"b":1,"a":-0.0}"#, record]);
    assert_maps(".b = 1", record, &[r#"{"b":1,"a":-0.0}"#]);
    assert_maps(". + {c: 2}", record, &[r#"{"b":"é","a":-0.0,"c":2}"#]);
    assert_maps("del(.b)", record, &[r#"{"a":-0.0}"#]);
}

#[test]
fn a_record_without_event_time_has_a_null_time() {
    let mut map = Jq::open(r#"{"to":"$time"}"#, [Wiring::new().untimed()]).unwrap();
    map.send(&[Record::new(i64::MIN, "{}")]).unwrap();
    assert_eq!(map.take("main"), [Record::new(i64::MIN, "null")]);
}

#[test]
fn a_failed_record_emits_nothing() {
    let cases = [
        ("1, error(\"no price\")", "{}", "`to` failed: no price"),
        ("1, halt", "{}", "called `halt`"),
        ("{a: (1 / 0)}", "{}", "Infinity is not a JSON number"),
        ("{(.a): 1}", r#"{"a":5}"#, "the key 5 is not text"),
        ("@base64d", r#""/w==""#, "not UTF-8"),
        (".", r#"{"a":NaN}"#, "the record is not JSON"),
    ];
    for (code, record, message) in cases {
        let mut map = open(&json!({"to": code}));
        let error = map.send(&records(&[record])).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert_eq!(map.take("main"), []);
    }
}
