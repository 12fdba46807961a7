//! The three kinds of [`Work`]: how a part of each is offered, and what its blame means.

use std::ops::Range;
use std::sync::Arc;

use rillgate_model::key::Keys;
use rillgate_model::state::{Clock, StateDescription};
use rillgate_model::time::NO_TIME;
use rillgate_model::{Batch, Blobs, Failure, Records, Reject, Rejects};

use crate::Moment;
use crate::fault::Fault;
use crate::guest::{BatchView, Guest, TimersView};
use crate::runner::{Runner, Work};
use crate::transaction::{Effects, Scope};

/// The records of one batch.
pub(crate) struct Rows<'a> {
    pub(crate) input: usize,
    pub(crate) batch: &'a Batch,
    pub(crate) whole_records: bool,
    pub(crate) broadcast: bool,
    pub(crate) at: Moment,
    pub(crate) values: &'a mut Blobs,
    pub(crate) effects: &'a mut Effects,
    pub(crate) rejects: &'a mut Rejects,
}

impl Rows<'_> {
    /// Handles the rows from `from` on, and returns the row to go on from.
    pub(crate) fn run(mut self, runner: &mut Runner, from: usize) -> Result<usize, Failure> {
        let reached = self.run_around_unreadable(runner, from);
        self.effects.outbox.end_batch(&self.batch.records);
        reached
    }

    fn run_around_unreadable(
        &mut self,
        runner: &mut Runner,
        from: usize,
    ) -> Result<usize, Failure> {
        let Batch { records, unreadable, .. } = self.batch;
        let mut next = from;
        for gap in &unreadable[unreadable.partition_point(|gap| gap.row < from)..] {
            next = runner.run(self, next..gap.row)?;
            if next > from && self.is_full() {
                return Ok(next);
            }
            self.blame(gap.row, gap.cause.clone())?;
            next = gap.row + 1;
        }
        runner.run(self, next..records.len())
    }
}

impl Work for Rows<'_> {
    fn attempt(&mut self, guest: &mut Guest, rows: Range<usize>) -> Result<(), Fault> {
        let Batch { records, keys, fields, .. } = self.batch;
        let keys = keys.as_ref().filter(|_| !self.broadcast);
        let (distinct, row_keys) = keys.map(|keys| keys.distinct(rows.clone())).unwrap_or_default();
        let distinct = Arc::new(distinct);
        self.values.clear();
        if self.whole_records {
            rows.clone().for_each(|row| self.values.push(records.value(row)));
        }
        let some_fields = (rows.len() < records.len()).then(|| fields.slice(rows.clone()));

        let view = BatchView {
            input: self.input as u32,
            keys: distinct.bytes().into(),
            row_keys: &row_keys,
            times: &records.times()[rows.clone()],
            values: (&*self.values).into(),
            fields: some_fields.as_ref().unwrap_or(fields).into(),
            watermark: self.at.watermark,
            now: self.at.now,
        };
        let keys = keys.map(|_| distinct.clone());
        let scope = Scope { keys, broadcast: self.broadcast, rows: Some(rows) };
        self.effects.transact(scope, records, |open| guest.process(view, open))
    }

    fn blame(&mut self, row: usize, cause: String) -> Result<(), Failure> {
        self.rejects.add(Reject::row(&self.batch.records, row, cause))
    }

    fn is_full(&self) -> bool {
        self.effects.is_full()
    }
}

/// Timers of one clock, each of another key.
pub(crate) struct DueTimers<'a> {
    pub(crate) clock: Clock,
    pub(crate) keys: &'a Keys,
    pub(crate) times: &'a [i64],
    pub(crate) at: Moment,
    pub(crate) effects: &'a mut Effects,
    pub(crate) rejects: &'a mut Rejects,
}

impl Work for DueTimers<'_> {
    fn attempt(&mut self, guest: &mut Guest, rows: Range<usize>) -> Result<(), Fault> {
        let mut keys = Keys::with_capacity(rows.len());
        rows.clone().for_each(|row| keys.push(self.keys.get(row)));
        let keys = Arc::new(keys);
        let view = TimersView {
            clock: self.clock.into(),
            keys: keys.bytes().into(),
            times: &self.times[rows],
            watermark: self.at.watermark,
            now: self.at.now,
        };
        let scope = Scope { keys: Some(keys.clone()), broadcast: false, rows: None };
        self.effects.transact(scope, &Records::default(), |open| guest.fire(view, open))
    }

    fn blame(&mut self, row: usize, cause: String) -> Result<(), Failure> {
        let (key, due) = (String::from_utf8_lossy(self.keys.get(row).bytes), self.times[row]);
        let (clock, time) = match self.clock {
            Clock::Event => ("event", due),
            Clock::Processing => ("processing", NO_TIME),
        };
        let value = format!(r#"{{"key":{key},"clock":"{clock}","time":{due}}}"#).into_bytes();
        self.rejects.add(Reject { cause, position: None, value, time })
    }

    fn is_full(&self) -> bool {
        self.effects.is_full()
    }
}

/// Stored values of one state. None may be left out, so blame is a failure.
pub(crate) struct Migration<'a> {
    pub(crate) state: usize,
    pub(crate) declared: &'a StateDescription,
    pub(crate) from_version: u32,
    pub(crate) value_limit: usize,
    pub(crate) old: &'a Blobs,
    pub(crate) new: Blobs,
}

impl Migration<'_> {
    fn failure(&self, cause: &str) -> Failure {
        let StateDescription { name, version, .. } = self.declared;
        // The values were only to be read, and the caller says whose they are.
        if self.from_version == *version {
            return Failure::permanent(cause);
        }
        Failure::permanent(format!(
            "cannot migrate state `{name}` from version {} to {version}: {cause}",
            self.from_version
        ))
    }
}

impl Work for Migration<'_> {
    fn attempt(&mut self, guest: &mut Guest, rows: Range<usize>) -> Result<(), Fault> {
        let old: Blobs = rows.map(|row| self.old.get(row)).collect();
        let new = guest.migrate(self.state as u32, self.from_version, &old)?;
        if new.len() != old.len() {
            return Err(Fault::misuse(format!("returned {} values for {}", new.len(), old.len())));
        }
        if let Some(large) = new.iter().find(|value| value.len() > self.value_limit) {
            return Err(Fault::value_too_large(&self.declared.name, large.len(), self.value_limit));
        }
        if u32::try_from(self.new.data().len() + new.data().len()).is_err() {
            return Err(self.failure("one batch of its values grew past 4 GiB").into());
        }
        new.iter().for_each(|value| self.new.push(value));
        Ok(())
    }

    fn blame(&mut self, row: usize, cause: String) -> Result<(), Failure> {
        let value = self.old.get(row);
        let start = value[..value.len().min(200)].escape_ascii();
        Err(self.failure(&format!("{cause}\nvalue: {start}")))
    }

    fn is_full(&self) -> bool {
        false
    }
}
