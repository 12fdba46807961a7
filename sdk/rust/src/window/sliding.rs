//! Tumbling and sliding windows.
//!
//! Each slide is one pane, or two if windows end inside it. A new pane sets the timer of its first
//! open window. A window that fires sets the timer of the next, unless a pane has done so.

use super::node::Pane;
use super::store::Store;
use super::{Aggregate, Placement, Window};
use crate::{Clock, Context, Result};

#[derive(Clone, Copy, Debug)]
pub(super) struct Sliding {
    pub(super) size: i64,
    pub(super) slide: i64,
    /// How far into a slide a window ends.
    pub(super) cut: i64,
}

impl Sliding {
    pub(super) fn new(size: i64, slide: i64) -> Self {
        Self { size, slide, cut: size % slide }
    }

    pub(super) fn add<A: Aggregate>(
        self,
        store: &mut Store<A>,
        cx: &Context,
        time: i64,
        input: A::Input,
    ) -> Result<Placement> {
        let offset = time.rem_euclid(self.slide);
        if offset >= self.size {
            return Ok(Placement::BetweenWindows);
        }
        let newest_start = time - offset;
        if newest_start + self.size - 1 <= cx.watermark() {
            return Ok(Placement::Late);
        }

        let start = if offset >= self.cut { newest_start + self.cut } else { newest_start };
        let root = store.root(cx)?;
        let place = store.find(cx, root, start)?;
        if let Some(place) = place {
            store.add(cx, place, input)?;
        } else {
            let pane = Pane::new(start, store.accumulator_of(cx, input)?);
            store.insert(cx, root, pane)?;
        }
        // Behind the watermark, the pane's own timer may have failed before it set the next.
        if place.is_none() || time <= cx.watermark() {
            let open_from = time.max(cx.watermark() + 1);
            let to_end = (self.cut - 1 - open_from.rem_euclid(self.slide)).rem_euclid(self.slide);
            cx.set_timer(Clock::Event, open_from + to_end)?;
        }
        Ok(Placement::Added)
    }

    pub(super) fn fire<A: Aggregate>(
        self,
        store: &mut Store<A>,
        cx: &Context,
        time: i64,
    ) -> Result<Option<(Window, A::Accumulator)>> {
        let end = time.saturating_add(1);
        let Some(start) = end.checked_sub(self.size).filter(|start| start % self.slide == 0) else {
            return Ok(None);
        };
        let root = store.root(cx)?;
        let merged = store.fold(cx, root, start..end)?;

        let earliest_left = store.remove_before(cx, root, start.saturating_add(self.slide))?;
        if earliest_left.is_some_and(|pane| pane < end) {
            let next_end = end.saturating_add(self.slide);
            let newest = store.floor(cx, root, next_end - 1)?;
            if newest.is_none_or(|pane| pane.start < end) {
                cx.set_timer(Clock::Event, next_end - 1)?;
            }
        }
        Ok(merged.map(|accumulator| (Window { start, end }, accumulator)))
    }
}
