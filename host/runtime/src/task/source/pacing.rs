//! What holds a source's subtasks back together: its `rate`, and the slowest one's watermark.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rillgate_model::time::NO_TIME;

/// How much of a rate's time one read may take.
const PORTION: Duration = Duration::from_millis(5);

/// How much lost time a throttled source may make up for.
const BURST: Duration = Duration::from_millis(20);

/// By how many records a subtask may lead the slowest. Counting records, not event time, suits
/// every scale of time, and bounds the state that waits for the watermark.
const MAX_LEAD_RECORDS: usize = 100_000;

const DRIFT_PAUSE: Duration = Duration::from_millis(1);

/// A source's rate, shared so that one busy subtask may use all of it.
pub(super) struct Throttle {
    per_second: f64,
    next_read: Mutex<Instant>,
}

impl Throttle {
    pub(super) fn new(per_second: f64) -> Self {
        // The floor keeps every delay within what a `Duration` holds.
        Self { per_second: per_second.max(1e-6), next_read: Mutex::new(Instant::now()) }
    }

    /// The most records of one read.
    pub(super) fn portion(&self) -> usize {
        ((self.per_second * PORTION.as_secs_f64()) as usize).max(1)
    }

    /// How long until the next read, unless it may happen now.
    pub(super) fn delay(&self, now: Instant) -> Option<Duration> {
        self.next_read.lock().checked_duration_since(now).filter(|delay| !delay.is_zero())
    }

    pub(super) fn spend(&self, records: usize, now: Instant) {
        let mut next_read = self.next_read.lock();
        let earliest = now.checked_sub(BURST).unwrap_or(now);
        *next_read =
            earliest.max(*next_read) + Duration::from_secs_f64(records as f64 / self.per_second);
    }
}

/// The watermark of each subtask of one source.
pub(super) struct Standings(Vec<AtomicI64>);

impl Standings {
    pub(super) fn new(subtasks: usize) -> Self {
        Self((0..subtasks).map(|_| AtomicI64::new(NO_TIME)).collect())
    }
}

/// Pauses a subtask that is far ahead. The slowest is never paused.
pub(super) struct Drift {
    standings: Arc<Standings>,
    subtask: usize,
    /// The reads that lead the slowest subtask: the records of each, and the watermark after it.
    lead: VecDeque<(usize, i64)>,
    lead_records: usize,
}

impl Drift {
    pub(super) fn new(standings: Arc<Standings>, subtask: usize) -> Self {
        Self { standings, subtask, lead: VecDeque::new(), lead_records: 0 }
    }

    pub(super) fn publish(&self, watermark: i64) {
        self.standings.0[self.subtask].store(watermark, Ordering::Relaxed);
    }

    pub(super) fn note(&mut self, records: usize, watermark: i64) {
        if records > 0 {
            self.lead.push_back((records, watermark));
            self.lead_records += records;
        }
    }

    /// How long to pause, unless the subtask may read.
    pub(super) fn delay(&mut self) -> Option<Duration> {
        let slowest =
            self.standings.0.iter().map(|watermark| watermark.load(Ordering::Relaxed)).min()?;
        while let Some((records, _)) =
            self.lead.pop_front_if(|(_, watermark)| *watermark <= slowest)
        {
            self.lead_records -= records;
        }
        (self.lead_records > MAX_LEAD_RECORDS).then_some(DRIFT_PAUSE)
    }
}
