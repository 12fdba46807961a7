//! A run's figures, which outlast its attempts.

mod counts;
mod fields;
mod history;
mod meter;
mod report;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

pub use counts::Counts;
pub(crate) use fields::{FieldNotes, FieldWatcher, similar_field};
pub(crate) use history::millis;
pub use history::{CheckpointEntry, CheckpointKind, CheckpointStatus, NodeFigures, SubtaskFigures};
use meter::FirstError;
pub(crate) use meter::Meter;
use parking_lot::Mutex;
pub use report::{NodeReport, Progress, Report, Status, Totals};
use rillgate_model::job::Role;

use crate::Program;
use crate::journal::Journal;
use crate::restore::Restored;
use crate::topology::Topology;

/// How many checkpoints the history holds.
const HISTORY: usize = 1000;

pub(crate) struct Monitor {
    program: Arc<Program>,
    started: Instant,
    fields: Arc<FieldNotes>,
    nodes: Mutex<Vec<NodeMeters>>,
    history: Mutex<VecDeque<CheckpointEntry>>,
}

struct NodeMeters {
    parallelism: usize,
    /// What the run's first attempt restored.
    before_run: Option<Counts>,
    /// What the present attempt restored.
    before_attempt: Counts,
    meters: Vec<Arc<Meter>>,
    first_error: Arc<FirstError>,
}

impl NodeMeters {
    fn since_start(&self) -> Counts {
        let mut counts = self.before_attempt.clone();
        self.meters.iter().for_each(|meter| counts.add(&meter.counts()));
        counts
    }

    fn in_run(&self) -> Counts {
        self.since_start().since(self.before_run.as_ref().unwrap_or(&self.before_attempt))
    }
}

impl Monitor {
    pub(crate) fn new(program: Arc<Program>, journal: &Journal) -> Self {
        let nodes = program.job.nodes.iter().map(|node| NodeMeters {
            parallelism: 0,
            before_run: None,
            before_attempt: Counts::default(),
            meters: Vec::new(),
            first_error: Arc::new(FirstError::new(node.title(), journal.clone())),
        });
        Self {
            started: Instant::now(),
            fields: Arc::new(FieldNotes::new(program.clone(), journal.clone())),
            nodes: Mutex::new(nodes.collect()),
            history: Mutex::default(),
            program,
        }
    }

    /// Sets the counts back to those of the snapshot that an attempt starts from.
    pub(crate) fn begin_attempt(&self, topology: &Topology, restored: &Restored) {
        for (index, node) in self.nodes.lock().iter_mut().enumerate() {
            node.parallelism = topology.parallelism[index];
            node.before_attempt =
                restored.node(index).map(|n| n.counts.clone()).unwrap_or_default();
            node.before_run.get_or_insert_with(|| node.before_attempt.clone());
            node.meters.clear();
        }
    }

    /// The meter for one more subtask of `node`.
    pub(crate) fn add_meter(&self, node: usize) -> Arc<Meter> {
        let node = &mut self.nodes.lock()[node];
        let meter = Arc::new(Meter::new(node.first_error.clone()));
        node.meters.push(meter.clone());
        meter
    }

    pub(crate) fn watch_fields(
        &self,
        edge: usize,
        columns: impl Iterator<Item = usize>,
    ) -> FieldWatcher {
        FieldWatcher::new(self.fields.clone(), edge, columns.collect())
    }

    pub(crate) fn add_checkpoint(&self, entry: CheckpointEntry) {
        let mut history = self.history.lock();
        if history.len() == HISTORY {
            history.pop_front();
        }
        history.push_back(entry);
    }

    pub(crate) fn update_checkpoint(&self, id: u64, change: impl FnOnce(&mut CheckpointEntry)) {
        if let Some(entry) = self.history.lock().iter_mut().rfind(|entry| entry.id == id) {
            change(entry);
        }
    }

    pub(crate) fn progress(&self) -> Progress {
        let completed = |entry: &&CheckpointEntry| entry.status == CheckpointStatus::Completed;
        let checkpoint = self.history.lock().iter().rfind(completed).map(|entry| entry.id);
        let nodes = self.nodes.lock();
        let shares = self.program.sources().map(|(source, _)| {
            let mut parts = nodes[source].meters.iter().map(|meter| meter.progress());
            let (done, total) = parts.try_fold((0.0, 0.0), |(done, total), part| {
                part.map(|part| (done + part.done as f64, total + part.total as f64))
            })?;
            (total > 0.0).then(|| done / total)
        });
        let shares: Option<Vec<f64>> = shares.collect();
        Progress {
            totals: self.totals(nodes.iter().map(NodeMeters::in_run)),
            share_read: shares.and_then(|shares| shares.into_iter().reduce(f64::min)),
            checkpoint,
        }
    }

    /// Gives the last warnings, and the account of the run.
    pub(crate) fn conclude(
        &self,
        status: Status,
        failure: Option<String>,
        restarts: u32,
    ) -> Report {
        self.fields.conclude();
        let job = &self.program.job;
        let mut checkpoints = Vec::from_iter(self.history.lock().iter().cloned());
        for path in checkpoints.iter_mut().filter_map(|entry| entry.path.as_mut()) {
            *path = job.redact(path);
        }
        let nodes = self.nodes.lock();
        let reports = job.nodes.iter().zip(nodes.iter()).map(|(node, meters)| NodeReport {
            name: node.name.clone(),
            role: node.role.word(),
            parallelism: meters.parallelism,
            counts: meters.in_run(),
            first_error: meters.first_error.story().map(|story| job.redact(story)),
        });
        Report {
            status,
            failure,
            totals: self.totals(nodes.iter().map(NodeMeters::in_run)),
            since_start: self.totals(nodes.iter().map(NodeMeters::since_start)),
            restarts,
            duration_ms: millis(self.started.elapsed()),
            nodes: reports.collect(),
            checkpoints,
        }
    }

    fn totals(&self, by_node: impl Iterator<Item = Counts>) -> Totals {
        let mut totals = Totals::default();
        for (node, counts) in self.program.job.nodes.iter().zip(by_node) {
            match node.role {
                Role::Source(_) => totals.records_in += counts.records_in,
                Role::Sink => totals.records_out += counts.records_out,
                Role::Operator(_) => {}
            }
            totals.late += counts.late;
            totals.errors += counts.errors;
        }
        totals
    }
}
