//! The layout of the head of a list or a map, and of a list's chunk. It is part of the stored format.

use crate::row::{Stamped, take_number, take_sized, write_number, write_sized};

/// A number, followed by items. A chunk is laid out the same, with the number 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Head<'a> {
    /// For a list, the number of its next chunk. For a map, how many entries are member rows,
    /// counting some that have expired.
    pub(super) members: u64,
    /// A list's latest items, or all entries of a map that has no members.
    items: &'a [u8],
}

/// An item of a list, whose name is empty, or an entry of a map.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub(super) name: &'a [u8],
    pub(super) value: Stamped<'a>,
}

impl<'a> Head<'a> {
    #[inline]
    pub(super) fn parse(mut bytes: &'a [u8]) -> Self {
        Self { members: take_number(&mut bytes).unwrap_or(0), items: bytes }
    }

    /// Replaces `out` with a head that has no items yet.
    #[inline]
    pub(super) fn begin(members: u64, out: &mut Vec<u8>) {
        out.clear();
        write_number(members, out);
    }

    /// The size of the items.
    pub(super) fn item_bytes(self) -> usize {
        self.items.len()
    }

    #[inline]
    pub(super) fn copy_items(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.items);
    }

    /// The items that were written after `cutoff`.
    #[inline]
    pub(super) fn items(self, cutoff: i64) -> impl Iterator<Item = Item<'a>> {
        let mut rest = self.items;
        let all = std::iter::from_fn(move || {
            let name = take_sized(&mut rest)?;
            Some(Item { name, value: Stamped::from_stored(take_sized(&mut rest)?) })
        });
        all.filter(move |item| item.value.written > cutoff)
    }
}

impl Item<'_> {
    #[inline]
    pub(super) fn write(self, out: &mut Vec<u8>) {
        write_sized(self.name, out);
        write_number((size_of::<i64>() + self.value.bytes.len()) as u64, out);
        self.value.store(out);
    }
}
