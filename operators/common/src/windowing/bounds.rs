//! How `window_start` and `window_end` are written.

use std::io::Write;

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
        let writable = || YEAR_ZERO + self.reach..=Timestamp::MAX.as_millisecond() - self.reach;
        if matches!(self.format, BoundsFormat::Millis) || writable().contains(&time) {
            return Ok(());
        }
        Err(Error::new(format!(
            "the window of the event time {time} ms lies outside the years 0 to 9999; check the \
             unit in the source's `time.format`, or set bounds = \"millis\""
        )))
    }

    /// Appends both members.
    pub fn write(&self, window: Window, out: &mut Vec<u8>) -> Result<()> {
        for (member, time) in [(&self.start, window.start), (&self.end, window.end)] {
            member.write(out);
            match self.format {
                BoundsFormat::Millis => {
                    out.extend_from_slice(itoa::Buffer::new().format(time).as_bytes());
                }
                BoundsFormat::Rfc3339 => self.write_text(time, out)?,
            }
        }
        Ok(())
    }

    fn write_text(&self, time: i64, out: &mut Vec<u8>) -> Result<()> {
        let digits = if time % 1000 == 0 { 0 } else { 3 };
        let time = Timestamp::from_millisecond(time)?;
        let offset = self.zone.as_ref().map(|zone| zone.to_offset(time));
        // RFC 3339 cannot express the seconds that some offsets had long ago.
        match offset.filter(|offset| offset.seconds() % 60 == 0) {
            Some(offset) => write!(out, "\"{:.digits$}\"", time.display_with_offset(offset))?,
            None => write!(out, "\"{time:.digits$}\"")?,
        }
        Ok(())
    }
}
