//! How `window_start` and `window_end` are written.

use std::io::Write;

use jiff::Timestamp;
use rillgate_sdk::{Error, Result};
use serde::Deserialize;

/// 0000-01-01T00:00:00Z, the earliest time that RFC 3339 can express.
const YEAR_ZERO: i64 = -62_167_219_200_000;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Bounds {
    #[default]
    Rfc3339,
    Millis,
}

impl Bounds {
    /// Refuses a record whose windows could not be written, while it can still be named.
    pub(crate) fn check(self, time: i64, reach: i64) -> Result<()> {
        let writable = || YEAR_ZERO + reach..=Timestamp::MAX.as_millisecond() - reach;
        if matches!(self, Self::Millis) || writable().contains(&time) {
            return Ok(());
        }
        Err(Error::new(format!(
            "the window of the event time {time} ms lies outside the years 0 to 9999; check the \
             unit in the source's `time.format`, or set bounds = \"millis\""
        )))
    }

    /// Appends a bound as JSON.
    pub(crate) fn write(self, time: i64, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Millis => out.extend_from_slice(itoa::Buffer::new().format(time).as_bytes()),
            Self::Rfc3339 => {
                let digits = if time % 1000 == 0 { 0 } else { 3 };
                write!(out, "\"{:.digits$}\"", Timestamp::from_millisecond(time)?)?;
            }
        }
        Ok(())
    }
}
