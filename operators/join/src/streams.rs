//! Interval joins and window joins.
//!
//! A pair is written as soon as its second record arrives. Each record is then stored until the
//! watermark shows that no further partner can come. A key has a timer for the earliest such moment.

use rillgate_sdk::{Clock, Context, Result, Setup};

use crate::JoinOperator;
use crate::inputs::Arrival;
use crate::reach::Reach;
use crate::results::{Results, Stamp};
use crate::side::{Side, Sides};
use crate::timeline::{BYTES_PER_TIMER, Entry, Timeline};

pub(crate) struct StreamJoin {
    reach: Reach,
    waiting: Sides<Timeline>,
}

impl StreamJoin {
    pub(crate) fn new(setup: &mut Setup<JoinOperator>, reach: Reach) -> Self {
        Self { reach, waiting: Sides::from_fn(|side| Timeline::new(setup, side.name(), reach)) }
    }

    pub(crate) fn add(&self, cx: &Context, arrival: Arrival, results: &Results) -> Result<()> {
        let Arrival { side, key, record } = arrival;
        let mut positions = self.reach.positions(cx.time()?)?.peekable();
        if positions.peek().is_none() {
            cx.count("between_windows", 1);
            return Ok(());
        }
        let mut open = positions.filter(|&position| position > cx.watermark()).peekable();
        if open.peek().is_none() {
            return results.late(cx, side);
        }
        for position in open {
            results.check_bounds(self.reach.window(position))?;
            let entry = Entry { position, matched: false, record: record.clone() };
            match key {
                Some(_) => self.pair_and_store(cx, side, entry, results)?,
                None => self.retire(cx, side, &entry, results)?,
            }
        }
        Ok(())
    }

    /// Removes the earliest records whose deadline has passed, and sets a timer for the next.
    pub(crate) fn expire(&self, cx: &Context, results: &Results) -> Result<()> {
        for side in Side::BOTH {
            let mut bytes = 0;
            while let Some(first) = self.waiting[side].first(cx)? {
                let deadline = self.deadline(side, first);
                if deadline > cx.watermark() || bytes >= BYTES_PER_TIMER {
                    cx.set_timer(Clock::Event, deadline)?;
                    break;
                }
                let entry = self.waiting[side].pop(cx)?;
                bytes += entry.weight();
                self.retire(cx, side, &entry, results)?;
            }
        }
        Ok(())
    }

    fn pair_and_store(
        &self,
        cx: &Context,
        side: Side,
        mut entry: Entry,
        results: &Results,
    ) -> Result<()> {
        let Entry { position, .. } = entry;
        let window = self.reach.window(position);
        let partners = self.reach.partners(side, position);
        self.waiting[side.other()].match_all(cx, &partners, &mut |partner| {
            entry.matched = true;
            let stamp = Stamp { time: Some(position.max(partner.position)), window };
            results.pair(cx, stamp, side, &entry.record, &partner.record)
        })?;

        let deadline = self.deadline(side, position);
        if deadline <= cx.watermark() {
            return self.retire(cx, side, &entry, results);
        }
        if self.waiting[side].first(cx)?.is_none_or(|first| position < first) {
            cx.set_timer(Clock::Event, deadline)?;
        }
        self.waiting[side].insert(cx, entry)
    }

    /// Deals with a record that will find no further partner.
    fn retire(&self, cx: &Context, side: Side, entry: &Entry, results: &Results) -> Result<()> {
        if entry.matched {
            return Ok(());
        }
        // At any time before its deadline, the result would be late for the next node.
        let time = entry.position.max(self.deadline(side, entry.position));
        let stamp = Stamp { time: Some(time), window: self.reach.window(entry.position) };
        results.unmatched(cx, stamp, side, &entry.record)
    }

    fn deadline(&self, side: Side, position: i64) -> i64 {
        *self.reach.partners(side, position).end()
    }
}
