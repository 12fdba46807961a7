//! One map for all keys, the same in every subtask.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::entries::Entries;
use super::{Buffer, Typed, lend, pages};
use crate::{Context, Error, Result};

/// The key that the host expects for state that has none.
const NO_KEY: u32 = 0;

/// One map that any record or timer may read, and the records of a broadcast input may write.
pub struct BroadcastState<K, V>(pub(super) Rc<RefCell<Shared<K, V>>>);

impl<K: Serialize + DeserializeOwned, V: 'static> BroadcastState<K, V> {
    /// A copy of an entry's value.
    pub fn get<N: Serialize + ?Sized>(&self, cx: &Context, name: &N) -> Result<Option<V>>
    where
        K: Borrow<N>,
        V: Clone,
    {
        self.read(cx, name, |value| value.cloned())
    }

    /// Looks at an entry's value without copying it.
    pub fn read<N: Serialize + ?Sized, R>(
        &self,
        cx: &Context,
        name: &N,
        read: impl FnOnce(Option<&V>) -> R,
    ) -> Result<R>
    where
        K: Borrow<N>,
    {
        Ok(read(lend(&self.0)?.entries.get(cx, NO_KEY, name)?))
    }

    /// All the entries, in no promised order. They are read once per batch, not once per record.
    pub fn all(&self, cx: &Context) -> Result<Rc<[(K, V)]>> {
        let mut shared = lend(&self.0)?;
        if let Some(all) = &shared.all {
            return Ok(all.clone());
        }
        shared.entries.flush(cx)?;
        let entries = &shared.entries;
        let all = pages::walk(cx, entries.index(), NO_KEY, |page, at| entries.decode(page, at))
            .collect::<Result<_>>()?;
        Ok(shared.all.insert(all).clone())
    }

    /// Adds or replaces an entry.
    pub fn insert<N: Serialize + ?Sized>(&self, cx: &Context, name: &N, value: V) -> Result<()>
    where
        K: Borrow<N>,
    {
        lend(&self.0)?.writable(cx)?.set(cx, NO_KEY, name, Some(value))
    }

    /// Removes an entry, if it is there.
    pub fn remove<N: Serialize + ?Sized>(&self, cx: &Context, name: &N) -> Result<()>
    where
        K: Borrow<N>,
    {
        lend(&self.0)?.writable(cx)?.set(cx, NO_KEY, name, None)
    }

    /// Removes all the entries.
    pub fn clear(&self, cx: &Context) -> Result<()> {
        lend(&self.0)?.writable(cx)?.clear(NO_KEY);
        Ok(())
    }
}

pub(super) struct Shared<K, V> {
    entries: Entries<V>,
    all: Option<Rc<[(K, V)]>>,
}

impl<K, V: 'static> Shared<K, V> {
    pub(super) fn new(state: Typed<V>) -> Self {
        Self { entries: Entries::new(state), all: None }
    }

    fn writable(&mut self, cx: &Context) -> Result<&mut Entries<V>> {
        if !cx.call.broadcast {
            return Err(Error::new(
                "only the records of a broadcast input may write broadcast state; \
                 give this input `broadcast = true`",
            ));
        }
        self.all = None;
        Ok(&mut self.entries)
    }
}

impl<K, V: 'static> Buffer for Shared<K, V> {
    fn flush(&mut self, cx: &Context) -> Result<()> {
        self.entries.flush(cx)
    }

    fn reset(&mut self) {
        self.entries.reset();
        self.all = None;
    }
}
