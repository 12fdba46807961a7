//! Joins each left record, as it arrives, with the row that the table holds for its key just then.

use rillgate_sdk::binary::{Reader, put_bytes, put_i64};
use rillgate_sdk::{BroadcastState, Codec, Context, Result, Setup, ValueState};

use crate::JoinOperator;
use crate::inputs::Arrival;
use crate::results::{Results, Stamp};
use crate::side::Side;

pub(crate) enum LatestJoin {
    Keyed(ValueState<Row>),
    Broadcast(BroadcastState<String, Row>),
}

impl LatestJoin {
    pub(crate) fn keyed(setup: &mut Setup<JoinOperator>) -> Self {
        Self::Keyed(setup.state_with_codec("table", RowCodec).value())
    }

    pub(crate) fn broadcast(setup: &mut Setup<JoinOperator>) -> Self {
        Self::Broadcast(setup.state_with_codec("table", RowCodec).broadcast())
    }

    pub(crate) fn add(&self, cx: &Context, arrival: Arrival, results: &Results) -> Result<()> {
        let Arrival { side, key, record } = arrival;
        let time = cx.time().ok();
        let look_up = |row: Option<&Row>| {
            let stamp = Stamp { time, window: None };
            results.looked_up(cx, stamp, &record, row.map(|row| row.record.as_slice()))
        };
        match (side, key) {
            (Side::Left, Some(key)) => self.read(cx, &key, look_up)?,
            (Side::Left, None) => look_up(None),
            (Side::Right, Some(key)) => {
                self.update(cx, &key, Row { time: time.unwrap_or(i64::MIN), record })
            }
            (Side::Right, None) => Ok(()),
        }
    }

    fn read<R>(&self, cx: &Context, key: &[u8], read: impl FnOnce(Option<&Row>) -> R) -> Result<R> {
        match self {
            Self::Keyed(row) => row.read(cx, read),
            Self::Broadcast(rows) => rows.read(cx, str::from_utf8(key)?, read),
        }
    }

    fn update(&self, cx: &Context, key: &[u8], new: Row) -> Result<()> {
        if self.read(cx, key, |old| old.is_some_and(|old| old.time > new.time))? {
            cx.count("outdated_rows", 1);
            return Ok(());
        }
        match self {
            Self::Keyed(row) => row.set(cx, new),
            Self::Broadcast(rows) => rows.insert(cx, str::from_utf8(key)?, new),
        }
    }
}

/// A row of a table.
pub(crate) struct Row {
    /// Its event time, or `i64::MIN` for none.
    pub(crate) time: i64,
    pub(crate) record: Vec<u8>,
}

pub(crate) struct RowCodec;

impl Codec<Row> for RowCodec {
    fn encoding(&self) -> String {
        "row 1".to_owned()
    }

    fn encode(&self, row: &Row, out: &mut Vec<u8>) -> Result<()> {
        put_i64(out, row.time);
        put_bytes(out, &row.record);
        Ok(())
    }

    fn decode(&self, bytes: &[u8]) -> Result<Row> {
        let mut reader = Reader::new(bytes);
        Ok(Row { time: reader.i64()?, record: reader.bytes()?.to_vec() })
    }
}
