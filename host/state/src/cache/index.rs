//! A hash table from rows to their records.
//!
//! It keeps each hash beside its address, so it grows without visiting a record.

use hashbrown::HashTable;

use super::log::Address;

#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    address: Address,
}

/// Where an entry is, until the next insertion.
#[derive(Clone, Copy)]
pub(super) struct Position(usize);

#[derive(Default)]
pub(super) struct Index {
    slots: HashTable<Slot>,
}

/// The table uses both ends of a 64-bit hash.
#[inline(always)]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Index {
    pub(super) fn bytes(&self) -> usize {
        self.slots.allocation_size()
    }

    /// Most likely the address of the row with this hash. No branch depends on the entry, so the
    /// processor goes on while that is being fetched.
    #[inline(always)]
    pub(super) fn guess(&self, hash: u32) -> Option<Address> {
        self.slots.find(widen(hash), |_| true).map(|slot| slot.address)
    }

    #[inline(always)]
    pub(super) fn find(
        &self,
        hash: u32,
        matches: impl Fn(Address) -> bool,
    ) -> Option<(Position, Address)> {
        let is_it = |slot: &Slot| slot.hash == hash && matches(slot.address);
        let position = self.slots.find_bucket_index(widen(hash), is_it)?;
        Some((Position(position), self.slots.get_bucket(position)?.address))
    }

    #[inline]
    pub(super) fn repoint(&mut self, position: Position, address: Address) {
        self.slots.get_bucket_mut(position.0).expect("the position was just found").address =
            address;
    }

    /// Adds the entry of a row that has none.
    #[inline]
    pub(super) fn insert(&mut self, hash: u32, address: Address) {
        self.slots.insert_unique(widen(hash), Slot { hash, address }, |slot| widen(slot.hash));
    }

    #[inline]
    pub(super) fn remove(&mut self, position: Position) {
        if let Ok(entry) = self.slots.get_bucket_entry(position.0) {
            entry.remove();
        }
    }

    /// Gives back the memory of a table that is nearly empty.
    pub(super) fn shrink(&mut self) {
        if self.slots.len() < self.slots.num_buckets() / 8 {
            self.slots.shrink_to(2 * self.slots.len(), |slot| widen(slot.hash));
        }
    }
}
