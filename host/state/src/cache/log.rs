//! The memory of the cache: segments, which are filled with records one after another.
//!
//! A segment is *open* while its records may be changed in place, *frozen* once it is shared with
//! the background, and *ingested* when RocksDB has all that it holds.

use std::sync::Arc;

use super::frozen::Frozen;
use super::record::{self, ALIGNMENT, Record};
use crate::row::{Row, Stamped};

const OFFSET_BITS: u32 = 15;
const MAX_SEGMENT_BYTES: usize = ALIGNMENT << OFFSET_BITS;

/// A segment's number and an offset in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Address(u32);

impl Address {
    #[inline]
    pub(super) fn new(segment: usize, offset: usize) -> Self {
        Self((segment << OFFSET_BITS | (offset / ALIGNMENT)) as u32)
    }

    #[inline]
    pub(super) fn segment(self) -> usize {
        (self.0 >> OFFSET_BITS) as usize
    }

    #[inline]
    pub(super) fn offset(self) -> usize {
        self.0 as usize * ALIGNMENT % MAX_SEGMENT_BYTES
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Open,
    Frozen,
    Ingested,
}

#[derive(Default)]
pub(super) struct Segment {
    /// Holds the records, except while the segment is frozen and `shared` does.
    owned: Vec<u8>,
    shared: Option<Arc<Vec<u8>>>,
    capacity: usize,
    generation: u64,
    records: usize,
    /// The bytes of the records that the index points to.
    live: usize,
    /// Of those, the bytes of the records that have no value.
    absent: usize,
}

impl Segment {
    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        self.shared.as_deref().unwrap_or(&self.owned)
    }

    pub(super) fn is_dead(&self) -> bool {
        self.live == 0
    }
}

pub(super) struct Log {
    segments: Vec<Segment>,
    vacant: Vec<usize>,
    /// The open segment that takes new records.
    tail: Option<usize>,
    segment_bytes: usize,
    /// The generation of the open segments.
    generation: u64,
    /// The latest generation that is known to be in RocksDB.
    pub(super) ingested: u64,
    pub(super) bytes: usize,
    pub(super) open_bytes: usize,
    /// How many segments were ever allocated.
    pub(super) allocations: u64,
}

impl Log {
    pub(super) fn new(budget: usize) -> Self {
        Self {
            segments: Vec::new(),
            vacant: Vec::new(),
            tail: None,
            segment_bytes: (budget / 32).min(MAX_SEGMENT_BYTES),
            generation: 1,
            ingested: 0,
            bytes: 0,
            open_bytes: 0,
            allocations: 0,
        }
    }

