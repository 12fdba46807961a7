//! Timers, of which only the net change of a call reaches the host.

use crate::{Context, wit};

/// What a timer goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clock {
    /// The records' own time. The timer fires once the watermark is at or past its time.
    Event,
    /// The wall clock.
    Processing,
}

impl Clock {
    pub(crate) fn from_wit(clock: wit::Clock) -> Self {
        match clock {
            wit::Clock::Event => Self::Event,
            wit::Clock::Processing => Self::Processing,
        }
    }

    pub(crate) fn to_wit(self) -> wit::Clock {
        match self {
            Self::Event => wit::Clock::Event,
            Self::Processing => wit::Clock::Processing,
        }
    }
}

/// A timer that is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timer {
    /// The clock that it was set on.
    pub clock: Clock,
    /// The time that it was set for.
    pub time: i64,
}

struct Change {
    key: u32,
    time: i64,
    set: bool,
}

/// The changes to one clock's timers.
pub(crate) struct TimerBuffer {
    clock: wit::Clock,
    changes: Vec<Change>,
    /// For each key, the position of its latest change. A busy key often repeats that.
    latest: Vec<Option<u32>>,
    keys: Vec<u32>,
    times: Vec<i64>,
}

impl TimerBuffer {
    pub(crate) fn new(clock: Clock) -> Self {
        let clock = clock.to_wit();
        Self { clock, changes: Vec::new(), latest: Vec::new(), keys: Vec::new(), times: Vec::new() }
    }

    #[inline]
    pub(crate) fn change(&mut self, cx: &Context, key: u32, time: i64, set: bool) {
        if self.latest.is_empty() {
            self.latest.resize(cx.call.keys.len(), None);
        }
        let latest = &mut self.latest[key as usize];
        match latest.map(|position| &mut self.changes[position as usize]) {
            Some(change) if change.time == time => change.set = set,
            _ => {
                *latest = Some(self.changes.len() as u32);
                self.changes.push(Change { key, time, set });
            }
        }
    }

    pub(crate) fn flush(&mut self, cx: &Context) {
        if self.changes.iter().any(|change| !change.set) {
            // Of several changes to one timer, the last counts.
            self.changes.reverse();
            self.changes.sort_by_key(|change| (change.key, change.time));
            self.changes.dedup_by_key(|change| (change.key, change.time));
        }
        if self.select(false) {
            cx.imports.delete_timers(self.clock, &self.keys, &self.times);
        }
        if self.select(true) {
            cx.imports.set_timers(self.clock, &self.keys, &self.times);
        }
    }

    /// Fills `keys` and `times` with the changes of one kind, and tells whether there are any.
    fn select(&mut self, set: bool) -> bool {
        self.keys.clear();
        self.times.clear();
        for change in self.changes.iter().filter(|change| change.set == set) {
            self.keys.push(change.key);
            self.times.push(change.time);
        }
        !self.keys.is_empty()
    }

    pub(crate) fn reset(&mut self) {
        self.changes.clear();
        self.latest.clear();
    }
}
