//! The records of a generation, as the background sees them.

use std::sync::Arc;

use super::log::Address;
use super::record::{Record, records};
use crate::row::Prefix;

/// Segments that no longer change. At most one record of a row is dirty in them.
pub(crate) struct Frozen {
    pub(crate) generation: u64,
    pub(super) segments: Vec<Arc<Vec<u8>>>,
    pub(super) records: usize,
}

/// Holds enough of a row that most comparisons need not visit its record.
struct SortKey {
    prefix: Prefix,
    start: u64,
    address: Address,
}

impl Frozen {
    /// The memory that [`Frozen::changes`] needs.
    pub(crate) fn sorting_bytes(&self) -> usize {
        self.records * size_of::<SortKey>()
    }

    /// The dirty records, in the order of their keys in RocksDB.
    pub(crate) fn changes(&self) -> impl Iterator<Item = Record<'_>> {
        let mut keys = Vec::with_capacity(self.records);
        for (number, segment) in self.segments.iter().enumerate() {
            for (offset, record) in records(segment).filter(|(_, record)| record.is_dirty()) {
                let row = record.row();
                let start = std::array::from_fn(|at| row.bytes.get(at).copied().unwrap_or(0));
                keys.push(SortKey {
                    prefix: row.prefix,
                    start: u64::from_be_bytes(start),
                    address: Address::new(number, offset),
                });
            }
        }
        keys.sort_unstable_by(|a, b| {
            let in_full = || self.record(a).row().bytes.cmp(self.record(b).row().bytes);
            (a.prefix, a.start).cmp(&(b.prefix, b.start)).then_with(in_full)
        });
        keys.into_iter().map(|key| self.record(&key))
    }

    fn record(&self, key: &SortKey) -> Record<'_> {
        Record::at(&self.segments[key.address.segment()], key.address.offset())
    }
}
