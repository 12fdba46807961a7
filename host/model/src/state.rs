//! The state and timers of one subtask, as the sandbox sees them.

use serde::{Deserialize, Serialize};

use crate::key::{Key, Keys};
use crate::{Blobs, Failure};

/// Which time a timer follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Clock {
    /// The watermark.
    Event,
    /// The wall clock.
    Processing,
}

/// The shape of a state.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StateKind {
    /// One value per key.
    Value,
    /// One list per key.
    List,
    /// One map per key.
    Map,
    /// One map for all keys.
    Broadcast,
}

/// One state of an operator. Snapshots store this as it is serialized here.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateDescription {
    /// Stored state is found by this name.
    pub name: String,
    /// Its shape.
    pub kind: StateKind,
    /// How long a value, item or entry lasts after it was written.
    pub time_to_live_ms: Option<u64>,
    /// `json`, or the name of a private layout.
    pub encoding: String,
    /// The members of a JSON value, if known.
    pub fields: Vec<String>,
    /// Stored values of a lower version are migrated.
    pub version: u32,
}

/// Some of a call's keys, by index. A key may be picked more than once.
#[derive(Debug, Clone, Copy)]
pub struct Picked<'a> {
    /// The call's distinct keys.
    pub keys: &'a Keys,
    /// Valid indexes into them.
    pub indexes: &'a [u32],
}

impl<'a> Picked<'a> {
    /// The picked keys, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Key<'a>> {
        self.indexes.iter().map(|&index| self.keys.get(index as usize))
    }
}

/// One answer per question, in order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lookup {
    /// 1 where there is a value, else 0.
    pub found: Vec<u8>,
    /// The values; empty where there is none.
    pub values: Blobs,
}

impl Lookup {
    /// Adds the next answer.
    #[inline]
    pub fn push(&mut self, value: Option<&[u8]>) {
        self.found.push(value.is_some().into());
        self.values.push(value.unwrap_or_default());
    }

    /// Answer number `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&[u8]> {
        (self.found[index] != 0).then(|| self.values.get(index))
    }
}

/// A part of a list or a map.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Page {
    /// The entries' names; empty for a list.
    pub names: Blobs,
    /// The items or the entries' values.
    pub values: Blobs,
    /// Where to go on, unless this is the last page.
    pub next: Option<Vec<u8>>,
}

/// Keeps one subtask's state and timers. The methods mirror `wit/operator.wit`.
///
/// The caller has checked the arguments: `state` indexes the operator's description and has the
/// right kind, and parallel lists are equally long. For broadcast state the keys are ignored.
/// Writes take effect at once and in order; undoing a failed call is the sandbox's work.
pub trait StateStore: Send + 'static {
    /// Tells the wall clock, by which time to live is measured, before each call.
    fn set_now(&mut self, now: i64);

    /// Reads value state. Fails rather than gather more than `max_bytes`: see [`ReadError`].
    fn get_values(
        &mut self,
        state: usize,
        keys: Picked,
        max_bytes: usize,
    ) -> Result<Lookup, ReadError>;

    /// Writes value state.
    fn put_values(&mut self, state: usize, keys: Picked, values: &Blobs) -> Result<(), Failure>;

    /// Appends one item to each key's list.
    fn append_items(&mut self, state: usize, keys: Picked, items: &Blobs) -> Result<(), Failure>;

    /// Reads entries of map or broadcast state, at most `max_bytes` of them.
    fn get_entries(
        &mut self,
        state: usize,
        keys: Picked,
        names: &Blobs,
        max_bytes: usize,
    ) -> Result<Lookup, ReadError>;

    /// Writes entries of map or broadcast state.
    fn put_entries(
        &mut self,
        state: usize,
        keys: Picked,
        names: &Blobs,
        values: &Blobs,
    ) -> Result<(), Failure>;

    /// Removes entries of map or broadcast state.
    fn remove_entries(&mut self, state: usize, keys: Picked, names: &Blobs) -> Result<(), Failure>;

    /// Reads a part of a list, a map or broadcast state. `after` is the `next` of an earlier page
    /// of the same state and key, with no write to this store in between.
    fn read_page(&mut self, state: usize, key: Key, after: Option<&[u8]>) -> Result<Page, Failure>;

    /// Removes each key's value, list or map.
    fn clear(&mut self, state: usize, keys: Picked) -> Result<(), Failure>;

    /// Sets one timer per picked key.
    fn set_timers(&mut self, clock: Clock, keys: Picked, times: &[i64]) -> Result<(), Failure>;

    /// Deletes one timer per picked key, if it is set.
    fn delete_timers(&mut self, clock: Clock, keys: Picked, times: &[i64]) -> Result<(), Failure>;
}

/// Why a read of many values gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The answer would be larger than the caller can take. A smaller batch may do.
    #[error("the state that one call asked for is too large")]
    TooLarge,
    /// The store failed.
    #[error(transparent)]
    Store(#[from] Failure),
}
