//! One value per key: loaded for the whole batch at once, decoded and encoded once per key.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Buffer, Typed, lend};
use crate::wit::{Blobs, Lookup};
use crate::{Context, Result};

/// One value for each key. This is the fastest kind of state.
pub struct ValueState<T>(pub(super) Rc<RefCell<Values<T>>>);

impl<T: 'static> ValueState<T> {
    /// A copy of the value.
    pub fn get(&self, cx: &Context) -> Result<Option<T>>
    where
        T: Clone,
    {
        self.read(cx, |value| value.cloned())
    }

    /// Looks at the value without copying it.
    pub fn read<R>(&self, cx: &Context, read: impl FnOnce(Option<&T>) -> R) -> Result<R> {
        Ok(read(lend(&self.0)?.loaded(cx)?.value.as_ref()))
    }

    /// Replaces the value.
    pub fn set(&self, cx: &Context, value: T) -> Result<()> {
        lend(&self.0)?.replace(cx, Some(value))
    }

    /// Changes the value in place, starting from the default if there is none.
    pub fn update<R>(&self, cx: &Context, change: impl FnOnce(&mut T) -> R) -> Result<R>
    where
        T: Default,
    {
        let mut values = lend(&self.0)?;
        let slot = values.loaded(cx)?;
        slot.changed = true;
        Ok(change(slot.value.get_or_insert_default()))
    }

    /// Removes the value and returns it.
    pub fn take(&self, cx: &Context) -> Result<Option<T>> {
        let mut values = lend(&self.0)?;
        let slot = values.loaded(cx)?;
        slot.changed |= slot.value.is_some();
        Ok(slot.value.take())
    }

    /// Removes the value.
    pub fn clear(&self, cx: &Context) -> Result<()> {
        lend(&self.0)?.replace(cx, None)
    }
}

struct Slot<T> {
    value: Option<T>,
    /// Whether `value` is the key's, rather than still to be decoded.
    known: bool,
    changed: bool,
}

pub(super) struct Values<T> {
    state: Typed<T>,
    /// What the host held when the call began.
    stored: Option<Lookup>,
    /// One per key of the call, or none before the first use.
    slots: Vec<Slot<T>>,
    written: Vec<u32>,
    encoded: Blobs,
    cleared: Vec<u32>,
}

impl<T: 'static> Values<T> {
    pub(super) fn new(state: Typed<T>) -> Self {
        Self {
            state,
            stored: None,
            slots: Vec::new(),
            written: Vec::new(),
            encoded: Blobs::new(),
            cleared: Vec::new(),
        }
    }

    #[inline]
    fn position(&mut self, cx: &Context) -> Result<usize> {
        if self.slots.is_empty() {
            let unknown = || Slot { value: None, known: false, changed: false };
            self.slots.resize_with(cx.call.keys.len(), unknown);
        }
        Ok(cx.key_index()? as usize)
    }

    #[inline]
    fn loaded(&mut self, cx: &Context) -> Result<&mut Slot<T>> {
        let key = self.position(cx)?;
        let slot = &mut self.slots[key];
        if !slot.known {
            let stored = self.stored.get_or_insert_with(|| cx.get_all_values(self.state.index));
            slot.value = stored.get(key).map(|bytes| self.state.decode(bytes)).transpose()?;
            slot.known = true;
        }
        Ok(slot)
    }

    fn replace(&mut self, cx: &Context, value: Option<T>) -> Result<()> {
        let key = self.position(cx)?;
        self.slots[key] = Slot { value, known: true, changed: true };
        Ok(())
    }
}

impl<T: 'static> Buffer for Values<T> {
    fn flush(&mut self, cx: &Context) -> Result<()> {
        for (key, slot) in self.slots.iter().enumerate().filter(|(_, slot)| slot.changed) {
            if let Some(value) = &slot.value {
                self.state.encode(value, &mut self.encoded)?;
                self.written.push(key as u32);
            } else if self.stored.as_ref().is_none_or(|stored| stored.get(key).is_some()) {
                self.cleared.push(key as u32);
            }
        }
        if !self.written.is_empty() {
            cx.imports.put_values(self.state.index, &self.written, &self.encoded);
        }
        if !self.cleared.is_empty() {
            cx.imports.clear(self.state.index, &self.cleared);
        }
        Ok(())
    }

    fn reset(&mut self) {
        self.stored = None;
        self.slots.clear();
        self.written.clear();
        self.encoded.clear();
        self.cleared.clear();
    }
}
