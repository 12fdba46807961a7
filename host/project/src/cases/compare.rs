//! Compares values as JSON does, and shows where they differ.

use rillgate_model::settings::{JobError, Spot};
use serde_json::Value;
use similar::TextDiff;

/// One line that is the same for all equal values: members are sorted, and 1.0 is 1.
pub(super) fn line(value: &Value) -> String {
    plain(value).to_string()
}

/// [`line`] for a record. One that is no JSON stands as it is, behind a mark that JSON never has.
pub(super) fn record_line(record: &[u8]) -> String {
    match serde_json::from_slice(record) {
        Ok(value) => line(&value),
        Err(_) => format!("text: {}", record.escape_ascii()),
    }
}

fn plain(value: &Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => match number.as_f64() {
            Some(float) if float == (float as i64) as f64 && float.abs() < 9e18 => {
                (float as i64).into()
            }
            _ => value.clone(),
        },
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(members) => {
            let mut members: serde_json::Map<_, _> =
                members.iter().map(|(name, member)| (name.clone(), plain(member))).collect();
            members.sort_keys();
            members.into()
        }
        _ => value.clone(),
    }
}

/// Fails at `spot`, with the difference, unless the lines are the same.
pub(super) fn same(
    what: &str,
    spot: &Spot,
    expected: &[String],
    found: &[String],
) -> Result<(), JobError> {
    if expected == found {
        return Ok(());
    }
    let [expected, found] = [expected, found]
        .map(|lines| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>());
    let difference = TextDiff::from_lines(&expected, &found);
    let hunks = difference.unified_diff();
    let hunks = hunks.iter_hunks().map(|hunk| {
        hunk.iter_changes().map(|change| format!("{} {}", change.tag(), change.value())).collect()
    });
    let hunks: Vec<String> = hunks.collect();
    Err(spot.error(format!("{what} (- expected, + found):\n{}", hunks.join("  ...\n").trim_end())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_spelling_is_passed_over() {
        let line = |text: &str| record_line(text.as_bytes());
        assert_eq!(line(r#"{"b": [1.0], "a": "\u0061"}"#), line(r#"{"a":"a","b":[1]}"#));
        for (one, other) in [
            ("9007199254740993", "9007199254740992"),
            ("9007199254740993", "9007199254740993.0"),
            ("1", "\"1\""),
            ("word", "\"word\""),
            ("{\"a\":null}", "{}"),
            ("1e300", "1e301"),
        ] {
            assert_ne!(line(one), line(other));
        }
    }
}
