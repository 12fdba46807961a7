//! Session windows.
//!
//! A session sets a timer when it begins, and leaves it there as it grows. A timer that finds its
//! session grown sets another at the new end. With allowed lateness, a session that has fired stays
//! until one more timer, and a record that joins it has it reported again.

use super::node::{Extent, Pane};
use super::store::Store;
use super::{Aggregate, Placement, Report, Window};
use crate::{Clock, Context, Result};

#[derive(Clone, Copy, Debug)]
pub(super) struct Sessions {
    pub(super) gap: i64,
    pub(super) lateness: i64,
}

impl Sessions {
    pub(super) fn add<A: Aggregate>(
        self,
        store: &mut Store<A>,
        cx: &Context,
        time: i64,
        input: A::Input,
        report: Report<A>,
    ) -> Result<Placement> {
        let root = store.root(cx)?;
        let own_end = time + self.gap;
        let reaches_record = |session: &Extent| session.last + self.gap >= time;

        let Some(session) = store.floor(cx, root, own_end)?.filter(reaches_record) else {
            if own_end + self.lateness <= cx.watermark() {
                return Ok(Placement::Late);
            }
            let pane = Pane::new(time, store.accumulator_of(cx, input)?);
            store.insert(cx, root, pane)?;
            if own_end <= cx.watermark() {
                self.update(store, cx, time, report)?;
            } else {
                cx.set_timer(Clock::Event, own_end)?;
            }
            return Ok(Placement::Added);
        };

        if let Some(place) = store.find(cx, root, session.start)? {
            store.add(cx, place, input)?;
            store.pane(place).extent.last = session.last.max(time);
        }
        let was_due = session.last + self.gap <= cx.watermark();
        let is_behind = was_due && self.lateness > 0 && own_end <= cx.watermark();
        if was_due && !is_behind {
            // It is still here for late records, or because its timer failed and was skipped.
            cx.set_timer(Clock::Event, own_end)?;
        }
        // Panes are ordered by their start, so a session that grows backwards is put in anew.
        if time < session.start
            && let Some(mut pane) = store.take(cx, root, session.start)?
        {
            pane.extent.start = time;
            if let Some(earlier) = store.floor(cx, root, time)?.filter(reaches_record)
                && let Some(earlier) = store.take(cx, root, earlier.start)?
            {
                pane = store.join(earlier, pane)?;
            }
            store.insert(cx, root, pane)?;
        }
        if is_behind {
            self.update(store, cx, time, report)?;
        }
        Ok(Placement::Added)
    }

    /// Reports the session of a record at `time`, whose end the watermark has passed.
    fn update<A: Aggregate>(
        self,
        store: &mut Store<A>,
        cx: &Context,
        time: i64,
        report: Report<A>,
    ) -> Result<()> {
        let root = store.root(cx)?;
        if let Some(Extent { start, last }) = store.floor(cx, root, time)?
            && let Some(merged) = store.fold(cx, root, start..start + 1)?
        {
            let end = last + self.gap;
            cx.set_timer(Clock::Event, end + self.lateness)?;
            report(Window { start, end }, store.aggregate.result(merged))?;
        }
        Ok(())
    }

    pub(super) fn fire<A: Aggregate>(
        self,
        store: &mut Store<A>,
        cx: &Context,
        time: i64,
    ) -> Result<Option<(Window, A::Accumulator)>> {
        let root = store.root(cx)?;
        if self.lateness > 0 {
            let expired = time - self.gap - self.lateness;
            if let Some(Extent { start, last }) = store.floor(cx, root, expired)? {
                store.remove_before(cx, root, start + i64::from(last <= expired))?;
            }
        }
        // Every timer that fires a session is one gap after one of its records.
        let member = time.saturating_sub(self.gap);
        let Some(Extent { start, last }) =
            store.floor(cx, root, member)?.filter(|session| session.last >= member)
        else {
            return Ok(None);
        };
        if last > member {
            cx.set_timer(Clock::Event, last + self.gap)?;
            return Ok(None);
        }
        let merged = store.fold(cx, root, start..start + 1)?;
        if self.lateness > 0 {
            cx.set_timer(Clock::Event, time + self.lateness)?;
        } else {
            store.remove_before(cx, root, start + 1)?;
        }
        Ok(merged.map(|accumulator| (Window { start, end: time }, accumulator)))
    }
}
