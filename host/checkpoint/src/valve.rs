//! One watermark from many: those of a task's channels, or of a source's splits.

use std::collections::BTreeSet;

use rillgate_model::time::{END_OF_TIME, NO_TIME};

/// The least watermark of the inputs that are neither idle nor ended. It never goes back.
#[derive(Debug, Clone)]
pub struct Valve {
    watermarks: Vec<i64>,
    /// The inputs that hold the watermark back, slowest first.
    active: BTreeSet<(i64, usize)>,
    idle: BTreeSet<(i64, usize)>,
    output: i64,
}

impl Valve {
    /// A valve whose `inputs` all hold it back, from before the first watermark.
    pub fn new(inputs: usize) -> Self {
        Self {
            watermarks: vec![NO_TIME; inputs],
            active: (0..inputs).map(|input| (NO_TIME, input)).collect(),
            idle: BTreeSet::new(),
            output: if inputs == 0 { END_OF_TIME } else { NO_TIME },
        }
    }

    /// Makes `input` hold the watermark back anew, from `watermark`. It may be the next new one.
    pub fn reopen(&mut self, input: usize, watermark: i64) {
        if input == self.watermarks.len() {
            self.watermarks.push(watermark);
        }
        let old = (std::mem::replace(&mut self.watermarks[input], watermark), input);
        self.active.remove(&old);
        self.idle.remove(&old);
        self.active.insert((watermark, input));
    }

    /// A valve that stays idle, and does not end, when it has no input left.
    pub fn endless(mut self) -> Self {
        if self.watermarks.is_empty() {
            self.output = NO_TIME;
        }
        self.idle.insert((NO_TIME, usize::MAX));
        self
    }

    /// The combined watermark.
    pub fn watermark(&self) -> i64 {
        self.output
    }

    /// One input's watermark.
    pub fn watermark_of(&self, input: usize) -> i64 {
        self.watermarks[input]
    }

    /// The input that holds the watermark back.
    pub fn slowest(&self) -> Option<usize> {
        self.active.first().map(|&(_, input)| input)
    }

    /// Whether every input that has not ended is idle, and there is one.
    pub fn is_idle(&self) -> bool {
        self.active.is_empty() && !self.idle.is_empty()
    }

    /// Takes an input's watermark, which also wakes it. [`END_OF_TIME`] ends it.
    pub fn advance(&mut self, input: usize, watermark: i64) {
        let old = (self.watermarks[input], input);
        if self.active.remove(&old) || self.idle.remove(&old) {
            self.watermarks[input] = watermark.max(old.0);
            if watermark != END_OF_TIME {
                self.active.insert((self.watermarks[input], input));
            }
            self.settle();
        }
    }

    /// Stops waiting for an input until its next watermark.
    pub fn set_idle(&mut self, input: usize) {
        let entry = (self.watermarks[input], input);
        if self.active.remove(&entry) {
            self.idle.insert(entry);
            self.settle();
        }
    }

    /// Takes a combined watermark that was reached before a restore.
    pub fn raise(&mut self, watermark: i64) {
        self.output = self.output.max(watermark);
    }

    fn settle(&mut self) {
        // With all idle, the fastest counts, so that the order in which they fell silent does not.
        let deciding = self.active.first().or(self.idle.last());
        self.raise(deciding.map_or(END_OF_TIME, |&(watermark, _)| watermark));
    }
}
