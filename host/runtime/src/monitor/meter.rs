//! Where one subtask counts its records and its time.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use rillgate_connectors::Progress;
use rillgate_model::Records;
use rillgate_model::time::NO_TIME;

use super::Counts;
use super::stopwatch::Stopwatch;
use super::tail::{Tail, WRITTEN};
use crate::Program;
use crate::journal::Journal;

/// The figures of one subtask in one attempt. It is written once per batch, not per record.
pub(crate) struct Meter {
    counts: Mutex<Counts>,
    standing: Mutex<Standing>,
    /// The node's own calls and writes.
    pub(crate) working: Stopwatch,
    /// The head of a chain times its task's waits: for input, and for room downstream.
    pub(crate) starved: Stopwatch,
    pub(crate) backpressured: Stopwatch,
    node: Arc<NodeNotes>,
}

/// How far a subtask has come.
#[derive(Clone)]
pub(crate) struct Standing {
    pub(crate) watermark: i64,
    pub(crate) idle: bool,
    /// Of a source with an end.
    pub(crate) progress: Option<Progress>,
    /// Of a source: the split that holds its watermark back.
    pub(crate) slowest_split: Option<String>,
}

/// All of a meter at one moment.
pub(super) struct Reading {
    pub(super) records_in: u64,
    pub(super) records_out: u64,
    pub(super) working: Duration,
    pub(super) starved: Duration,
    pub(super) backpressured: Duration,
    pub(super) standing: Standing,
}

/// What the subtasks of a node note together, throughout a run.
pub(super) struct NodeNotes {
    program: Arc<Program>,
    index: usize,
    journal: Journal,
    /// Of the first record that the node set aside, which is logged at once.
    first_error: OnceLock<String>,
    pub(super) tail: Tail,
}

impl NodeNotes {
    pub(super) fn new(program: Arc<Program>, index: usize, journal: Journal) -> Self {
        let tail = Tail::new(&sampled_outputs(&program, index));
        Self { program, index, journal, first_error: OnceLock::new(), tail }
    }

    pub(super) fn first_error(&self) -> Option<String> {
        self.first_error.get().map(|story| self.program.job.redact(story))
    }
}

/// A node's outputs, and what a sink takes.
pub(super) fn sampled_outputs(program: &Program, node: usize) -> Vec<&str> {
    let written = program.sinks().any(|(sink, _)| sink == node).then_some(WRITTEN);
    written.into_iter().chain(program.outputs(node)).collect()
}

impl Meter {
    pub(super) fn new(node: Arc<NodeNotes>) -> Self {
        let standing =
            Standing { watermark: NO_TIME, idle: false, progress: None, slowest_split: None };
        Self {
            counts: Mutex::default(),
            standing: Mutex::new(standing),
            working: Stopwatch::default(),
            starved: Stopwatch::default(),
            backpressured: Stopwatch::default(),
            node,
        }
    }

    pub(crate) fn count(&self, change: impl FnOnce(&mut Counts)) {
        change(&mut self.counts.lock());
    }

    pub(crate) fn counts(&self) -> Counts {
        self.counts.lock().clone()
    }

    /// Counts records that were set aside, of which `story` tells the first.
    pub(crate) fn count_errors(&self, errors: u64, story: String) {
        self.count(|counts| counts.errors += errors);
        let NodeNotes { program, index, journal, first_error, .. } = &*self.node;
        first_error.get_or_init(|| {
            let title = program.node(*index).title();
            journal.warn(format!("{title} set a record aside; any more are only counted: {story}"));
            story
        });
    }

    pub(crate) fn note(&self, change: impl FnOnce(&mut Standing)) {
        change(&mut self.standing.lock());
    }

    /// Offers some rows that left by `output` to the node's sample.
    pub(crate) fn sample(&self, output: &str, from: &Records, rows: impl Iterator<Item = usize>) {
        self.node.tail.offer(output, from, rows, |text| self.node.program.job.redact(text));
    }

    /// Offers what a sink took to the node's sample.
    pub(crate) fn sample_written(&self, records: &Records) {
        self.sample(WRITTEN, records, 0..records.len());
    }

    pub(super) fn read(&self) -> Reading {
        let Counts { records_in, records_out, .. } = *self.counts.lock();
        Reading {
            records_in,
            records_out,
            working: self.working.total(),
            starved: self.starved.total(),
            backpressured: self.backpressured.total(),
            standing: self.standing.lock().clone(),
        }
    }
}
