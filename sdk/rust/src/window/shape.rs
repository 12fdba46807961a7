//! Which windows there are.

use std::fmt::{self, Display};
use std::time::Duration;

use super::sessions::Sessions;
use super::sliding::Sliding;
use crate::{Error, Result};

/// A record yields a result in each of its windows, so a greater overlap is surely a mistake.
const MAX_OVERLAP: i64 = 100_000;
const MAX_YEARS: u32 = 1000;
const YEAR: Duration = Duration::from_secs(31_557_600);

/// Tumbling, sliding or session windows. The first two are aligned to the Unix epoch.
///
/// Every duration is a whole number of milliseconds, from one up to 1,000 years.
#[derive(Clone, Copy, Debug)]
pub struct Shape(pub(super) Kind);

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Sliding(Sliding),
    Sessions(Sessions),
}

impl Shape {
    /// Windows of this size, each beginning where the one before ends.
    pub fn tumbling(size: Duration) -> Result<Self> {
        Self::sliding(size, size)
    }

    /// A window of this size every `slide`. At most 100,000 may overlap.
    pub fn sliding(size: Duration, slide: Duration) -> Result<Self> {
        let (size, slide) = (Self::millis(size)?, Self::millis(slide)?);
        let overlap = (size + slide - 1) / slide;
        if overlap > MAX_OVERLAP {
            return Err(Error::new(format!(
                "each record would be in {overlap} windows, and the limit is {MAX_OVERLAP}; \
                 use a longer slide or a smaller size"
            )));
        }
        Ok(Self(Kind::Sliding(Sliding::new(size, slide))))
    }

    /// Runs of records that are at most `gap` apart.
    pub fn sessions(gap: Duration) -> Result<Self> {
        Ok(Self(Kind::Sessions(Sessions { gap: Self::millis(gap)? })))
    }

    /// A duration in milliseconds, if it can be a size, a slide or a gap.
    pub fn millis(duration: Duration) -> Result<i64> {
        if duration.is_zero() || !duration.subsec_nanos().is_multiple_of(1_000_000) {
            return Err(Error::new(format!(
                "a window's durations are whole milliseconds above zero, but one is {duration:?}"
            )));
        }
        if duration > YEAR * MAX_YEARS {
            return Err(Error::new(format!("a window's durations are at most {MAX_YEARS} years")));
        }
        Ok(duration.as_millis() as i64)
    }

    /// No window of a record reaches further from its time than this many milliseconds.
    pub fn reach(&self) -> i64 {
        match self.0 {
            Kind::Sliding(sliding) => sliding.size,
            Kind::Sessions(sessions) => sessions.gap,
        }
    }

    /// Refuses a time whose windows might not fit in an `i64`. Past this, adding cannot overflow.
    pub(super) fn check_time(&self, time: i64) -> Result<()> {
        if time > i64::MIN + self.reach() && time < i64::MAX - self.reach() {
            return Ok(());
        }
        Err(Error::new(format!(
            "the event time {time} is too near the end of 64-bit time for its window to fit; \
             check the source's `time`"
        )))
    }
}

impl Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Kind::Sliding(Sliding { size, slide, .. }) => {
                write!(formatter, "size {size}ms, slide {slide}ms")
            }
            Kind::Sessions(Sessions { gap }) => write!(formatter, "gap {gap}ms"),
        }
    }
}
