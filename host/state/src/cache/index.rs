//! A hash table from rows to their records.
//!
//! It probes linearly and keeps each hash beside its address, so a lookup touches one place in
//! memory, which is known from the hash alone and can be fetched ahead.

use super::log::Address;

const MIN_SLOTS: usize = 16;

#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    address: Address,
}

const EMPTY: Slot = Slot { hash: 0, address: Address::NONE };

impl Slot {
    #[inline]
    fn is_empty(self) -> bool {
        self.address == Address::NONE
    }
}

/// Where an entry is, until the next insertion or removal.
#[derive(Clone, Copy)]
pub(super) struct Position(usize);

pub(super) struct Index {
    slots: Vec<Slot>,
    len: usize,
}

impl Index {
    pub(super) fn new() -> Self {
        Self { slots: vec![EMPTY; MIN_SLOTS], len: 0 }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    #[inline]
    fn wrap(&self, position: usize) -> usize {
        position & (self.slots.len() - 1)
    }

    /// Reads the slot at which a search for `hash` begins.
    #[inline]
    pub(super) fn touch(&self, hash: u32) -> u32 {
        self.slots[self.wrap(hash as usize)].hash
    }

    #[inline]
    pub(super) fn find(
        &self,
        hash: u32,
        matches: impl Fn(Address) -> bool,
    ) -> Option<(Position, Address)> {
        let mut position = self.wrap(hash as usize);
        loop {
            let slot = self.slots[position];
            if slot.is_empty() {
                return None;
            }
            if slot.hash == hash && matches(slot.address) {
                return Some((Position(position), slot.address));
            }
            position = self.wrap(position + 1);
        }
    }

    #[inline]
    pub(super) fn repoint(&mut self, position: Position, address: Address) {
        self.slots[position.0].address = address;
    }

    /// Adds the entry of a row that has none.
    #[inline]
    pub(super) fn insert(&mut self, hash: u32, address: Address) {
        self.len += 1;
        if self.len > self.slots.len() / 8 * 5 {
            self.resize(self.slots.len() * 2);
        }
        self.place(Slot { hash, address });
    }

    /// Closes the gap by moving later entries back, so that no marker slows searches.
    #[inline]
    pub(super) fn remove(&mut self, Position(mut gap): Position) {
        let mut next = self.wrap(gap + 1);
        while !self.slots[next].is_empty() {
            let from_home = self.wrap(next.wrapping_sub(self.slots[next].hash as usize));
            if from_home >= self.wrap(next.wrapping_sub(gap)) {
                self.slots[gap] = self.slots[next];
                gap = next;
            }
            next = self.wrap(next + 1);
        }
        self.slots[gap] = EMPTY;
        self.len -= 1;
    }

    /// Gives back the memory of a table that is nearly empty.
    pub(super) fn shrink(&mut self) {
        let enough = (self.len * 4).next_power_of_two().max(MIN_SLOTS);
        if enough * 2 < self.slots.len() {
            self.resize(enough);
        }
    }

    #[cold]
    fn resize(&mut self, slots: usize) {
        let old = std::mem::replace(&mut self.slots, vec![EMPTY; slots]);
        old.into_iter().filter(|slot| !slot.is_empty()).for_each(|slot| self.place(slot));
    }

    #[inline]
    fn place(&mut self, slot: Slot) {
        let mut position = self.wrap(slot.hash as usize);
        while !self.slots[position].is_empty() {
            position = self.wrap(position + 1);
        }
        self.slots[position] = slot;
    }
}
