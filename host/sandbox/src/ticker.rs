//! The beat at which running guests are made to look at their stopwatches.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

pub(crate) const TICK: Duration = Duration::from_millis(10);

/// A thread that advances the engine's epoch while any call runs, and is parked otherwise.
pub(crate) struct Ticker {
    demand: Arc<Demand>,
    thread: Thread,
}

#[derive(Default)]
struct Demand {
    calls: AtomicUsize,
    ended: AtomicBool,
}

/// Keeps the ticker going until it is dropped.
pub(crate) struct Ticking<'a>(&'a Demand);

impl Ticker {
    pub(crate) fn start(engine: Engine) -> std::io::Result<Self> {
        let demand = Arc::new(Demand::default());
        let seen = demand.clone();
        let handle = thread::Builder::new().name("epoch".to_owned()).spawn(move || {
            while !seen.ended.load(SeqCst) {
                if seen.calls.load(SeqCst) == 0 {
                    thread::park();
                }
                // Sleeping after every wake-up spares a stream of short calls a wake-up each.
                thread::sleep(TICK);
                engine.increment_epoch();
            }
        })?;
        Ok(Self { demand, thread: handle.thread().clone() })
    }

    pub(crate) fn during_call(&self) -> Ticking<'_> {
        if self.demand.calls.fetch_add(1, SeqCst) == 0 {
            self.thread.unpark();
        }
        Ticking(&self.demand)
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        self.0.calls.fetch_sub(1, SeqCst);
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.demand.ended.store(true, SeqCst);
        self.thread.unpark();
    }
}