    #[inline(always)]
    pub(super) fn record(&self, address: Address) -> Record<'_> {
        Record::at(self.segments[address.segment()].bytes(), address.offset())
    }

    #[inline]
    pub(super) fn touch(&self, address: Address) -> u8 {
        record::touch(self.segments[address.segment()].bytes(), address.offset())
    }

    #[inline]
    pub(super) fn phase(&self, segment: usize) -> Phase {
        match self.segments[segment].generation {
            generation if generation == self.generation => Phase::Open,
            generation if generation > self.ingested => Phase::Frozen,
            _ => Phase::Ingested,
        }
    }

    /// Adds a record whose value may grow by `slack` bytes in place.
    #[inline(always)]
    pub(super) fn append(
        &mut self,
        row: Row,
        value: Option<Stamped>,
        flags: u8,
        slack: usize,
    ) -> Address {
        let size = record::size_for(row, value.map_or(0, |value| value.bytes.len()) + slack);
        let number = match self.tail {
            // A large record gets a segment of its own, which keeps the others well filled.
            _ if size > self.segment_bytes / 4 => self.allocate(size),
            Some(tail) if self.segments[tail].owned.len() + size <= self.segment_bytes => tail,
            _ => {
                let tail = self.allocate(self.segment_bytes);
                *self.tail.insert(tail)
            }
        };
        let segment = &mut self.segments[number];
        let offset = segment.owned.len();
        segment.owned.resize(offset + size, 0);
        record::set_row(&mut segment.owned[offset..], row);
        record::set_value(&mut segment.owned[offset..], row, value, flags);
        segment.records += 1;
        segment.live += size;
        segment.absent += if value.is_none() { size } else { 0 };
        Address::new(number, offset)
    }

    /// Replaces the value of an open record. Returns `false` if it does not fit.
    #[inline(always)]
    pub(super) fn overwrite(
        &mut self,
        address: Address,
        row: Row,
        value: Option<Stamped>,
        flags: u8,
    ) -> bool {
        let segment = &mut self.segments[address.segment()];
        let old = Record::at(&segment.owned, address.offset());
        if record::size_for(row, value.map_or(0, |value| value.bytes.len())) > old.size() {
            return false;
        }
        match (old.is_absent(), value) {
            (true, Some(_)) => segment.absent -= old.size(),
            (false, None) => segment.absent += old.size(),
            _ => {}
        }
        record::set_value(&mut segment.owned[address.offset()..], row, value, flags);
        true
    }

    /// Notes that the index no longer points to a record.
    #[inline]
    pub(super) fn retire(&mut self, address: Address) {
        let record = self.record(address);
        let (size, absent) = (record.size(), record.is_absent());
        let segment = &mut self.segments[address.segment()];
        segment.live -= size;
        segment.absent -= if absent { size } else { 0 };
        if segment.shared.is_none() {
            record::retire(&mut segment.owned[address.offset()..]);
        }
    }

    /// Ends the generation. This looks at no record.
    pub(super) fn freeze(&mut self) -> Frozen {
        let mut frozen = Frozen { generation: self.generation, segments: Vec::new(), records: 0 };
        for segment in &mut self.segments {
            if segment.generation == self.generation {
                let shared = Arc::new(std::mem::take(&mut segment.owned));
                frozen.segments.push(segment.shared.insert(shared).clone());
                frozen.records += segment.records;
            }
        }
        self.generation += 1;
        self.tail = None;
        self.open_bytes = 0;
        frozen
    }

    /// Takes back the segments up to this generation, which the background has let go of.
    #[cold]
    pub(super) fn thaw(&mut self, ingested: u64) {
        self.ingested = ingested;
        for segment in self.segments.iter_mut().filter(|segment| segment.generation <= ingested) {
            if let Some(shared) = segment.shared.take() {
                segment.owned = Arc::unwrap_or_clone(shared);
            }
        }
    }

    /// The segments whose changes RocksDB may still lack.
    pub(super) fn not_ingested(&self) -> impl Iterator<Item = &[u8]> {
        let segments = self.segments.iter();
        segments.filter(|segment| segment.generation > self.ingested).map(Segment::bytes)
    }

    /// The segment in `phase` with the least that is worth keeping, and the percentage of that.
    pub(super) fn sparsest(&self, phase: Phase) -> Option<(usize, usize)> {
        let filled = self.removable(phase).map(|(number, segment)| {
            let worthless = if phase == Phase::Ingested { segment.absent } else { 0 };
            (number, (segment.live - worthless) * 100 / segment.capacity)
        });
        filled.min_by_key(|&(_, percent)| percent)
    }

    pub(super) fn oldest_ingested(&self) -> Option<usize> {
        let oldest = self.removable(Phase::Ingested).min_by_key(|(_, segment)| segment.generation);
        oldest.map(|(number, _)| number)
    }

    /// Takes a segment out. Its number is not used again before [`Log::vacate`].
    pub(super) fn remove(&mut self, number: usize) -> Segment {
        let segment = std::mem::take(&mut self.segments[number]);
        self.bytes -= segment.capacity;
        if segment.generation == self.generation {
            self.open_bytes -= segment.capacity;
        }
        segment
    }

    pub(super) fn vacate(&mut self, number: usize) {
        self.vacant.push(number);
    }

    fn removable(&self, phase: Phase) -> impl Iterator<Item = (usize, &Segment)> {
        self.segments.iter().enumerate().filter(move |&(number, segment)| {
            segment.capacity > 0 && self.tail != Some(number) && self.phase(number) == phase
        })
    }

    #[cold]
    fn allocate(&mut self, capacity: usize) -> usize {
        let number = self.vacant.pop().unwrap_or_else(|| {
            self.segments.push(Segment::default());
            self.segments.len() - 1
        });
        self.segments[number] = Segment {
            owned: Vec::with_capacity(capacity),
            capacity,
            generation: self.generation,
            ..Segment::default()
        };
        self.bytes += capacity;
        self.open_bytes += capacity;
        self.allocations += 1;
        number
    }
}
