//! A run's figures, which outlast its attempts.

mod counts;
mod diagnosis;
mod fields;
mod figures;
mod history;
mod meter;
mod report;
mod stopwatch;
mod survey;
mod tail;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

pub use counts::Counts;
pub(crate) use fields::{FieldNotes, FieldWatcher};
pub use figures::{
    Bottleneck, EdgeStatus, EventTime, Figures, Graph, Lag, NodeStatus, Overall, Rates,
    SubtaskStatus, WatermarkHolder,
};
pub(crate) use history::millis;
pub use history::{
    CheckpointDetail, CheckpointEntry, CheckpointKind, CheckpointStatus, NodeFigures,
    SubtaskFigures,
};
pub(crate) use meter::Meter;
use meter::NodeNotes;
use parking_lot::Mutex;
pub use report::{NodeReport, Progress, Report, Status, Totals};
use rillgate_model::job::Role;
use rillgate_model::time::END_OF_TIME;
pub(crate) use stopwatch::Stopwatch;
use survey::{Readings, Survey, rounded};
pub use tail::Sampled;

use crate::Program;
use crate::journal::Journal;
use crate::restore::Restored;
use crate::topology::Topology;

/// How many checkpoints the history holds.
const HISTORY: usize = 1000;

/// Over how many measurements rates are taken.
const MEASUREMENTS: usize = 5;

pub(crate) struct Monitor {
    program: Arc<Program>,
    journal: Journal,
    started: Instant,
    fields: Arc<FieldNotes>,
    /// By node.
    notes: Vec<Arc<NodeNotes>>,
    meters: Mutex<Meters>,
    history: Mutex<VecDeque<CheckpointDetail>>,
}

/// Those of the present attempt, or of the last.
#[derive(Default)]
struct Meters {
    /// None before the first attempt.
    topology: Option<Topology>,
    nodes: Vec<NodeMeters>,
    /// Oldest first. It is empty unless the attempt's tasks run.
    measurements: VecDeque<Readings>,
}

#[derive(Default)]
struct NodeMeters {
    /// What the run's first attempt restored.
    before_run: Option<Counts>,
    /// What the present attempt restored.
    before_attempt: Counts,
    subtasks: Vec<Arc<Meter>>,
}

impl NodeMeters {
    fn since_start(&self) -> Counts {
        let mut counts = self.before_attempt.clone();
        self.subtasks.iter().for_each(|meter| counts.add(&meter.counts()));
        counts
    }

    fn in_run(&self) -> Counts {
        self.since_start().since(self.before_run.as_ref().unwrap_or(&self.before_attempt))
    }
}

impl Meters {
    fn read(&self) -> Readings {
        let read = |node: &NodeMeters| node.subtasks.iter().map(|meter| meter.read()).collect();
        Readings { at: Instant::now(), nodes: self.nodes.iter().map(read).collect() }
    }
}

impl Monitor {
    pub(crate) fn new(program: Arc<Program>, journal: &Journal) -> Self {
        let indexes = 0..program.job.nodes.len();
        let notes = |index| Arc::new(NodeNotes::new(program.clone(), index, journal.clone()));
        let nodes = indexes.clone().map(|_| NodeMeters::default()).collect();
        Self {
            journal: journal.clone(),
            started: Instant::now(),
            fields: Arc::new(FieldNotes::new(program.clone(), journal.clone())),
            notes: indexes.map(notes).collect(),
            meters: Mutex::new(Meters { nodes, ..Meters::default() }),
            history: Mutex::default(),
            program,
        }
    }

    /// Sets the counts back to those of the snapshot that an attempt starts from.
    pub(crate) fn begin_attempt(&self, topology: &Topology, restored: &Restored) {
        let mut meters = self.meters.lock();
        meters.topology = Some(topology.clone());
        for (index, node) in meters.nodes.iter_mut().enumerate() {
            node.before_attempt =
                restored.node(index).map(|n| n.counts.clone()).unwrap_or_default();
            node.before_run.get_or_insert_with(|| node.before_attempt.clone());
            let meter = |_| Arc::new(Meter::new(self.notes[index].clone()));
            node.subtasks = (0..topology.parallelism[index]).map(meter).collect();
        }
    }

    /// Rates are taken from now until [`Self::end_attempt`].
    pub(crate) fn begin_measuring(&self) {
        let mut meters = self.meters.lock();
        meters.measurements = [meters.read()].into();
    }

    pub(crate) fn end_attempt(&self) {
        self.meters.lock().measurements.clear();
    }

    pub(crate) fn measure(&self) {
        let mut meters = self.meters.lock();
        if !meters.measurements.is_empty() {
            let readings = meters.read();
            meters.measurements.push_back(readings);
        }
        if meters.measurements.len() > MEASUREMENTS {
            meters.measurements.pop_front();
        }
    }

