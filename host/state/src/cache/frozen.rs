//! The records of a generation, as the background sees them.

use std::hint::black_box;
use std::sync::Arc;

use super::log::Address;
use super::record::{Record, records, touch};
use crate::row::Prefix;

const READ_AHEAD: usize = 64;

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
        (0..keys.len()).map(move |index| {
            // In this order the records lie anywhere, and a run of loads waits for them at once.
            if index % READ_AHEAD == 0 {
                let ahead = keys[index..].iter().take(READ_AHEAD);
                black_box(ahead.fold(0, |all, key| {
                    all ^ touch(&self.segments[key.address.segment()], key.address.offset())
                }));
            }
            self.record(&keys[index])
        })
    }

    fn record(&self, key: &SortKey) -> Record<'_> {
        Record::at(&self.segments[key.address.segment()], key.address.offset())
    }
}
