//! What the task and the background threads tell each other.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::{Condvar, Mutex};
use rillgate_model::Failure;

#[derive(Default)]
pub(super) struct Progress {
    ingested: AtomicU64,
    /// After a generation is lost, RocksDB is of no more use.
    failure: OnceLock<Failure>,
    stopped: AtomicBool,
    /// Held to wait and to wake, so that no change falls between a check and the wait after it.
    waiting: Mutex<()>,
    changed: Condvar,
}

impl Progress {
    #[inline]
    pub(super) fn ingested(&self) -> Result<u64, Failure> {
        match self.failure.get() {
            None => Ok(self.ingested.load(Ordering::Acquire)),
            Some(failure) => Err(failure.clone()),
        }
    }

    pub(super) fn wait_for(&self, generation: u64) -> Result<(), Failure> {
        let mut waiting = self.waiting.lock();
        while self.ingested()? < generation {
            self.changed.wait(&mut waiting);
        }
        Ok(())
    }

    pub(super) fn set_ingested(&self, generation: u64) {
        self.ingested.store(generation, Ordering::Release);
        self.wake();
    }

    /// Only the first failure is kept.
    pub(super) fn fail(&self, failure: Failure) {
        self.failure.get_or_init(|| failure);
        self.wake();
    }

    pub(super) fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// Ends long work early once the back end is dropped.
    #[inline]
    pub(super) fn check_running(&self) -> Result<(), Failure> {
        if self.is_stopped() { Err(Failure::transient("the state was closed")) } else { Ok(()) }
    }

    fn wake(&self) {
        let _waiting = self.waiting.lock();
        self.changed.notify_all();
    }
}
