//! How many rows to offer in the next call.
//!
//! A [`Search`] narrows a failed call down to one row and then widens again. It widens by doubling,
//! so a failed call never holds many more rows than succeeded before it, and any pattern of bad
//! rows costs linear time. A [`CallSize`] remembers across batches how many rows fit the limits.

use std::ops::Range;

/// The way through one run of rows.
pub(crate) struct Search {
    rows: usize,
    /// A row before this one is thought to be bad.
    suspect_end: usize,
    /// The rows before this one go singly.
    single_end: usize,
}

impl Search {
    pub(crate) fn new() -> Self {
        Self { rows: usize::MAX, suspect_end: 0, single_end: 0 }
    }

    /// The most rows for a call that starts at `row`.
    pub(crate) fn rows_from(&self, row: usize) -> usize {
        if row < self.single_end { 1 } else { self.rows }
    }

    pub(crate) fn succeeded(&mut self, rows: &Range<usize>) {
        self.rows = match self.suspect_end.saturating_sub(rows.end) {
            0 => self.rows.max(2 * rows.len()),
            suspects => suspects.div_ceil(2),
        };
    }

    /// Several rows failed together. The guest may have `named` one of them, counting from 0.
    ///
    /// That row is not blamed until it has failed alone, after the rows before it: one of those
    /// may prove bad too, and without its writes the named row may be fine.
    pub(crate) fn failed(&mut self, rows: &Range<usize>, named: Option<usize>) {
        let named = named.filter(|&row| row < rows.len());
        let half = rows.len() / 2;
        let before = match named {
            // A guest that always names its last row would otherwise lose one row per call.
            Some(row) if rows.start < self.suspect_end => row.min(half),
            Some(row) => row,
            None => half,
        };
        self.rows = before.max(1);
        self.suspect_end = named.map_or(rows.end, |row| rows.start + row + 1);
    }

    /// Several rows ran out of time. Halving would wait out the limit at every step.
    pub(crate) fn timed_out(&mut self, rows: &Range<usize>) {
        self.single_end = rows.end;
    }

    /// One row failed alone, and is left behind.
    pub(crate) fn blamed(&mut self) {
        self.rows = 1;
        self.suspect_end = 0;
    }
}

/// After this many easy calls of full size, twice the size is worth a try.
const EASY_CALLS_TO_GROW: u32 = 32;

/// The most rows that a call may hold, lowered by overruns and slowly raised again.
pub(crate) struct CallSize {
    rows: usize,
    easy_calls: u32,
}

impl CallSize {
    pub(crate) fn new() -> Self {
        Self { rows: usize::MAX, easy_calls: 0 }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    pub(crate) fn lower_to(&mut self, rows: usize) {
        *self = Self { rows, easy_calls: 0 };
    }

    /// A call of `rows` succeeded with time to spare.
    pub(crate) fn was_easy(&mut self, rows: usize) {
        if rows == self.rows {
            self.easy_calls += 1;
            if self.easy_calls == EASY_CALLS_TO_GROW {
                *self = Self { rows: 2 * rows, easy_calls: 0 };
            }
        }
    }
}
