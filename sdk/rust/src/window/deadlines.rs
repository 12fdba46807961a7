//! Which timer is for which open window.
//!
//! A timer's time tells that, unless a calendar's rules have changed since it was set, as a time
//! zone's do. So windows that follow a calendar note the time of their timers.

use crate::{Clock, Context, MapState, Result};

/// By a window's end in ticks. Without a calendar, nothing is noted.
pub(super) struct Deadlines(pub(super) Option<MapState<i64, i64>>);

impl Deadlines {
    /// Sets the timer that fires a window.
    pub(super) fn set(&self, cx: &Context, end: i64, time: i64) -> Result<()> {
        cx.set_timer(Clock::Event, time)?;
        self.0.as_ref().map_or(Ok(()), |noted| noted.insert(cx, &end, time))
    }

    /// The time that was noted for a window that has yet to fire.
    pub(super) fn noted(&self, cx: &Context, end: i64) -> Result<Option<i64>> {
        self.0.as_ref().map_or(Ok(None), |noted| noted.get(cx, &end))
    }

    pub(super) fn forget(&self, cx: &Context, end: i64) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |noted| noted.remove(cx, &end))
    }
}
