//! Tumbling and sliding windows that have a calendar, allowed lateness or both.
//!
//! Panes and firing timers are as in `sliding`, which is the faster way for all others, but panes
//! are placed by ticks. A window that has fired keeps its panes until a second timer, one lateness
//! later. Timers have no labels, so each does both jobs for its time. No window fires twice, as no
//! timer is ever set for a time that has been dealt with.

use super::calendar::Scale;
use super::deadlines::Deadlines;
use super::node::{NodeId, Pane};
use super::sliding::Sliding;
use super::store::Store;
use super::{Aggregate, Placement, Report, Window};
use crate::{Clock, Context, Result};

/// A window is known here by its end, in ticks.
#[derive(Clone, Debug)]
pub(super) struct Grid {
    /// In ticks.
    pub(super) sliding: Sliding,
    pub(super) scale: Scale,
    /// In milliseconds.
    pub(super) lateness: i64,
}

impl Grid {
    pub(super) fn add<A: Aggregate>(
        &self,
        store: &mut Store<A>,
        deadlines: &Deadlines,
        cx: &Context,
        time: i64,
        input: A::Input,
        report: Report<A>,
    ) -> Result<Placement> {
        let Sliding { size, slide, cut } = self.sliding;
        let (tick, watermark) = (self.scale.tick_of(time), cx.watermark());
        let offset = tick.rem_euclid(slide);
        if offset >= size {
            return Ok(Placement::BetweenWindows);
        }
        let newest = tick - offset + size;
        let newest_due = self.due(newest);
        if newest_due + self.lateness <= watermark {
            return Ok(Placement::Late);
        }

        let start = tick - offset + if offset >= cut { cut } else { 0 };
        let root = store.root(cx)?;
        let place = store.find(cx, root, start)?;
        if let Some(place) = place {
            store.add(cx, place, input)?;
        } else {
            let pane = Pane::new(start, store.accumulator_of(cx, input)?);
            store.insert(cx, root, pane)?;
        }
        if newest_due <= watermark {
            cx.set_timer(Clock::Event, newest_due + self.lateness)?;
        } else if place.is_none() || time <= watermark {
            let first_open = self.first_due_from(time.max(watermark + 1));
            deadlines.set(cx, first_open, self.due(first_open))?;
        }

        if time <= watermark {
            let mut end = self.first_due_from(time.max(watermark - self.lateness + 1));
            while end <= newest && self.due(end) <= watermark {
                self.report(store, cx, root, end, report)?;
                end += slide;
            }
        }
        Ok(Placement::Added)
    }

    pub(super) fn fire<A: Aggregate>(
        &self,
        store: &mut Store<A>,
        deadlines: &Deadlines,
        cx: &Context,
        time: i64,
        report: Report<A>,
    ) -> Result<()> {
        let Sliding { size, slide, .. } = self.sliding;
        let root = store.root(cx)?;
        let mut end = self.first_due_from(time);
        // New rules of the calendar may have moved the window's end to before its timer.
        if deadlines.noted(cx, end - slide)? == Some(time) {
            end -= slide;
        }
        // Two windows end together where the calendar skips a day.
        while self.due(end) <= time {
            deadlines.forget(cx, end)?;
            if self.report(store, cx, root, end, report)? && self.lateness > 0 {
                cx.set_timer(Clock::Event, time + self.lateness)?;
            }
            end += slide;
        }
        if store.floor(cx, root, end - 1)?.is_some_and(|pane| pane.start >= end - size) {
            deadlines.set(cx, end, self.due(end))?;
        }
        let first_kept = self.first_due_from(time - self.lateness + 1);
        store.remove_before(cx, root, first_kept - size).map(drop)
    }

    /// The watermark at which a window fires.
    fn due(&self, end: i64) -> i64 {
        self.scale.start_of(end) - 1
    }

    /// The first window that is due at `time` or later.
    fn first_due_from(&self, time: i64) -> i64 {
        let next = self.scale.tick_of(time) + 1;
        next + (self.sliding.cut - next).rem_euclid(self.sliding.slide)
    }

    /// Reports a window if it has records, and tells whether it has.
    fn report<A: Aggregate>(
        &self,
        store: &mut Store<A>,
        cx: &Context,
        root: NodeId,
        end: i64,
        report: Report<A>,
    ) -> Result<bool> {
        let start = end - self.sliding.size;
        let Some(merged) = store.fold(cx, root, start..end)? else { return Ok(false) };
        let window = Window { start: self.scale.start_of(start), end: self.scale.start_of(end) };
        report(window, store.aggregate.result(merged)).map(|()| true)
    }
}
