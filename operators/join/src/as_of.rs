//! Joins each left record with the row that the table held at the record's event time.
//!
//! Both sides wait for the watermark, and are then played in order of time.

use rillgate_sdk::{Clock, Context, Result, Setup, ValueState};

use crate::JoinOperator;
use crate::inputs::Arrival;
use crate::latest::{Row, RowCodec};
use crate::results::{Results, Stamp};
use crate::side::{Side, Sides};
use crate::timeline::{BYTES_PER_TIMER, Entry, Timeline};

pub(crate) struct AsOfJoin {
    waiting: Sides<Timeline>,
    /// The last row that was played.
    row: ValueState<Row>,
}

impl AsOfJoin {
    pub(crate) fn new(setup: &mut Setup<JoinOperator>) -> Self {
        Self {
            waiting: Sides::from_fn(|side| Timeline::new(setup, side.name(), "as-of")),
            row: setup.state_with_codec("table", RowCodec).value(),
        }
    }

    pub(crate) fn add(&self, cx: &Context, arrival: Arrival, results: &Results) -> Result<()> {
        let Arrival { side, key, record } = arrival;
        let time = cx.time()?;
        if time <= cx.watermark() {
            return results.late(cx, side);
        }
        match (side, key) {
            (Side::Left, None) => {
                results.unmatched(cx, Stamp { time: Some(time), window: None }, side, &record)
            }
            (Side::Right, None) => Ok(()),
            (_, Some(_)) => {
                if self.waiting[side].first(cx)?.is_none_or(|first| time < first) {
                    cx.set_timer(Clock::Event, time)?;
                }
                self.waiting[side].insert(cx, Entry { position: time, matched: false, record })
            }
        }
    }

    /// Plays the earliest records that the watermark has reached, and sets a timer for the next.
    pub(crate) fn catch_up(&self, cx: &Context, results: &Results) -> Result<()> {
        let mut bytes = 0;
        while let Some((side, time)) = self.next(cx)? {
            if time > cx.watermark() || bytes >= BYTES_PER_TIMER {
                return cx.set_timer(Clock::Event, time);
            }
            let entry = self.waiting[side].pop(cx)?;
            bytes += entry.weight();
            match side {
                Side::Right => self.row.set(cx, Row { time, record: entry.record })?,
                Side::Left => self.row.read(cx, |row| {
                    let row = row.map(|row| row.record.as_slice());
                    bytes += row.map_or(0, <[u8]>::len);
                    results.looked_up(
                        cx,
                        Stamp { time: Some(time), window: None },
                        &entry.record,
                        row,
                    )
                })??,
            }
        }
        Ok(())
    }

    /// The side and time of the earliest waiting record. A row goes before a record of its own time.
    fn next(&self, cx: &Context) -> Result<Option<(Side, i64)>> {
        let first = |side: Side| self.waiting[side].first(cx).map(|time| Some((side, time?)));
        let firsts = [first(Side::Right)?, first(Side::Left)?];
        Ok(firsts.into_iter().flatten().min_by_key(|&(_, time)| time))
    }
}
