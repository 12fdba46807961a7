//! The time that counts against one call, and whether the call may go on.

use std::time::{Duration, Instant};

use crate::Interrupt;
use crate::fault::Fault;

/// A guest is checked at every tick. A far longer gap means that the process stood still, and no
/// record should be blamed for a suspended machine.
const LONGEST_LAP: Duration = Duration::from_millis(100);

pub(crate) struct Stopwatch {
    limit: Duration,
    spent: Duration,
    lap_start: Instant,
    pub(super) interrupt: Interrupt,
}

impl Stopwatch {
    pub(super) fn new(limit: Duration) -> Self {
        let interrupt = Interrupt::default();
        Self { limit, spent: Duration::ZERO, lap_start: Instant::now(), interrupt }
    }

    pub(super) fn restart(&mut self) {
        (self.spent, self.lap_start) = (Duration::ZERO, Instant::now());
    }

    /// The time up to the last check.
    pub(super) fn spent(&self) -> Duration {
        self.spent
    }

    pub(super) fn check(&mut self) -> Result<(), Fault> {
        self.interrupt.check()?;
        self.lap();
        if self.spent > self.limit { Err(Fault::out_of_time(self.limit)) } else { Ok(()) }
    }

    /// Does work of the host's whose time is not the guest's fault.
    pub(crate) fn excluding<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.lap();
        let result = work();
        self.lap_start = Instant::now();
        result
    }

    fn lap(&mut self) {
        let now = Instant::now();
        self.spent += (now - self.lap_start).min(LONGEST_LAP);
        self.lap_start = now;
    }
}
