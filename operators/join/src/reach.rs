//! Which records of two streams belong together, by their times.
//!
//! A record is stored at a *position*. In an interval join that is its time. In a window join it has
//! one position for each of its windows: the window's last millisecond.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use rillgate_sdk::window::Window;
use rillgate_sdk::{Error, Result};

use crate::side::Side;

/// Leaves room to add any two durations to a time.
const MAX_TIME: i64 = i64::MAX / 2;

/// All lengths are milliseconds.
#[derive(Clone, Copy)]
pub(crate) enum Reach {
    /// The right record is from `least` to `most` later than the left one.
    Interval {
        least: i64,
        most: i64,
    },
    Windows {
        size: i64,
        slide: i64,
    },
}

impl Reach {
    /// The positions of a record with this time, in rising order.
    pub(crate) fn positions(self, time: i64) -> Result<impl Iterator<Item = i64>> {
        if !(-MAX_TIME..=MAX_TIME).contains(&time) {
            return Err(Error::new(format!(
                "the event time {time} is too near the end of 64-bit time; check the source's `time`"
            )));
        }
        // A record's own time is the one window of a millisecond that holds it.
        let (size, slide) = match self {
            Self::Interval { .. } => (1, 1),
            Self::Windows { size, slide } => (size, slide),
        };
        let windows = (time - size).div_euclid(slide) + 1..=time.div_euclid(slide);
        Ok(windows.map(move |number| number * slide + size - 1))
    }

    /// The positions on the other side that match this one. Once the watermark reaches the last of
    /// them, no further match can arrive.
    pub(crate) fn partners(self, side: Side, position: i64) -> RangeInclusive<i64> {
        match (self, side) {
            (Self::Interval { least, most }, Side::Left) => position + least..=position + most,
            (Self::Interval { least, most }, Side::Right) => position - most..=position - least,
            (Self::Windows { .. }, _) => position..=position,
        }
    }

    pub(crate) fn window(self, position: i64) -> Option<Window> {
        match self {
            Self::Interval { .. } => None,
            Self::Windows { size, .. } => {
                Some(Window { start: position + 1 - size, end: position + 1 })
            }
        }
    }
}

impl Display for Reach {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interval { least, most } => write!(formatter, "between {least}ms and {most}ms"),
            Self::Windows { size, slide } => write!(formatter, "size {size}ms, slide {slide}ms"),
        }
    }
}
