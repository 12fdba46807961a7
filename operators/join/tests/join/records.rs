//! What becomes of a record's content, its key and its time.

use rillgate_sdk::testing::Record;
use serde_json::{Value, json};

use crate::{Join, left, open, right, texts};

fn broadcast_on(key: &Value) -> Value {
    json!({"table": "latest", "left_key": key, "right_key": key})
}

/// Sends a right record and then a left one, and gives the results.
fn join_two(mut join: Join, left: &str, right: &str) -> Vec<String> {
    join.send_to("right", &[Record::new(0, right)]).unwrap();
    join.send_to("left", &[Record::new(0, left)]).unwrap();
    join.finish().unwrap();
    texts(join.take("main"))
}

#[test]
fn numbers_and_text_survive_unchanged() {
    let record =
        r#"{"k":1.0,"big":123456789012345678901234567890, "f":[1.10,1E400,-0],"t":"\u00e9é\"😀"}"#;
    let tables = [json!({"table": "latest"}), json!({"table": "as-of"}), broadcast_on(&json!("k"))];
    for config in tables.into_iter().chain([json!({"between": ["0s", "0s"]})]) {
        let expected = format!(r#"{{"left":{record},"right":{record}}}"#);
        assert_eq!(join_two(open(&config), record, record), [expected], "{config}");
    }
}

#[test]
fn a_broadcast_table_compares_keys_as_json_values() {
    let cases = [
        ("1", "1.0", true),
        ("0", "-0.0", true),
        ("100000000000000000000", "1e20", true),
        (r#""a""#, r#""\u0061""#, true),
        (r#"{"a":[1.0,null],"b":"x"}"#, r#"{"b":"\u0078", "a":[1,null]}"#, true),
        ("1", r#""1""#, false),
        ("true", r#""true""#, false),
        ("[1,2]", "[12]", false),
        ("9007199254740993", "9007199254740992", false),
        ("[123456789012345678901234567890]", "[123456789012345678901234567891]", false),
    ];
    for (a, b, equal) in cases {
        let [a, b] = [a, b].map(|key| format!(r#"{{"k":{key}}}"#));
        let results = join_two(open(&broadcast_on(&json!("k"))), &a, &b);
        assert_eq!(results.len(), usize::from(equal), "{a} and {b}");
    }
}

#[test]
fn a_key_with_a_null_or_missing_field_matches_nothing() {
    let cases = [
        (r#"{"a":1,"b":null}"#, 0),
        (r#"{"b":1}"#, 0),
        (r#"{"a":1,"b":"null"}"#, 1),
        (r#"{"a":1,"b":[null]}"#, 1),
    ];
    for (record, matches) in cases {
        let inputs = [left().key(["a", "b"]), right().key(["a", "b"])];
        let keyed = Join::open(r#"{"size":"1s"}"#, inputs).unwrap();
        for join in [keyed, open(&broadcast_on(&json!(["a", "b"])))] {
            assert_eq!(join_two(join, record, record).len(), matches, "{record}");
        }
    }
}

#[test]
fn a_record_that_could_not_be_written_fails_as_it_arrives() {
    let large = format!(r#"{{"k":1,"v":"{}"}}"#, "x".repeat(8_000_000));
    let cases = [
        (json!({"size": "1h"}), Record::new(1 << 50, r#"{"k":1}"#), "years 0 to 9999"),
        (json!({"between": ["0s", "1s"]}), Record::new(i64::MAX, r#"{"k":1}"#), "64-bit time"),
        (json!({"table": "as-of"}), Record::new(0, large), "at most 8000000"),
        (broadcast_on(&json!([])), Record::new(0, "plain text"), "not JSON"),
    ];
    for (config, record, message) in cases {
        let error = open(&config).send_to("left", &[record]).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}
