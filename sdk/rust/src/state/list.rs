//! One list per key. Appending reads nothing.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Buffer, Typed, lend, pages};
use crate::wit::Blobs;
use crate::{Context, Result};

/// One list for each key, which may be larger than memory.
pub struct ListState<T>(pub(super) Rc<RefCell<Appends<T>>>);

impl<T: 'static> ListState<T> {
    /// Appends an item.
    pub fn push(&self, cx: &Context, item: &T) -> Result<()> {
        lend(&self.0)?.push(cx, item)
    }

    /// The items in the order of appending, read a page at a time.
    pub fn iter(&self, cx: &Context) -> Result<impl Iterator<Item = Result<T>>> {
        let (key, mut appends) = (cx.key_index()?, lend(&self.0)?);
        if *appends.pending(cx, key) != Pending::Nothing {
            appends.flush(cx)?;
        }
        Ok(pages::walk(cx, appends.state.index, key, |page, position| {
            lend(&self.0)?.state.decode(page.values.get(position))
        }))
    }

    /// All the items.
    pub fn to_vec(&self, cx: &Context) -> Result<Vec<T>> {
        self.iter(cx)?.collect()
    }

    /// Removes all the items.
    pub fn clear(&self, cx: &Context) -> Result<()> {
        lend(&self.0)?.clear(cx)
    }
}

/// The latest change to a key's list that the host has not seen.
#[derive(Clone, Copy, PartialEq)]
enum Pending {
    Nothing,
    Clear,
    Append,
}

/// The lists to clear, and then the items to append.
pub(super) struct Appends<T> {
    state: Typed<T>,
    pending: Vec<Pending>,
    cleared: Vec<u32>,
    keys: Vec<u32>,
    items: Blobs,
}

impl<T: 'static> Appends<T> {
    pub(super) fn new(state: Typed<T>) -> Self {
        Self {
            state,
            pending: Vec::new(),
            cleared: Vec::new(),
            keys: Vec::new(),
            items: Blobs::new(),
        }
    }

    fn pending(&mut self, cx: &Context, key: u32) -> &mut Pending {
        self.pending.resize(cx.call.keys.len(), Pending::Nothing);
        &mut self.pending[key as usize]
    }

    fn push(&mut self, cx: &Context, item: &T) -> Result<()> {
        let key = cx.key_index()?;
        self.state.encode(item, &mut self.items)?;
        self.keys.push(key);
        *self.pending(cx, key) = Pending::Append;
        if self.items.is_full() { self.flush(cx) } else { Ok(()) }
    }

    fn clear(&mut self, cx: &Context) -> Result<()> {
        let key = cx.key_index()?;
        match *self.pending(cx, key) {
            Pending::Clear => return Ok(()),
            Pending::Append => self.flush(cx)?,
            Pending::Nothing => {}
        }
        *self.pending(cx, key) = Pending::Clear;
        self.cleared.push(key);
        Ok(())
    }
}

impl<T> Buffer for Appends<T> {
    fn flush(&mut self, cx: &Context) -> Result<()> {
        if !self.cleared.is_empty() {
            cx.imports.clear(self.state.index, &self.cleared);
        }
        if !self.keys.is_empty() {
            cx.imports.append_items(self.state.index, &self.keys, &self.items);
        }
        self.reset();
        Ok(())
    }

    fn reset(&mut self) {
        for key in self.cleared.drain(..).chain(self.keys.drain(..)) {
            self.pending[key as usize] = Pending::Nothing;
        }
        self.items.clear();
    }
}
