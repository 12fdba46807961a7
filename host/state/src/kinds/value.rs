//! Value state: the head row is the value.

use rillgate_model::state::{Lookup, Picked, ReadError};
use rillgate_model::{Blobs, Failure};

use super::{State, in_windows};
use crate::store::Store;

pub(crate) fn get(
    store: &mut Store,
    state: State,
    keys: Picked,
    max_bytes: usize,
) -> Result<Lookup, ReadError> {
    let mut answers = Answers::new(keys, max_bytes);
    in_windows(store, state, keys, |store, window| {
        store.load(window.heads())?;
        window
            .heads()
            .try_for_each(|row| answers.push(state.read(store, row).map(|value| value.bytes)))
    })?;
    Ok(answers.lookup)
}

pub(crate) fn put(
    store: &mut Store,
    state: State,
    keys: Picked,
    values: &Blobs,
) -> Result<(), Failure> {
    in_windows(store, state, keys, |store, window| {
        store.cache.prefetch(window.heads());
        for (position, row) in window.enumerate() {
            store.put(row, state.stamp(values.get(position)));
        }
        Ok(())
    })
}

/// A lookup that refuses to grow past a limit.
pub(super) struct Answers {
    pub(super) lookup: Lookup,
    max_bytes: usize,
}

impl Answers {
    pub(super) fn new(keys: Picked, max_bytes: usize) -> Self {
        let count = keys.indexes.len();
        let values = Blobs::with_capacity(count, max_bytes.min(32 * count));
        let lookup = Lookup { found: Vec::with_capacity(count), values };
        Self { lookup, max_bytes: max_bytes.min(u32::MAX as usize) }
    }

    #[inline]
    pub(super) fn push(&mut self, value: Option<&[u8]>) -> Result<(), ReadError> {
        if self.lookup.values.data().len() + value.map_or(0, <[u8]>::len) > self.max_bytes {
            return Err(ReadError::TooLarge);
        }
        self.lookup.push(value);
        Ok(())
    }
}
