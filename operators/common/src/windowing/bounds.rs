//! How `window_start` and `window_end` are written.

use std::io::Write;
use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rillgate_sdk::window::{Shape, Window};
use rillgate_sdk::{Error, Result};
use serde::Deserialize;

use crate::layout::{Layout, Member};

/// 0000-01-01T00:00:00Z, the earliest time that RFC 3339 can express.
const YEAR_ZERO: i64 = -62_167_219_200_000;

/// The `bounds` setting.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BoundsFormat {
    #[default]
    Rfc3339,
    Millis,
}

/// The two members of each result that say which window it is of.
pub struct Bounds {
    start: Member,
    end: Member,
    format: BoundsFormat,
    zone: Option<TimeZone>,
    /// How far from a record's time the bounds of its windows may be.
    reach: i64,
}

impl Bounds {
    pub(super) fn new(
        format: BoundsFormat,
        zone: Option<TimeZone>,
        shape: &Shape,
        layout: &mut Layout,
    ) -> Result<Self> {
        let (start, end) = (layout.add("window_start")?, layout.add("window_end")?);
        Ok(Self { start, end, format, zone, reach: shape.reach() })
    }

    /// Refuses a record whose windows could not be written, while it can still be named.
    #[inline]
    pub fn check(&self, time: i64) -> Result<()> {
        self.format.check(time, time.saturating_sub(self.reach)..time.saturating_add(self.reach))
    }

    /// Appends both members.
    pub fn write(&self, window: Window, out: &mut Vec<u8>) -> Result<()> {
        for (member, time) in [(&self.start, window.start), (&self.end, window.end)] {
            member.write(out);
            self.format.write(time, self.zone.as_ref(), out)?;
        }
        Ok(())
    }
}

impl BoundsFormat {
    /// Refuses an event `time` unless all of `bounds` can be written.
    #[inline]
    pub fn check(self, time: i64, bounds: Range<i64>) -> Result<()> {
        let fits = || bounds.start >= YEAR_ZERO && bounds.end <= Timestamp::MAX.as_millisecond();
        if matches!(self, Self::Millis) || fits() {
            return Ok(());
        }
        Err(Error::new(format!(
            "the window of the event time {time} ms lies outside the years 0 to 9999; check the \
             unit in the source's `time.format`, or set bounds = \"millis\""
        )))
    }

    /// Appends one bound as JSON.
    #[inline]
    pub fn write(self, time: i64, zone: Option<&TimeZone>, out: &mut Vec<u8>) -> Result<()> {
        if matches!(self, Self::Rfc3339) {
            return write_text(time, zone, out);
        }
        out.extend_from_slice(itoa::Buffer::new().format(time).as_bytes());
        Ok(())
    }
}

fn write_text(time: i64, zone: Option<&TimeZone>, out: &mut Vec<u8>) -> Result<()> {
    let digits = if time % 1000 == 0 { 0 } else { 3 };
    let time = Timestamp::from_millisecond(time)?;
    let offset = zone.map(|zone| zone.to_offset(time));
    // RFC 3339 cannot express the seconds that some offsets had long ago.
    match offset.filter(|offset| offset.seconds() % 60 == 0) {
        Some(offset) => write!(out, "\"{:.digits$}\"", time.display_with_offset(offset))?,
        None => write!(out, "\"{time:.digits$}\"")?,
    }
    Ok(())
}
