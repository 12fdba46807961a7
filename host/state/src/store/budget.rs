//! Keeps a back end within its memory, by compacting, freezing, evicting and at last waiting.

use std::sync::{Arc, Weak};

use rillgate_model::Failure;

use super::{MemberNames, Store};
use crate::background::{Generation, Work};
use crate::cache::Phase;

/// The part of the budget at which a generation is frozen, in percent. It leaves room for the next
/// to be filled while this one is sorted and ingested.
const GENERATION_PERCENT: usize = 40;

/// A segment filled to this percentage is compacted even when memory is plentiful.
const NEARLY_EMPTY: usize = 12;

/// A segment filled to this percentage is compacted before anything is frozen or evicted.
const SPARSE: usize = 66;

/// Segments that are tidied at a time: more than are allocated, and too few to be felt.
const TIDY_STEPS: usize = 4;

/// A generation on its way to RocksDB.
pub(super) struct Pending {
    generation: u64,
    pub(super) member_names: Weak<MemberNames>,
    /// What it needs besides its segments.
    bytes: usize,
}

impl Store {
    /// Begins a window. Fails if the background has.
    #[inline]
    pub(crate) fn make_room(&mut self) -> Result<(), Failure> {
        self.catch_up()?;
        if self.tidied_at != self.cache.age() || self.is_generation_full() || self.is_over_budget()
        {
            self.reclaim()?;
        }
        Ok(())
    }

    /// Hands the changes so far to the background. Returns the number of their generation.
    pub(crate) fn freeze(&mut self) -> u64 {
        let records = self.cache.freeze();
        let generation = records.generation;
        let member_names = Arc::new(std::mem::take(&mut self.member_names));
        let bytes = member_names.bytes() + records.sorting_bytes();
        self.pending_bytes += bytes;
        self.pending.push_back(Pending {
            generation,
            member_names: Arc::downgrade(&member_names),
            bytes,
        });
        let cutoffs = self.catalog.cutoffs();
        self.background.send(Work::Ingest(Generation { records, member_names, cutoffs }));
        generation
    }

    /// Waits until RocksDB has every change.
    pub(crate) fn flush(&mut self) -> Result<(), Failure> {
        let generation = self.freeze();
        self.background.wait_for(generation)
    }

    /// Takes note of what the background has ingested. Fails if the background has.
    #[inline]
    pub(crate) fn catch_up(&mut self) -> Result<(), Failure> {
        let ingested = self.background.ingested()?;
        self.cache.set_ingested(ingested);
        while let Some(done) = self.pending.pop_front_if(|next| next.generation <= ingested) {
            self.pending_bytes -= done.bytes;
        }
        Ok(())
    }

    fn is_generation_full(&self) -> bool {
        self.cache.open_bytes() + self.member_names.bytes() > self.budget / 100 * GENERATION_PERCENT
    }

    fn is_over_budget(&self) -> bool {
        let besides = self.member_names.bytes() + self.pending_bytes + self.queue_bytes;
        self.cache.bytes() + besides > self.budget
    }

    #[cold]
    fn reclaim(&mut self) -> Result<(), Failure> {
        for phase in [Phase::Ingested, Phase::Open] {
            for _ in 0..TIDY_STEPS {
                if !self.cache.compact(phase, NEARLY_EMPTY) {
                    break;
                }
            }
        }
        while self.is_generation_full() {
            if !self.cache.compact(Phase::Open, SPARSE) {
                self.freeze();
            }
        }
        while self.is_over_budget() {
            if self.cache.compact(Phase::Ingested, SPARSE) || self.cache.evict() {
                continue;
            }
            match self.pending.front() {
                Some(oldest) => self.background.wait_for(oldest.generation)?,
                None if self.cache.open_bytes() > 0 => self.flush()?,
                None => break,
            }
            self.catch_up()?;
        }
        self.tidied_at = self.cache.age();
        Ok(())
    }
}
