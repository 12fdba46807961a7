//! A call is a transaction: what it writes and emits is held back until it has succeeded.
//!
//! Undoing a call is therefore forgetting it, and the store never has to roll back. Every argument
//! that a guest passes is checked here, before anything is kept.

mod journal;
mod output;
mod overlay;
mod pages;
mod state;
mod timers;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use rillgate_model::job::Limits;
use rillgate_model::key::Keys;
use rillgate_model::state::StateStore;
use rillgate_model::{Blobs, Description, Records};

use self::journal::Journal;
pub(crate) use self::journal::Write;
use self::pages::Cursor;
use self::timers::TimerChange;
pub(crate) use self::timers::TimerVerb;
use crate::counters::Counters;
use crate::fault::Fault;
use crate::outbox::{Outbox, Part};

/// What the host's bookkeeping costs, counted against the limits so that empty values are not free.
const BYTES_PER_IMPORT: usize = 128;
const BYTES_PER_ITEM: usize = 32;

/// A store that can be turned back into its own type.
pub(crate) trait AnyStore: StateStore + Any {}

impl<S: StateStore> AnyStore for S {}

/// What one call may reach.
pub(crate) struct Scope {
    /// The distinct keys; none for an input that is not keyed.
    pub(crate) keys: Option<Arc<Keys>>,
    /// Whether the call is for a broadcast input.
    pub(crate) broadcast: bool,
    /// The rows of the batch that the call holds; none for timers.
    pub(crate) rows: Option<Range<usize>>,
}

/// Where the effects of successful calls go.
pub(crate) struct Effects {
    description: Arc<Description>,
    limits: Limits,
    pub(crate) store: Option<Box<dyn AnyStore>>,
    pub(crate) outbox: Outbox,
    pub(crate) counters: Counters,
}

/// The effects of the running call. It holds the store meanwhile, and only reads it.
pub(crate) struct Transaction {
    description: Arc<Description>,
    limits: Limits,
    scope: Scope,
    store: Option<Box<dyn AnyStore>>,
    /// One per state.
    journals: Vec<Journal>,
    timers: Vec<TimerChange>,
    cursors: Vec<Cursor>,
    written_bytes: usize,
    emitted: Vec<(usize, Part)>,
    emitted_bytes: usize,
    pub(crate) counters: Counters,
}

impl Effects {
    pub(crate) fn new(
        description: Arc<Description>,
        limits: Limits,
        store: Option<Box<dyn AnyStore>>,
    ) -> Self {
        let outbox = Outbox::new(description.outputs.len());
        Self { description, limits, store, outbox, counters: Counters::default() }
    }

    pub(crate) fn set_now(&mut self, now: i64) {
        if let Some(store) = &mut self.store {
            store.set_now(now);
        }
    }

    /// Whether more than one call's worth of output waits to be taken.
    pub(crate) fn is_full(&self) -> bool {
        self.outbox.bytes() > self.limits.output
    }

    /// Lends a new transaction to `call`, and commits it if that succeeds.
    pub(crate) fn transact(
        &mut self,
        scope: Scope,
        batch: &Records,
        call: impl FnOnce(&mut Option<Transaction>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut open = Some(Transaction {
            description: self.description.clone(),
            limits: self.limits,
            scope,
            store: self.store.take(),
            journals: self.description.states.iter().map(|_| Journal::default()).collect(),
            timers: Vec::new(),
            cursors: Vec::new(),
            written_bytes: 0,
            emitted: Vec::new(),
            emitted_bytes: 0,
            counters: Counters::default(),
        });
        let outcome = call(&mut open);
        self.store = open.as_mut().and_then(|transaction| transaction.store.take());
        outcome?;
        open.map_or(Ok(()), |transaction| self.commit(transaction, batch))
    }

    fn commit(&mut self, mut transaction: Transaction, batch: &Records) -> Result<(), Fault> {
        transaction.charge_forwarded(batch)?;
        if let Some(store) = self.store.as_deref_mut() {
            transaction.replay_state(store)?;
            transaction.replay_timers(store)?;
        }
        self.outbox.add(transaction.emitted, transaction.emitted_bytes, batch);
        self.counters.absorb(transaction.counters);
        Ok(())
    }
}

impl Transaction {
    /// Counts a write for each of `keys`, with `bytes` in all, against the limit.
    fn charge_write(&mut self, keys: usize, bytes: usize) -> Result<(), Fault> {
        self.written_bytes += BYTES_PER_IMPORT + keys * BYTES_PER_ITEM + bytes;
        if self.written_bytes > self.limits.output {
            return Err(Fault::wrote_too_much(self.limits.output));
        }
        Ok(())
    }
}

/// Checks indexes of keys, and returns the size of those keys together.
fn check_keys(keys: &Keys, indexes: &[u32]) -> Result<usize, Fault> {
    let mut bytes = 0;
    for &index in indexes {
        if index as usize >= keys.len() {
            let count = keys.len();
            return Err(Fault::misuse(format!(
                "named key {index}, but only keys below {count} exist"
            )));
        }
        bytes += keys.bytes().get(index as usize).len();
    }
    Ok(bytes)
}

/// Checks that two parallel lists, each given by its length and name, are equally long.
fn check_parallel(first: (usize, &str), second: (usize, &str)) -> Result<(), Fault> {
    let ((one, ones), (other, others)) = (first, second);
    if one != other {
        return Err(Fault::misuse(format!("passed {one} {ones} but {other} {others}")));
    }
    Ok(())
}

fn no_store() -> Fault {
    Fault::misuse("used state or timers, but runs with no state: give its input a `key`")
}

/// The length of the first item that is longer than `limit`.
fn first_longer(items: &Blobs, limit: usize) -> Option<usize> {
    if items.data().len() <= limit {
        return None;
    }
    items.iter().map(<[u8]>::len).find(|&length| length > limit)
}
