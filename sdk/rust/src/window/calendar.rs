//! The units that windows are cut in: milliseconds, or the days of a calendar.

use std::fmt::{Debug, Display};
use std::rc::Rc;

pub(super) const DAY: i64 = 86_400_000;

/// When the days of some place begin. It displays as a name, which stored state must match. Its
/// rules may change under open windows, by less than a day.
pub trait Calendar: Debug + Display + 'static {
    /// The first millisecond of a day, where day 0 is 1970-01-01. It lies less than two days from
    /// midnight in UTC. A day that the place skipped begins together with the next.
    fn start_of(&self, day: i64) -> i64;
}

/// Cuts time into numbered *ticks*.
#[derive(Clone, Debug)]
pub(super) enum Scale {
    Millis,
    Days(Rc<dyn Calendar>),
}

impl Scale {
    pub(super) fn start_of(&self, tick: i64) -> i64 {
        match self {
            Self::Millis => tick,
            Self::Days(calendar) => calendar.start_of(tick),
        }
    }

    /// The last tick that starts at or before `time`.
    pub(super) fn tick_of(&self, time: i64) -> i64 {
        let Self::Days(calendar) = self else { return time };
        let mut day = time.div_euclid(DAY) + 2;
        while calendar.start_of(day) > time {
            day -= 1;
        }
        day
    }
}
