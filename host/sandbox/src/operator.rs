//! One subtask's operator, as the runtime sees it.

use std::any::Any;
use std::marker::PhantomData;

use rillgate_model::key::Keys;
use rillgate_model::state::{Clock, StateStore};
use rillgate_model::{Batch, Blobs, Description, Failure, Records, Rejects};

use crate::Interrupt;
use crate::runner::Runner;
use crate::transaction::{AnyStore, Effects};
use crate::work::{DueTimers, Migration, Rows};

/// Both clocks, as a call sees them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    /// No record with a time at or before this is expected any more.
    pub watermark: i64,
    /// The wall clock.
    pub now: i64,
}

/// A running operator with its state.
///
/// Each row or timer either takes full effect, once and in order, or takes none and goes to the
/// caller's [`Rejects`]. A [`Failure`] ends the job's attempt.
pub struct Operator<S> {
    runner: Runner,
    effects: Effects,
    /// Reused for the whole records of each call.
    values: Blobs,
    /// The store's type is erased in `effects`, so that one linked component serves any store.
    store: PhantomData<S>,
}

impl<S: StateStore> Operator<S> {
    pub(crate) fn new(runner: Runner, state: Option<S>) -> Self {
        let store = state.map(|store| Box::new(store) as Box<dyn AnyStore>);
        let effects = Effects::new(runner.description.clone(), runner.limits, store);
        Self { runner, effects, values: Blobs::default(), store: PhantomData }
    }

    /// What the operator says of itself.
    pub fn description(&self) -> &Description {
        &self.runner.description
    }

    /// Lets `interrupt` end its calls, with a [`Failure`].
    pub fn interrupt_by(&mut self, interrupt: Interrupt) {
        self.runner.interrupt = interrupt;
    }

    /// The store, which holds the writes of every call that has succeeded.
    pub fn state(&mut self) -> Option<&mut S> {
        let store: &mut dyn Any = self.effects.store.as_deref_mut()?;
        store.downcast_mut()
    }

    /// Handles the rows of `batch` from `from` on, and returns the row to go on from. That is
    /// `batch.len()`, unless the output that waits to be taken has passed the output limit.
    ///
    /// `input` is an index into the description. The call is keyed if the batch has keys.
    pub fn process(
        &mut self,
        input: usize,
        batch: &Batch,
        from: usize,
        at: Moment,
        rejects: &mut Rejects,
    ) -> Result<usize, Failure> {
        let Self { runner, effects, values, .. } = self;
        let description = &runner.description;
        let declared = description.inputs.get(input).ok_or_else(|| {
            Failure::permanent(format!("the operator has no input number {input}"))
        })?;
        let whole_records = declared.whole_records;
        let mut wirings = runner.setup.inputs.iter();
        let broadcast =
            wirings.any(|wiring| wiring.broadcast && description.input_for(wiring) == Some(input));
        effects.set_now(at.now);
        Rows { input, batch, whole_records, broadcast, at, values, effects, rejects }
            .run(runner, from)
    }

    /// Fires the timers from `from` on, and returns the one to go on from, as [`Self::process`]
    /// does. Timer `i` is `times[i]` of key `i`, and no key may occur twice.
    pub fn fire(
        &mut self,
        clock: Clock,
        keys: &Keys,
        times: &[i64],
        from: usize,
        at: Moment,
        rejects: &mut Rejects,
    ) -> Result<usize, Failure> {
        self.effects.set_now(at.now);
        let mut work = DueTimers { clock, keys, times, at, effects: &mut self.effects, rejects };
        self.runner.run(&mut work, from..times.len())
    }

    /// Takes what has been emitted, each part with the index of its output, in order per output.
    pub fn take_output(&mut self) -> Vec<(usize, Records)> {
        self.effects.outbox.take()
    }

    /// Takes what has been added to each named counter since the last time.
    pub fn take_counters(&mut self) -> Vec<(String, u64)> {
        self.effects.counters.take()
    }

    /// Turns stored values of `from_version` into today's, one for one. It needs no store.
    pub fn migrate(
        &mut self,
        state: usize,
        from_version: u32,
        values: &Blobs,
    ) -> Result<Blobs, Failure> {
        let description = self.runner.description.clone();
        let declared = description.states.get(state).ok_or_else(|| {
            Failure::permanent(format!("the operator has no state number {state}"))
        })?;
        let mut work = Migration {
            state,
            declared,
            from_version,
            value_limit: self.runner.limits.state_value,
            old: values,
            new: Blobs::default(),
        };
        self.runner.run(&mut work, 0..values.len())?;
        Ok(work.new)
    }
}
