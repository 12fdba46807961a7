//! The write-back cache: one hash index over a log of records.
//!
//! A write changes its record in place while that is open, and otherwise appends a new one. So
//! freezing a generation only shares the open segments with the background, and a read is one
//! lookup however many generations are on their way.
//!
//! The invariant: **a row whose latest change RocksDB may lack is in the cache.**

mod frozen;
mod gaps;
mod index;
mod log;
mod record;

use std::hint::black_box;

pub(crate) use frozen::Frozen;
pub(crate) use log::Phase;

use crate::row::{Prefix, Row, Stamped, same_bytes};
use gaps::Gaps;
use index::{Index, Position};
use log::{Address, Log};
use record::{DIRTY, Record, SHADOWS, records};

pub(crate) struct Cache {
    index: Index,
    log: Log,
    /// A buffer for [`Cache::prefetch`].
    guesses: Vec<Address>,
    pub(crate) gaps: Gaps,
}

impl Cache {
    /// The budget only sets the size of segments; the caller keeps to it.
    pub(crate) fn new(budget: usize) -> Self {
        let log = Log::new(budget);
        Self { index: Index::default(), log, guesses: Vec::new(), gaps: Gaps::default() }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.index.bytes() + self.log.bytes
    }

    /// The bytes that freezing would hand to the background.
    pub(crate) fn open_bytes(&self) -> usize {
        self.log.open_bytes
    }

    /// Changes whenever it is worth looking for sparse segments again.
    pub(crate) fn age(&self) -> u64 {
        self.log.allocations + self.log.ingested
    }

    /// Brings the rows near the processor. The loads of each short loop do not depend on each
    /// other, so they miss the processor's caches at the same time rather than in turn.
    #[inline]
    pub(crate) fn prefetch<'a>(&mut self, rows: impl Iterator<Item = Row<'a>>) {
        self.guess(rows);
        black_box(self.guesses.iter().fold(0, |all, &address| all ^ self.log.touch(address)));
    }

    /// What the cache knows of a row, which may be that it has no value.
    #[inline(always)]
    pub(crate) fn get(&self, row: Row) -> Option<Record<'_>> {
        self.find(row).map(|(_, address)| self.log.record(address))
    }

    /// Whether only RocksDB can tell what the row holds.
    #[inline]
    pub(crate) fn lacks(&self, row: Row) -> bool {
        self.gaps.contain(row) && self.find(row).is_none()
    }

    /// Keeps what was just read from RocksDB, unless the cache knows better.
    pub(crate) fn fill(&mut self, row: Row, value: Option<Stamped>) {
        if self.find(row).is_none() {
            let flags = if value.is_some() { SHADOWS } else { 0 };
            self.index.insert(row.hash, self.log.append(row, value, flags, 0));
        }
    }

    /// Sets a row's value, or deletes it.
    ///
    /// A call would pass the row through memory, and reading it back waits for all earlier writes.
    #[inline(always)]
    pub(crate) fn write(&mut self, row: Row, value: Option<Stamped>) {
        let Some((position, address)) = self.find(row) else {
            let flags = flags_for(value, self.gaps.contain(row));
            if flags != 0 {
                self.index.insert(row.hash, self.log.append(row, value, flags, 0));
            }
            return;
        };
        let (old, phase) = (self.log.record(address), self.log.phase(address.segment()));
        if value.is_none() && old.is_absent() {
            return;
        }
        let shadows = match phase {
            Phase::Open => old.flags() & SHADOWS != 0,
            // Until a tombstone is ingested, RocksDB still has the value under it.
            Phase::Frozen => !old.is_absent() || old.is_dirty(),
            Phase::Ingested => !old.is_absent(),
        };
        let flags = flags_for(value, shadows);
        if flags == 0 && !self.gaps.contain(row) {
            self.log.retire(address);
            self.index.remove(position);
        } else if phase != Phase::Open || !self.log.overwrite(address, row, value, flags) {
            // A value that has outgrown its record is likely to grow again.
            let outgrown = value.filter(|_| phase == Phase::Open && self.had_value(address));
            let slack = outgrown.map_or(0, |value| value.bytes.len() / 4);
            self.log.retire(address);
            self.index.repoint(position, self.log.append(row, value, flags, slack));
        }
    }

    pub(crate) fn freeze(&mut self) -> Frozen {
        self.log.freeze()
    }

    /// Notes that RocksDB has the generations up to this one.
    #[inline]
    pub(crate) fn set_ingested(&mut self, generation: u64) {
        if generation != self.log.ingested {
            self.log.thaw(generation);
        }
    }

    /// The rows under `prefix` that RocksDB may lack, in no order. Some may be deleted by now.
    pub(crate) fn not_ingested(&self, prefix: Prefix) -> impl Iterator<Item = Row<'_>> {
        let all = self.log.not_ingested().flat_map(records);
        let written = all.filter(|(_, record)| record.is_dirty() && !record.is_absent());
        written.map(|(_, record)| record.row()).filter(move |row| row.prefix == prefix)
    }

    /// Frees a segment in `phase` that is filled to at most `percent`, if there is one, by moving
    /// its rows to the end of the log.
    pub(crate) fn compact(&mut self, phase: Phase, percent: usize) -> bool {
        let sparse = self.log.sparsest(phase).filter(|&(_, filled)| filled <= percent);
        sparse.map(|(segment, _)| self.free(segment, true)).is_some()
    }

    /// Forgets the rows of the oldest ingested segment, if there is one.
    pub(crate) fn evict(&mut self) -> bool {
        self.log.oldest_ingested().map(|segment| self.free(segment, false)).is_some()
    }

    /// Fetches the rows' entries of the index.
    #[inline]
    fn guess<'a>(&mut self, rows: impl Iterator<Item = Row<'a>>) {
        self.guesses.clear();
        for row in rows {
            if let Some(address) = self.index.guess(row.hash) {
                self.guesses.push(address);
            }
        }
    }

    #[inline(always)]
    fn find(&self, row: Row) -> Option<(Position, Address)> {
        self.index.find(
            row.hash,
            #[inline(always)]
            |address| {
                let other = self.log.record(address).row();
                other.prefix == row.prefix && same_bytes(other.bytes, row.bytes)
            },
        )
    }

    fn had_value(&self, address: Address) -> bool {
        !self.log.record(address).is_absent()
    }

    fn free(&mut self, number: usize, keep_rows: bool) {
        let ingested = self.log.phase(number) == Phase::Ingested;
        let segment = self.log.remove(number);
        let bytes = if segment.is_dead() { &[] } else { segment.bytes() };
        let candidates: Vec<_> = records(bytes).filter(|(_, each)| !each.is_retired()).collect();
        self.guess(candidates.iter().map(|(_, record)| record.row()));

        for (offset, record) in candidates {
            let (row, here) = (record.row(), Address::new(number, offset));
            let Some((position, _)) = self.index.find(row.hash, |address| address == here) else {
                continue;
            };
            if ingested && record.is_absent() {
                self.index.remove(position);
            } else if keep_rows {
                let flags = if ingested { SHADOWS } else { record.flags() };
                self.index.repoint(position, self.log.append(row, record.value(), flags, 0));
            } else {
                self.index.remove(position);
                self.gaps.add(row);
            }
        }
        self.log.vacate(number);
        self.index.shrink();
    }
}

/// Deleting what was never stored leaves nothing to write.
#[inline]
fn flags_for(value: Option<Stamped>, shadows: bool) -> u8 {
    match (value, shadows) {
        (_, true) => DIRTY | SHADOWS,
        (Some(_), false) => DIRTY,
        (None, false) => 0,
    }
}
