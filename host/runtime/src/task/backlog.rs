//! Backpressure from sinks that spool their output.
//!
//! Such a sink takes every record at once, and only a checkpoint lets its output out. So a large
//! backlog brings the next checkpoint forward, and a larger one pauses the sources. The sinks' own
//! tasks could not pause, as a barrier may be queued behind their records.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

const HURRY_BYTES: u64 = 64 << 20;
const PAUSE_BYTES: u64 = 4 * HURRY_BYTES;

/// The spooled output that no completed checkpoint holds yet.
#[derive(Default)]
pub(crate) struct Backlog {
    bytes: Arc<AtomicU64>,
    /// False during a preload, which no checkpoint can end.
    is_enforced: AtomicBool,
    is_reported: AtomicBool,
}

impl Backlog {
    pub(crate) fn counter(&self) -> Arc<AtomicU64> {
        self.bytes.clone()
    }

    pub(crate) fn enforce(&self) {
        self.is_enforced.store(true, Ordering::Relaxed);
    }

    pub(crate) fn release(&self, bytes: u64) {
        self.bytes.fetch_sub(bytes, Ordering::Relaxed);
        self.is_reported.store(false, Ordering::Relaxed);
    }

    pub(crate) fn calls_for_checkpoint(&self) -> bool {
        self.bytes.load(Ordering::Relaxed) >= HURRY_BYTES
    }

    /// True once each time that it comes to call for a checkpoint.
    pub(super) fn is_news(&self) -> bool {
        self.calls_for_checkpoint() && !self.is_reported.swap(true, Ordering::Relaxed)
    }

    pub(super) fn pauses_sources(&self) -> bool {
        self.bytes.load(Ordering::Relaxed) >= PAUSE_BYTES
            && self.is_enforced.load(Ordering::Relaxed)
    }
}
