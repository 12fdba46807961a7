//! Durations in settings.

use std::time::Duration;

use rillgate_sdk::{Error, Result};
use serde_json::Value;

const MAX_YEARS: u32 = 1000;
const YEAR: Duration = Duration::from_secs(31_557_600);

/// Reads the value of a setting as whole milliseconds, up to 1,000 years.
pub(crate) fn duration(setting: &str, value: &Value) -> Result<Duration> {
    read(setting, value, value.as_str()).map_err(|error| error.at_setting([setting]))
}

/// Like [`duration`], and allows a sign. The result is in milliseconds, and the caller says where
/// an error is.
pub fn signed_millis(setting: &str, value: &Value) -> Result<i64> {
    let text = value.as_str().map(str::trim);
    let unsigned = text.map(|text| text.strip_prefix(['-', '+']).unwrap_or(text));
    let millis = read(setting, value, unsigned)?.as_millis() as i64;
    Ok(if text.is_some_and(|text| text.starts_with('-')) { -millis } else { millis })
}

/// Like [`duration`], and refuses zero.
pub fn positive_duration(setting: &str, value: &Value) -> Result<Duration> {
    let refuse = || Error::new(format!("`{setting}` must be above zero")).at_setting([setting]);
    Some(duration(setting, value)?).filter(|duration| !duration.is_zero()).ok_or_else(refuse)
}

/// Reads the `text` of a setting's `value`.
fn read(setting: &str, value: &Value, text: Option<&str>) -> Result<Duration> {
    let why = match text.and_then(parse) {
        None => "which is not a duration; write a number and a unit in quotes, such as \"500ms\", \
                 \"10s\", \"5m\", \"1h\" or \"1d\""
            .to_owned(),
        Some(_) if text.is_some_and(|text| text.contains('M')) => {
            "which is not a duration, as `M` may mean months; write `m` for minutes or `d` for days"
                .to_owned()
        }
        Some(_) if text.is_some_and(|text| text.contains("month")) => {
            "which is not a duration, as months differ in length; write it in days".to_owned()
        }
        Some(duration) if duration > YEAR * MAX_YEARS => {
            format!("but must be at most {MAX_YEARS} years")
        }
        Some(duration) if !duration.subsec_nanos().is_multiple_of(1_000_000) => {
            "but must be whole milliseconds".to_owned()
        }
        Some(duration) => return Ok(duration),
    };
    Err(Error::new(format!("`{setting}` is {value}, {why}")))
}

/// Adds the terms up itself, as the host does: `humantime` panics on a sum that just overflows.
fn parse(text: &str) -> Option<Duration> {
    let same_term = |a: &u8, b: &u8| !b.is_ascii_digit() || matches!(a, b'0'..=b'9' | b'.');
    let terms = text.trim().as_bytes().chunk_by(same_term);
    let lengths = terms.map(|term| humantime::parse_duration(str::from_utf8(term).ok()?).ok());
    lengths.reduce(|sum, term| Some(sum?.saturating_add(term?)))?
}
