use std::sync::Arc;

use fastrand::Rng;
use rillgate_model::fields::{Extractor, Field, MAX_NESTING, check_path, validate};
use rillgate_model::key::Key;
use rillgate_model::{Batch, MAX_RECORD_BYTES, Place};
use serde_json::{Value, json};

use crate::random_json::{self, NAMES};
use crate::{assert_has, extract, records};

fn as_value(field: Field) -> Option<Value> {
    Some(match field {
        Field::Absent => return None,
        Field::Null => Value::Null,
        Field::Bool(value) => json!(value),
        Field::Int(value) => json!(value),
        Field::Float(value) => json!(value),
        Field::Text(text) => json!(str::from_utf8(text).expect("text is UTF-8")),
        Field::Json(json) => serde_json::from_slice(json).expect("it is JSON"),
    })
}

fn random_extractor(rng: &mut Rng) -> Extractor {
    let mut extractor = Extractor::default();
    for _ in 0..rng.usize(1..8) {
        let steps: Vec<_> = (0..rng.usize(1..4)).map(|_| NAMES[rng.usize(..NAMES.len())]).collect();
        extractor.add(&steps.join("."));
    }
    extractor
}

#[test]
fn fields_are_what_serde_json_finds() {
    let mut nested_hits = 0;
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let texts: Vec<String> = (0..20).map(|_| random_json::object(&mut rng, 2)).collect();
        let extractor = random_extractor(&mut rng);
        let (fields, unreadable) = extractor.extract(&records(&texts));
        assert_eq!(unreadable, [], "seed {seed}");
        for (row, text) in texts.iter().enumerate() {
            let record: Value = serde_json::from_str(text).unwrap();
            for (column, path) in extractor.paths().iter().enumerate() {
                let expected = path.split('.').try_fold(&record, |value, name| value.get(name));
                let found = as_value(fields.get(row, column));
                // Only `serde_json` takes `-0` for a float.
                let is_zero = |value: Option<&Value>| value.and_then(Value::as_f64) == Some(0.0);
                assert!(
                    found.as_ref() == expected || is_zero(found.as_ref()) && is_zero(expected),
                    "seed {seed}: `{path}` of {text} is {found:?}"
                );
                nested_hits += usize::from(path.contains('.') && found.is_some());
            }
        }
    }
    assert!(nested_hits > 300, "{nested_hits}");
}

#[test]
fn damaged_records_are_unreadable_exactly_when_serde_json_refuses_them() {
    const DAMAGE: &[u8] = b"{}[]\",:\\-+.0eEdux \x00\n\xff\xc3";
    let mut verdicts = [0; 2];
    for seed in 0..10_000 {
        let mut rng = Rng::with_seed(seed);
        let mut text = random_json::object(&mut rng, 1).into_bytes();
        let (at, byte) = (rng.usize(..text.len()), DAMAGE[rng.usize(..DAMAGE.len())]);
        match rng.u8(..4) {
            0 => text.truncate(at),
            1 => drop(text.remove(at)),
            2 => text.insert(at + 1, byte),
            _ => text[at] = byte,
        }
        let parsed = serde_json::from_slice::<Value>(&text);
        // Numbers beyond a float are JSON too, and stay as they were written.
        if parsed.as_ref().is_err_and(|error| error.to_string().contains("number out of range")) {
            continue;
        }
        let shown = String::from_utf8_lossy(&text);
        assert_eq!(validate(&text).is_ok(), parsed.is_ok(), "seed {seed}: {shown}");
        let (_, unreadable) = random_extractor(&mut rng).extract(&records(&[&text]));
        let is_object = parsed.is_ok_and(|value| value.is_object());
        assert_eq!(unreadable.is_empty(), is_object, "seed {seed}: {shown}");
        verdicts[usize::from(is_object)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 500), "{verdicts:?}");
}

