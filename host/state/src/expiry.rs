//! Time to live.
//!
//! Every row carries the time at which it was written, and every state has a cut-off that only
//! rises: what was written at or before it is gone for good. So a new time to live applies to what
//! is stored already, and a longer one brings nothing back, whether or not it is still on disk.

use std::ffi::CStr;
use std::sync::Arc;

use parking_lot::Mutex;
use rocksdb::CompactionDecision;
use rocksdb::compaction_filter::CompactionFilter;
use rocksdb::compaction_filter_factory::{CompactionFilterContext, CompactionFilterFactory};

use crate::row::{Prefix, Stamped};

const NAME: &CStr = c"rillgate-expiry";

/// The cut-off of each state, by id.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cutoffs(Vec<i64>);

impl Cutoffs {
    #[inline]
    pub(crate) fn of(&self, state_id: u16) -> i64 {
        self.0.get(usize::from(state_id)).copied().unwrap_or(i64::MIN)
    }

    pub(crate) fn raise(&mut self, state_id: u16, cutoff: i64) {
        let index = usize::from(state_id);
        self.0.resize(self.0.len().max(index + 1), i64::MIN);
        self.0[index] = self.0[index].max(cutoff);
    }
}

/// Makes RocksDB's compactions drop expired rows. Clones are the same filter.
#[derive(Clone, Default)]
pub(crate) struct ExpiryFilter(Arc<Mutex<Cutoffs>>);

impl ExpiryFilter {
    /// Takes the cut-offs of a generation that was just ingested. Later ones would drop rows that
    /// a snapshot in the queue still counts as alive.
    pub(crate) fn advance(&self, cutoffs: Cutoffs) {
        *self.0.lock() = cutoffs;
    }
}

impl CompactionFilterFactory for ExpiryFilter {
    type Filter = Cutoffs;

    fn create(&mut self, _: CompactionFilterContext) -> Cutoffs {
        self.0.lock().clone()
    }

    fn name(&self) -> &CStr {
        NAME
    }
}

impl CompactionFilter for Cutoffs {
    fn filter(&mut self, _level: u32, key: &[u8], value: &[u8]) -> CompactionDecision {
        let state_id = Prefix::split(key).0.space().state_id();
        if Stamped::from_stored(value).written > self.of(state_id) {
            CompactionDecision::Keep
        } else {
            CompactionDecision::Remove
        }
    }

    fn name(&self) -> &CStr {
        NAME
    }
}
