//! Durations in settings.

use std::time::Duration;

use rillgate_sdk::{Error, Result};
use serde_json::Value;

const MAX_YEARS: u32 = 1000;
const YEAR: Duration = Duration::from_secs(31_557_600);

/// Reads the value of a setting as whole milliseconds, up to 1,000 years.
pub fn duration(setting: &str, value: &Value) -> Result<Duration> {
    let why = match value.as_str().and_then(|text| humantime::parse_duration(text).ok()) {
        None => "which is not a duration; write a number and a unit in quotes, such as \"500ms\", \
                 \"10s\", \"5m\", \"1h\" or \"1d\""
            .to_owned(),
        Some(duration) if !duration.subsec_nanos().is_multiple_of(1_000_000) => {
            "but must be whole milliseconds".to_owned()
        }
        Some(duration) if duration > YEAR * MAX_YEARS => {
            format!("but must be at most {MAX_YEARS} years")
        }
        Some(duration) => return Ok(duration),
    };
    Err(Error::new(format!("`{setting}` is {value}, {why}")).at_setting([setting]))
}

/// Like [`duration`], and refuses zero.
pub fn positive_duration(setting: &str, value: &Value) -> Result<Duration> {
    let refuse = || Error::new(format!("`{setting}` must be above zero")).at_setting([setting]);
    Some(duration(setting, value)?).filter(|duration| !duration.is_zero()).ok_or_else(refuse)
}