    pub(crate) fn meter(&self, node: usize, subtask: usize) -> Arc<Meter> {
        self.meters.lock().nodes[node].subtasks[subtask].clone()
    }

    pub(crate) fn watch_fields(
        &self,
        edge: usize,
        columns: impl Iterator<Item = usize>,
    ) -> FieldWatcher {
        FieldWatcher::new(self.fields.clone(), edge, columns.collect())
    }

    pub(crate) fn add_checkpoint(&self, entry: CheckpointEntry) {
        let id = entry.id;
        let mut history = self.history.lock();
        if history.len() == HISTORY {
            history.pop_front();
        }
        history.push_back(CheckpointDetail {
            entry,
            explanation: String::new(),
            nodes: Vec::new(),
        });
        drop(history);
        self.update_checkpoint(id, |_| {});
    }

    pub(crate) fn update_checkpoint(&self, id: u64, change: impl FnOnce(&mut CheckpointDetail)) {
        let mut history = self.history.lock();
        let Some(detail) = history.iter_mut().rfind(|detail| detail.entry.id == id) else { return };
        change(detail);
        detail.entry.path = detail.entry.path.as_ref().map(|path| self.program.job.redact(path));
        detail.explanation = diagnosis::explain_checkpoint(detail);
        let detail = detail.clone();
        drop(history);
        self.journal.observer().checkpoint_changed(&detail);
    }

    pub(crate) fn tail(&self, node: usize, after: u64) -> Vec<Sampled> {
        self.notes.get(node).map(|notes| notes.tail.after(after)).unwrap_or_default()
    }

    pub(crate) fn figures(&self) -> Figures {
        let meters = self.meters.lock();
        let Some(topology) = &meters.topology else { return Figures::default() };
        let (program, earlier) = (&*self.program, meters.measurements.front());
        let survey = Survey { program, topology, now: &meters.read(), earlier };
        let status = |(index, node): (usize, &NodeMeters)| NodeStatus {
            counts: node.since_start(),
            first_error: self.notes[index].first_error(),
            ..survey.node(index)
        };
        let nodes: Vec<NodeStatus> = meters.nodes.iter().enumerate().map(status).collect();

        let sources = || program.sources().map(|(index, _)| &nodes[index]);
        let sinks = program.sinks().map(|(index, _)| &nodes[index]);
        let shares: Option<Vec<f64>> =
            sources().map(|node| node.lag.as_ref().map(|lag| lag.share_read)).collect();
        let watermark = (0..nodes.len()).map(|node| survey.watermark(node)).min();
        let overall = Overall {
            parallelism: topology.default_parallelism,
            totals: self.totals(nodes.iter().map(|node| node.counts.clone())),
            rates: Rates {
                records_in_per_second: rounded(
                    sources().map(|node| node.rates.records_in_per_second).sum(),
                ),
                records_out_per_second: rounded(
                    sinks.map(|node| node.rates.records_out_per_second).sum(),
                ),
            },
            backpressure: nodes.iter().map(|node| node.backpressure).fold(0.0, f64::max),
            time: survey.event_time(watermark.unwrap_or(END_OF_TIME)),
            share_read: shares
                .and_then(|shares| shares.into_iter().reduce(f64::min))
                .filter(|_| self.program.is_bounded()),
        };
        let graph = Graph {
            edges: survey.edges(),
            bottleneck: diagnosis::bottleneck(&survey, &nodes),
            watermark_holder: diagnosis::watermark_holder(&survey),
            nodes,
        };
        Figures { overall, graph }
    }

    pub(crate) fn last_completed(&self) -> Option<u64> {
        let history = self.history.lock();
        let mut entries = history.iter().map(|detail| &detail.entry);
        entries.rfind(|entry| entry.status == CheckpointStatus::Completed).map(|entry| entry.id)
    }

    pub(crate) fn progress(&self) -> Progress {
        let totals = self.totals(self.meters.lock().nodes.iter().map(NodeMeters::in_run));
        let share_read = self.figures().overall.share_read;
        Progress { totals, share_read, checkpoint: self.last_completed() }
    }

    /// Gives the last warnings, and the account of the run.
    pub(crate) fn conclude(
        &self,
        status: Status,
        failure: Option<String>,
        restarts: u32,
    ) -> Report {
        self.fields.conclude();
        let checkpoints = self.history.lock().iter().cloned().collect();
        let nodes = &self.meters.lock().nodes;
        let reports = self.program.job.nodes.iter().enumerate().map(|(index, node)| NodeReport {
            name: node.name.clone(),
            role: node.role.word(),
            parallelism: nodes[index].subtasks.len(),
            counts: nodes[index].in_run(),
            first_error: self.notes[index].first_error(),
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
