//! Event time, in milliseconds since the Unix epoch.
//!
//! A watermark `w` says that no record with a time at or before `w` is expected any more.

mod parse;
mod stamp;

pub use parse::{TimeFormat, TimeParser};
pub use stamp::{Stamped, Stamper};

/// The time of a record that has none, and the watermark before the first.
pub const NO_TIME: i64 = i64::MIN;

/// The watermark at the end of input.
pub const END_OF_TIME: i64 = i64::MAX;

/// A time as RFC 3339, or as a number if it is no date.
pub fn format_time(time: i64) -> String {
    jiff::Timestamp::from_millisecond(time).map_or_else(|_| time.to_string(), |t| t.to_string())
}
