//! Which windows there are.

use std::fmt::{self, Display};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use super::Window;
use super::calendar::{Calendar, DAY, Scale};
use super::grid::Grid;
use super::sessions::Sessions;
use super::sliding::Sliding;
use crate::{Error, Result};

/// A record yields a result in each of its windows, so a greater overlap is surely a mistake.
const MAX_OVERLAP: i64 = 100_000;
const MAX_YEARS: u32 = 1000;
const YEAR: Duration = Duration::from_secs(31_557_600);
/// Leaves room to add a few of the longest durations.
const ROOMY_TIMES: Range<i64> = i64::MIN / 2..i64::MAX / 2;

/// Tumbling, sliding or session windows. The first two are aligned to the Unix epoch.
///
/// Every duration is a whole number of milliseconds, from one up to 1,000 years.
#[derive(Clone, Debug)]
pub struct Shape(pub(super) Kind);

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Sliding(Sliding),
    Grid(Grid),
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
        Ok(Self(Kind::Sessions(Sessions { gap: Self::millis(gap)?, lateness: 0 })))
    }

    /// Makes each 24 hours of the size and the slide one day of this calendar, however long that
    /// is. Use [`Windows::fire_with`](super::Windows::fire_with).
    pub fn in_days_of(self, calendar: impl Calendar) -> Result<Self> {
        let (Sliding { size, slide, .. }, lateness) = match self.0 {
            Kind::Sliding(sliding) => (sliding, 0),
            Kind::Grid(Grid { sliding, scale: Scale::Millis, lateness }) => (sliding, lateness),
            Kind::Grid(_) => return Err(Error::new("the windows already have a calendar")),
            Kind::Sessions(_) => return Err(Error::new("sessions do not follow a calendar")),
        };
        if size % DAY != 0 || slide % DAY != 0 {
            return Err(Error::new("a calendar needs a size and a slide of whole days"));
        }
        let sliding = Sliding::new(size / DAY, slide / DAY);
        Ok(Self(Kind::Grid(Grid { sliding, scale: Scale::Days(Rc::new(calendar)), lateness })))
    }

    /// Keeps each window this long after it fires, so that late records update its result. Use
    /// [`Windows::add_with`](super::Windows::add_with).
    pub fn allow_lateness(self, lateness: Duration) -> Result<Self> {
        let lateness = if lateness.is_zero() { 0 } else { Self::millis(lateness)? };
        Ok(Self(match self.0 {
            Kind::Sliding(sliding) if lateness == 0 => Kind::Sliding(sliding),
            Kind::Sliding(sliding) => Kind::Grid(Grid { sliding, scale: Scale::Millis, lateness }),
            Kind::Grid(grid) => Kind::Grid(Grid { lateness, ..grid }),
            Kind::Sessions(sessions) => Kind::Sessions(Sessions { lateness, ..sessions }),
        }))
    }

    /// The event time of a window's result, which is also the watermark at which it fires.
    pub fn time_of(&self, window: Window) -> i64 {
        window.end - i64::from(!matches!(self.0, Kind::Sessions(_)))
    }

    /// A duration in milliseconds, if it can be a size, a slide or a gap.
    pub(crate) fn millis(duration: Duration) -> Result<i64> {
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
        match &self.0 {
            Kind::Sliding(sliding) | Kind::Grid(Grid { sliding, scale: Scale::Millis, .. }) => {
                sliding.size
            }
            // Each bound, and the record, may be two days from its place in UTC.
            Kind::Grid(grid) => (grid.sliding.size + 4) * DAY,
            Kind::Sessions(sessions) => sessions.gap,
        }
    }

    pub(super) fn has_calendar(&self) -> bool {
        matches!(self.0, Kind::Grid(Grid { scale: Scale::Days(_), .. }))
    }

    /// Refuses a time whose windows might not fit in an `i64`. Past this, adding cannot overflow.
    pub(super) fn check_time(&self, time: i64) -> Result<()> {
        let fits = match self.0 {
            Kind::Sliding(Sliding { size: reach, .. })
            | Kind::Sessions(Sessions { gap: reach, lateness: 0 }) => {
                time > i64::MIN + reach && time < i64::MAX - reach
            }
            _ => ROOMY_TIMES.contains(&time),
        };
        if fits {
            return Ok(());
        }
        Err(Error::new(format!(
            "the event time {time} is too near the end of 64-bit time for its window to fit; \
             check the source's `time`"
        )))
    }
}

/// Stored state must match this text.
impl Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Sliding(sliding) | Kind::Grid(Grid { sliding, scale: Scale::Millis, .. }) => {
                write!(formatter, "size {}ms, slide {}ms", sliding.size, sliding.slide)?;
            }
            Kind::Grid(Grid { sliding, scale: Scale::Days(calendar), .. }) => {
                write!(
                    formatter,
                    "size {}d, slide {}d in {calendar}",
                    sliding.size, sliding.slide
                )?;
            }
            Kind::Sessions(sessions) => write!(formatter, "gap {}ms", sessions.gap)?,
        }
        match self.0 {
            Kind::Grid(Grid { lateness: lateness @ 1.., .. })
            | Kind::Sessions(Sessions { lateness: lateness @ 1.., .. }) => {
                write!(formatter, ", lateness {lateness}ms")
            }
            _ => Ok(()),
        }
    }
}
