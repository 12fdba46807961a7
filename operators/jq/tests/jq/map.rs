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

#[test]
fn a_conversion_gives_one_value() {
    let cases = [
        ("tonumber", "1.10", "1.10"),
        ("tonumber", r#""007.50""#, "7.50"),
        ("tonumber", r#"" +12 ""#, "12"),
        ("tonumber", r#""-007""#, "-7"),
        ("tonumber", r#""000""#, "0"),
        ("tonumber", r#""-.5""#, "-0.5"),
        ("tonumber", r#""5.""#, "5"),
        ("tonumber", r#""+01e-3""#, "1e-3"),
        ("tonumber", r#""018446744073709551616""#, "18446744073709551616"),
        ("tonumber? // null", r#""10-12""#, "null"),
        ("toboolean", r#""true""#, "true"),
        ("toboolean", "false", "false"),
        ("fromjson", r#"" {\"a\": [1.10]} ""#, r#"{"a":[1.10]}"#),
    ];
    for (code, record, expected) in cases {
        assert_maps(code, record, &[expected]);
    }
}

#[test]
fn a_conversion_of_anything_but_one_value_fails() {
    let cases = [
        ("tonumber", json!(["", " ", "10-12", "2024-01-31", "1 2", "1,5", "1.2.3", ".", "-"])),
        (
            "tonumber",
            json!(["+-1", "1e", "e1", "1e1 2", "0x1f", "NaN", "1 # a", "[1]", null, true]),
        ),
        ("toboolean", json!(["", "true false", "truetrue", "1", "True", null, 0])),
        ("fromjson", json!(["", "1 2", "{}{}", "2024-01-31", "007.50", "NaN", null, 1])),
    ];
    for (code, values) in cases {
        for value in values.as_array().unwrap() {
            let mut map = open(&json!({"to": code}));
            let error = map.send(&records(&[&value.to_string()])).unwrap_err();
            assert!(error.to_string().contains(&format!("cannot parse {value} as")), "{error}");
        }
    }
}

#[test]
fn join_writes_nothing_for_a_null() {
    assert_maps(r#"join(",")"#, r#"[1,null,"a",false]"#, &[r#""1,,a,false""#]);
    assert_maps(r#"join(",")"#, "[null]", &[r#""""#]);
    assert_maps(r#"join(",")"#, "[]", &[r#""""#]);
}

#[test]
fn an_absent_object_is_made_by_adding_to_it() {
    assert!(open(&json!({"to": ".meta.seen = true"})).send(&records(&["{}"])).is_err());
    assert_maps(".meta += {seen: true}", "{}", &[r#"{"meta":{"seen":true}}"#]);
}
