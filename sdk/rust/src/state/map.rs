//! One map per key.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::entries::Entries;
use super::{Buffer, lend, pages};
use crate::{Context, Result};

/// One map for each key, which may be larger than memory.
///
/// Two names are the same if serde writes the same JSON for them.
pub struct MapState<K, V> {
    entries: Rc<RefCell<Entries<V>>>,
    names: PhantomData<K>,
}

impl<K: Serialize + DeserializeOwned, V: 'static> MapState<K, V> {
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
        Ok(read(lend(&self.entries)?.get(cx, cx.key_index()?, name)?))
    }

    /// Whether there is such an entry.
    pub fn contains<N: Serialize + ?Sized>(&self, cx: &Context, name: &N) -> Result<bool>
    where
        K: Borrow<N>,
    {
        self.read(cx, name, |value| value.is_some())
    }

    /// Adds or replaces an entry.
    pub fn insert<N: Serialize + ?Sized>(&self, cx: &Context, name: &N, value: V) -> Result<()>
    where
        K: Borrow<N>,
    {
        lend(&self.entries)?.set(cx, cx.key_index()?, name, Some(value))
    }

    /// Changes an entry's value in place, starting from the default if there is none.
    pub fn update<N: Serialize + ?Sized, R>(
        &self,
        cx: &Context,
        name: &N,
        change: impl FnOnce(&mut V) -> R,
    ) -> Result<R>
    where
        K: Borrow<N>,
        V: Default,
    {
        let mut entries = lend(&self.entries)?;
        Ok(change(entries.get_mut(cx, cx.key_index()?, name)?.get_or_insert_default()))
    }

    /// Removes an entry, if it is there.
    pub fn remove<N: Serialize + ?Sized>(&self, cx: &Context, name: &N) -> Result<()>
    where
        K: Borrow<N>,
    {
        lend(&self.entries)?.set(cx, cx.key_index()?, name, None)
    }

    /// The entries in no promised order, read a page at a time. One that is written or removed
    /// meanwhile may or may not be seen.
    pub fn iter(&self, cx: &Context) -> Result<impl Iterator<Item = Result<(K, V)>>> {
        let mut entries = lend(&self.entries)?;
        entries.flush(cx)?;
        Ok(pages::walk(cx, entries.index(), cx.key_index()?, |page, position| {
            lend(&self.entries)?.decode(page, position)
        }))
    }

    /// Removes all the entries.
    pub fn clear(&self, cx: &Context) -> Result<()> {
        lend(&self.entries)?.clear(cx.key_index()?);
        Ok(())
    }

    pub(super) fn new(entries: Rc<RefCell<Entries<V>>>) -> Self {
        Self { entries, names: PhantomData }
    }
}
