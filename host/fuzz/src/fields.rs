//! Field extraction, keys and times. The input's first line names fields, and the others are records.

use jiff::tz::TimeZone;
use rillgate_model::fields::{Extractor, Field, Fields, check_path};
use rillgate_model::key::{canonical, write_key};
use rillgate_model::time::{TimeFormat, TimeParser};
use rillgate_model::{Records, RecordsBuilder};
use serde_json::Value;

pub(crate) fn fuzz(input: &[u8]) -> bool {
    let mut lines = input.split(|&byte| byte == b'\n');
    let mut extractor = Extractor::default();
    for path in String::from_utf8_lossy(lines.next().unwrap_or_default()).split(',') {
        check_path(path).map(|()| extractor.add(path)).ok();
    }
    // Only a record among enough others takes the short cut.
    let lines = Vec::from_iter(lines);
    let texts = lines.repeat(3);
    let (together, unreadable) = extractor.extract(&records(&texts));
    for (row, text) in texts.iter().enumerate() {
        let (alone, expected) = extractor.extract(&records(&[text]));
        let cause = unreadable.iter().find(|bad| bad.row == row).map(|bad| &bad.cause);
        assert_eq!(cause, expected.first().map(|bad| &bad.cause));
        for column in (0..alone.width()).filter(|_| cause.is_none()) {
            assert_eq!(together.get(row, column), alone.get(0, column));
        }
        if row < lines.len() {
            compare_with_serde(text, &extractor, cause.is_none().then_some(&alone));
        }
    }
    unreadable.len() < texts.len()
}

fn records(texts: &[&[u8]]) -> Records {
    let mut records = RecordsBuilder::default();
    texts.iter().for_each(|text| records.push(text, 0));
    records.take()
}

fn compare_with_serde(text: &[u8], extractor: &Extractor, found: Option<&Fields>) {
    let parsed = serde_json::from_slice::<Value>(text);
    // It takes fewer levels than we do, and no number beyond a float.
    let is_beyond = |error: String| error.contains("recursion") || error.contains("out of range");
    if parsed.as_ref().is_err_and(|error| is_beyond(error.to_string())) {
        return;
    }
    let record = parsed.ok().filter(|record| record.is_object() || extractor.paths().is_empty());
    assert_eq!(found.is_some(), record.is_some());
    let Some((found, record)) = found.zip(record) else { return };
    for (column, path) in extractor.paths().iter().enumerate() {
        let field = found.get(0, column);
        if !path.contains('.') {
            assert_is(field, record.get(path));
        }
        let mut key = Vec::new();
        if write_key([field].into_iter(), &mut key).is_ok() {
            assert_eq!(canonical(str::from_utf8(&key).unwrap()).unwrap(), key);
        }
        TimeParser::new(TimeFormat::default(), TimeZone::UTC).parse(field).ok();
    }
}

fn assert_is(field: Field, expected: Option<&Value>) {
    let Some(expected) = expected else { return assert_eq!(field, Field::Absent) };
    let is_same = match field {
        Field::Absent => false,
        Field::Null => expected.is_null(),
        Field::Bool(value) => *expected == value,
        // It takes `-0` for a float.
        Field::Int(value) => *expected == value || value == 0 && *expected == 0.0,
        Field::Float(value) => *expected == value,
        Field::Text(text) => expected.as_str().map(str::as_bytes) == Some(text),
        Field::Json(json) => *expected == serde_json::from_slice::<Value>(json).unwrap(),
    };
    assert!(is_same, "{field} is not {expected}");
}