#[test]
fn a_dot_also_matches_within_a_name_and_the_last_match_counts() {
    for (record, expected) in [
        (r#"{"a.b.c":1}"#, Field::Int(1)),
        (r#"{"a":{"b.c":1}}"#, Field::Int(1)),
        (r#"{"a.b":{"c":1}}"#, Field::Int(1)),
        (r#"{"a.b.c":1,"a":{"b":{"c":2}}}"#, Field::Int(2)),
        (r#"{"a":{"b":{"c":2}},"a.b.c":1}"#, Field::Int(1)),
        (r#"{"a.b.c":1,"a":{"b":{}}}"#, Field::Int(1)),
        (r#"{"a":[{"b":{"c":1}}]}"#, Field::Absent),
    ] {
        assert_eq!(extract(record, &["a.b.c"]).unwrap().get(0, 0), expected, "{record}");
    }
}

#[test]
fn a_repeated_name_replaces_all_that_was_under_it() {
    for (record, expected) in [
        (r#"{"a":{"b":1},"a":{"b":2}}"#, Field::Int(2)),
        (r#"{"a":{"b":1},"a":{"c":2}}"#, Field::Absent),
        (r#"{"a":{"b":1},"a":null}"#, Field::Absent),
    ] {
        assert_eq!(extract(record, &["a.b"]).unwrap().get(0, 0), expected, "{record}");
    }
}

#[test]
fn a_repeated_name_is_noticed_among_many_wanted_ones() {
    let paths: Vec<String> = (0..100).map(|n| format!("n{n}.x")).collect();
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    let record = r#"{"n6.x":1,"n70":{"x":2},"n6":{},"n99":{"x":3},"n70":{}}"#;
    let fields = extract(record, &paths).unwrap();
    assert_eq!(
        [6, 70, 99].map(|n| fields.get(0, n)),
        [Field::Int(1), Field::Absent, Field::Int(3)]
    );
}

#[test]
fn a_number_that_would_lose_its_size_or_its_digits_stays_as_written() {
    for number in ["9223372036854775808", "-9223372036854775809", "1e999"] {
        let fields = extract(format!(r#"{{"n":{number}}}"#), &["n"]).unwrap();
        assert_eq!(fields.get(0, 0), Field::Json(number.as_bytes()));
    }
}

#[test]
fn an_unreadable_record_gets_its_cause_and_column() {
    for (record, cause) in [
        (&br#"{"a":1,}"#[..], "not valid JSON: trailing comma at column 8"),
        (br#"{"a":1} x"#, "trailing characters at column 9"),
        (br#"{"b":NaN}"#, "at column 6"),
        (br#"{"a":"\ud83d"}"#, "not valid JSON"),
        (b"{\"b\":\"\xe9\"}", "not UTF-8 at column 7"),
        (b"[1]", "no JSON object, so it has no field `a`"),
        (b"", "not valid JSON"),
    ] {
        assert_has(extract(record, &["a"]).unwrap_err(), cause);
    }
    assert!(extract("[1]", &[]).is_ok());
}

#[test]
fn the_nesting_limit_is_the_same_whatever_fields_are_read() {
    let nested = |depth: usize| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    for paths in [&[][..], &["b"], &["a"], &["a.a.a.a.a.a.a.a.a.a"]] {
        assert!(extract(nested(MAX_NESTING), paths).is_ok(), "{paths:?}");
        for depth in [MAX_NESTING + 1, 100_000] {
            assert_has(extract(nested(depth), paths).unwrap_err(), "limit of 200 levels");
        }
    }
    let wide = format!(r#"{{"a":[{}"{}"]}}"#, "[1],".repeat(500), "[".repeat(500));
    assert!(extract(wide, &["a"]).is_ok());
}

#[test]
fn a_path_has_at_most_ten_steps() {
    assert_eq!(check_path(&["a"; 10].join(".")), Ok(()));
    assert_has(check_path(&["a"; 11].join(".")).unwrap_err(), "more than 10 steps");
}

#[test]
fn a_record_of_the_largest_size_is_read_whole() {
    let text = "x".repeat(MAX_RECORD_BYTES - 14);
    let record = format!(r#"{{"a":"{text}","b":1}}"#);
    assert_eq!(record.len(), MAX_RECORD_BYTES);
    let fields = extract(record, &["a", "b"]).unwrap();
    assert!([0, 1].map(|c| fields.get(0, c)) == [Field::Text(text.as_bytes()), Field::Int(1)]);
}

#[test]
fn a_slice_of_a_batch_keeps_its_columns_together() {
    let records = records(&["?", r#"{"a":"x"}"#, "?", r#"{"a":[3]}"#, "?"]);
    let mut extractor = Extractor::default();
    extractor.add("a");
    let (fields, unreadable) = extractor.extract(&records);
    let keys = Some([b"0", b"1", b"2", b"3", b"4"].into_iter().map(|key| Key::new(key)).collect());
    let slice = Batch { records, keys, fields, unreadable }.slice(1..4);
    assert_eq!(slice.records.times(), [1, 2, 3]);
    assert_eq!(slice.keys.unwrap().bytes().data(), b"123");
    assert_eq!(
        [0, 2].map(|row| slice.fields.get(row, 0)),
        [Field::Text(b"x"), Field::Json(b"[3]")]
    );
    assert_eq!(slice.unreadable.iter().map(|bad| bad.row).collect::<Vec<_>>(), [1]);
}

#[test]
fn batches_that_are_merged_keep_their_columns_and_positions() {
    #[derive(Debug)]
    struct File(&'static str);
    impl Place for File {
        fn describe(&self, line: u64) -> String {
            format!("{}:{line}", self.0)
        }
    }
    let mut extractor = Extractor::default();
    extractor.add("a");
    let batch = |name: &'static str, values: [&str; 2]| {
        let records = records(&values).read_at(Arc::new(File(name)), vec![7, 9]);
        let (fields, unreadable) = extractor.extract(&records);
        let keys = Some([Key::new(name.as_bytes()); 2].into_iter().collect());
        Batch { records, keys, fields, unreadable }
    };
    let merged =
        Batch::concat(&[&batch("p", [r#"{"a":"x"}"#, "?"]), &batch("q", ["!", r#"{"a":"y"}"#])]);
    assert_eq!(merged.records.value(2), b"!");
    assert_eq!(merged.records.times(), [0, 1, 0, 1]);
    assert_eq!([1, 2].map(|row| merged.records.position(row).unwrap()), ["p:9", "q:7"]);
    assert_eq!(merged.keys.unwrap().bytes().data(), b"ppqq");
    assert_eq!([0, 3].map(|row| merged.fields.get(row, 0)), [Field::Text(b"x"), Field::Text(b"y")]);
    assert_eq!(merged.unreadable.iter().map(|bad| bad.row).collect::<Vec<_>>(), [1, 2]);
}
