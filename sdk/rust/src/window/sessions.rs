//! Session windows.
//!
//! A session sets a timer when it begins, and leaves it there as it grows. A timer that finds its
//! session grown sets another at the new end.

use super::node::{Extent, Pane};
use super::store::Store;
use super::{Aggregate, Placement, Window};
use crate::{Clock, Context, Result};

#[derive(Clone, Copy, Debug)]
pub(super) struct Sessions {
    pub(super) gap: i64,
}

impl Sessions {
    pub(super) fn add<A: Aggregate>(
        self,
        store: &mut Store<A>,
        cx: &Context,
        time: i64,
        input: A::Input,
    ) -> Result<Placement> {
        let root = store.root(cx)?;
        let own_end = time + self.gap;
        let reaches_record = |session: &Extent| session.last + self.gap >= time;

        let Some(session) = store.floor(cx, root, own_end)?.filter(reaches_record) else {
            if own_end <= cx.watermark() {
                return Ok(Placement::Late);
            }
            let pane = Pane::new(time, store.accumulator_of(cx, input)?);
            store.insert(cx, root, pane)?;
            cx.set_timer(Clock::Event, own_end)?;
            return Ok(Placement::Added);
        };

        if let Some(place) = store.find(cx, root, session.start)? {
            store.add(cx, place, input)?;
            store.pane(place).extent.last = session.last.max(time);
        }
        if session.last + self.gap <= cx.watermark() {
            // It is still here because its timer failed and was skipped.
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
        Ok(Placement::Added)
    }

    pub(super) fn fire<A: Aggregate>(
        self,
        store: &mut Store<A>,
        cx: &Context,
        time: i64,
    ) -> Result<Option<(Window, A::Accumulator)>> {
        let root = store.root(cx)?;
        // Every timer is one gap after some record of its session.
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
        store.remove_before(cx, root, start + 1)?;
        Ok(merged.map(|accumulator| (Window { start, end: time }, accumulator)))
    }
}
