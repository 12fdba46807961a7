//! A priority queue of timers, as a heap of sorted runs.
//!
//! The timers of one call make one run. They come nearly sorted, and mostly after those of the call
//! before, so the heap is small and its top seldom changes.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use crate::row::{read_timer, take_sized, write_sized};

/// A run's place in a half-filled heap, and the rounding of its allocation.
const RUN_OVERHEAD: usize = 2 * size_of::<Run>() + 16;

/// Holds the bytes of timers' rows.
#[derive(Default)]
pub(super) struct Queue {
    runs: BinaryHeap<Run>,
    bytes: usize,
}

struct Run {
    /// That of the first timer left.
    time: i64,
    taken: usize,
    timers: Vec<u8>,
}

impl Run {
    fn left(&self) -> impl Iterator<Item = &[u8]> {
        let mut left = &self.timers[self.taken..];
        std::iter::from_fn(move || take_sized(&mut left))
    }
}

impl Queue {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds timers that are sorted by time.
    pub(super) fn push_run(&mut self, sorted: &[&[u8]]) {
        let Some(first) = sorted.first() else { return };
        let mut timers = Vec::with_capacity(sorted.iter().map(|timer| timer.len() + 1).sum());
        sorted.iter().for_each(|timer| write_sized(timer, &mut timers));
        self.bytes += timers.capacity() + RUN_OVERHEAD;
        self.runs.push(Run { time: read_timer(first).0, taken: 0, timers });
    }

    #[inline]
    pub(super) fn first_time(&self) -> Option<i64> {
        self.runs.peek().map(|run| run.time)
    }

    pub(super) fn first(&self) -> Option<&[u8]> {
        self.runs.peek()?.left().next()
    }

    /// Removes the first timer, and shows it to `take`.
    #[inline]
    pub(super) fn pop(&mut self, take: impl FnOnce(&[u8])) {
        let Some(mut top) = self.runs.peek_mut() else { return };
        let run = &mut *top;
        let mut left = &run.timers[run.taken..];
        take(take_sized(&mut left).unwrap_or_default());
        run.taken = run.timers.len() - left.len();
        match take_sized(&mut left) {
            Some(next) => run.time = read_timer(next).0,
            None => self.bytes -= PeekMut::pop(top).timers.capacity() + RUN_OVERHEAD,
        }
    }

    /// All timers, in no order.
    pub(super) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.runs.iter().flat_map(Run::left)
    }
}

/// The earliest run is the greatest, which the heap keeps on top.
impl Ord for Run {
    fn cmp(&self, other: &Self) -> Ordering {
        other.time.cmp(&self.time)
    }
}

impl PartialOrd for Run {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        self.time == other.time
    }
}

impl Eq for Run {}
