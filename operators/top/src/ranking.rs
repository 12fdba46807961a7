//! The best records of a pane, as an aggregate of the SDK with a compact stored form.

use std::cmp::Ordering;

use rillgate_operator_common::aggregates::Score;
use rillgate_sdk::binary::{Reader, put_bytes, put_i64};
use rillgate_sdk::window::Aggregate;
use rillgate_sdk::{Codec, Context, Result};
use serde::Deserialize;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Order {
    #[default]
    Descending,
    Ascending,
}

pub(crate) struct Entry {
    score: Score,
    time: i64,
    pub(crate) record: Box<[u8]>,
}

/// Its accumulator has at most `n` entries, with the best first.
#[derive(Clone)]
pub(crate) struct Ranking {
    pub(crate) n: usize,
    pub(crate) by: String,
    pub(crate) order: Order,
}

/// All that decides a record's place. Arrival does not, so neither do batches or subtasks.
type Standing<'a> = (&'a Score, i64, &'a [u8]);

impl Entry {
    fn standing(&self) -> Standing<'_> {
        (&self.score, self.time, &self.record)
    }
}

impl Ranking {
    /// The better is the less.
    fn compare(&self, a: Standing, b: Standing) -> Ordering {
        let ((a_score, a_time, a_record), (b_score, b_time, b_record)) = (a, b);
        let by_score = match self.order {
            Order::Descending => b_score.compare(a_score),
            Order::Ascending => a_score.compare(b_score),
        };
        by_score.then_with(|| (a_time, a_record).cmp(&(b_time, b_record)))
    }
}

impl Aggregate for Ranking {
    type Input = Score;
    type Accumulator = Vec<Entry>;
    type Output = Vec<Entry>;

    fn create(&self) -> Vec<Entry> {
        Vec::new()
    }

    fn add(&self, cx: &Context, best: &mut Vec<Entry>, score: Score) -> Result<()> {
        let (time, record) = (cx.time()?, cx.record()?);
        let is_ahead =
            |entry: &Entry| self.compare(entry.standing(), (&score, time, record)).is_le();
        let place = best.partition_point(is_ahead);
        if place < self.n {
            best.truncate(self.n - 1);
            best.insert(place, Entry { score, time, record: record.into() });
        }
        Ok(())
    }

    fn merge(&self, best: &mut Vec<Entry>, other: Vec<Entry>) {
        best.extend(other);
        best.sort_by(|a, b| self.compare(a.standing(), b.standing()));
        best.truncate(self.n);
    }

    fn result(&self, best: Vec<Entry>) -> Vec<Entry> {
        best
    }
}

impl Codec<Vec<Entry>> for Ranking {
    fn encoding(&self) -> String {
        let which = if self.order == Order::Descending { "greatest" } else { "least" };
        format!("top 1; the {} {which} by {}", self.n, self.by)
    }

    fn encode(&self, best: &Vec<Entry>, out: &mut Vec<u8>) -> Result<()> {
        for entry in best {
            entry.score.encode(out);
            put_i64(out, entry.time);
            put_bytes(out, &entry.record);
        }
        Ok(())
    }

    fn decode(&self, bytes: &[u8]) -> Result<Vec<Entry>> {
        let (mut reader, mut best) = (Reader::new(bytes), Vec::new());
        while reader.remaining() > 0 {
            let (score, time) = (Score::decode(&mut reader)?, reader.i64()?);
            best.push(Entry { score, time, record: reader.bytes()?.into() });
        }
        Ok(best)
    }
}
