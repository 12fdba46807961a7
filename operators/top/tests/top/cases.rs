//! The order of values, and mistakes.

use rillgate_sdk::testing::Record;
use rillgate_top::Top;
use serde_json::{Value, json};

use crate::open;

fn config() -> Value {
    json!({"n": 9, "by": "v", "size": "1s", "bounds": "millis"})
}

fn with(setting: &str, value: Value) -> Value {
    let mut config = config();
    config[setting] = value;
    config
}

#[test]
fn values_sort_exactly_and_records_keep_their_bytes() {
    let best_first = [
        (0, r#""b""#),
        (0, r#""a""#),
        (9, "18446744073709551615"),
        (1, "18446744073709551614"),
        (0, "1.50"),
        (1, "-0.0"),
        (2, "0"),
        (3, "0.0"),
    ];
    let text = |value: &str| format!("{{ \"v\": {value} }}");
    let mut top = open(&config()).unwrap();
    for (time, value) in best_first.iter().rev() {
        top.send(&[Record::new(*time, text(value))]).unwrap();
    }
    top.finish().unwrap();
    let head = r#""k":null,"window_start":0,"window_end":1000"#;
    let expected = best_first.iter().zip(1..).map(|((_, value), rank)| {
        Record::new(999, format!("{{{head},\"rank\":{rank},\"record\":{}}}", text(value)))
    });
    assert_eq!(top.take("main"), expected.collect::<Vec<_>>());
}

#[test]
fn a_value_without_an_order_fails_its_record() {
    let error = open(&config()).unwrap().send(&[Record::new(0, r#"{"v":[1]}"#)]).unwrap_err();
    assert_eq!(error.to_string(), "cannot sort by `v`: the field is [1], not a number or text");
}

#[test]
fn each_mistake_points_at_its_setting() {
    let cases = [
        ("n", json!(0), "from 1 to 10000"),
        ("n", json!(-1), "from 1 to 10000"),
        ("by", json!(".v"), "the name of a field"),
        ("by", json!("price * qty"), "compute it in a `map`"),
        ("order", json!("asc"), "did you mean `ascending`?"),
        ("limit", json!(3), "unknown setting"),
        ("gap", json!("1s"), "session windows"),
        ("zone", json!("UTC"), "whole days"),
    ];
    for (setting, value, message) in cases {
        let error = open(&with(setting, value)).err().unwrap();
        assert_eq!(error.setting(), [setting], "{error}");
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn stored_windows_are_refused_under_another_ranking() {
    for (setting, value) in [("n", json!(10)), ("by", json!("w")), ("order", json!("ascending"))] {
        let mut top = open(&config()).unwrap();
        top.send(&[Record::new(0, r#"{"v":1}"#)]).unwrap();
        assert!(top.upgrade::<Top>(&with(setting, value).to_string()).is_err(), "{setting}");
    }
}
