//! Adds up the time that a subtask spends in one way.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Other threads see a stretch while it lasts, as a call or a wait may be long.
#[derive(Default)]
pub(crate) struct Stopwatch(Mutex<(Duration, Option<Instant>)>);

impl Stopwatch {
    pub(crate) fn time<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        self.0.lock().1 = Some(start);
        let result = work();
        let mut state = self.0.lock();
        *state = (state.0 + start.elapsed(), None);
        result
    }

    pub(super) fn total(&self) -> Duration {
        let state = self.0.lock();
        state.0 + state.1.map_or(Duration::ZERO, |start| start.elapsed())
    }
}
