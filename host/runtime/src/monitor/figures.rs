//! A job's graph with its figures, as the API shows them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Counts, Totals};
use crate::topology::Transport;

/// A job at one moment.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Figures {
    /// Of the job as a whole.
    pub overall: Overall,
    /// Of its parts.
    pub graph: Graph,
}

impl Figures {
    /// The counts alone, without what holds only while the job runs.
    #[must_use]
    pub fn at_rest(mut self) -> Self {
        let Self { overall, graph } = &mut self;
        (overall.rates, overall.backpressure, overall.time.watermark_lag_ms) = Default::default();
        graph.bottleneck = None;
        for node in &mut graph.nodes {
            (node.rates, node.busy, node.backpressure, node.time.watermark_lag_ms) =
                Default::default();
            for subtask in &mut node.subtasks {
                (subtask.rates, subtask.busy, subtask.backpressure) = Default::default();
            }
        }
        self
    }
}

/// The figures of a job as a whole. Rates and shares of time span the last five seconds.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Overall {
    /// The subtasks of each node that does not give its own number.
    pub parallelism: usize,
    /// Since the job's first start.
    #[serde(flatten)]
    pub totals: Totals,
    /// Read by sources and written by sinks.
    #[serde(flatten)]
    pub rates: Rates,
    /// The largest share of its time that a subtask waits for room downstream.
    pub backpressure: f64,
    /// The least watermark of any node.
    #[serde(flatten)]
    pub time: EventTime,
    /// The share of the input that has been read, from 0 to 1, if it has an end.
    pub share_read: Option<f64>,
}

/// Records per second.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
pub struct Rates {
    /// Coming in.
    pub records_in_per_second: f64,
    /// Going out.
    pub records_out_per_second: f64,
}

/// How far event time has come. Both are null before the first watermark and after the last.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct EventTime {
    /// The watermark.
    pub watermark: Option<String>,
    /// How far it is behind the wall clock, while the job runs.
    pub watermark_lag_ms: Option<i64>,
}

/// A job's nodes and edges, and what holds them back.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Graph {
    /// Each after all that feed it.
    pub nodes: Vec<NodeStatus>,
    /// The edges between them.
    pub edges: Vec<EdgeStatus>,
    /// The node that limits the job's speed, if it runs as fast as it can.
    pub bottleneck: Option<Bottleneck>,
    /// The source that event time waits for.
    pub watermark_holder: Option<WatermarkHolder>,
}

/// One node of a job.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = Node)]
pub struct NodeStatus {
    /// Its name.
    pub name: String,
    /// `source`, `operator` or `sink`.
    pub role: String,
    /// Its `type` or its `use`.
    pub kind: String,
    /// Its number of subtasks.
    pub parallelism: usize,
    /// The outputs that its tail samples. `written` is what a sink takes.
    pub outputs: Vec<String>,
    /// Whether it can hold state and timers.
    pub has_state: bool,
    /// Since the job's first start.
    #[serde(flatten)]
    pub counts: Counts,
    /// The place and the cause of the first record that it set aside since the job last started.
    pub first_error: Option<String>,
    /// Of all its subtasks.
    #[serde(flatten)]
    pub rates: Rates,
    /// The largest share of its time that a subtask works.
    pub busy: f64,
    /// The largest share of its time that a subtask waits for room downstream.
    pub backpressure: f64,
    /// The rate of the subtask with the most records over the mean rate: 1 is even.
    pub skew: f64,
    /// Of the slowest subtask.
    #[serde(flatten)]
    pub time: EventTime,
    /// What holds its watermark back: a source's split, or else the node that feeds an input.
    pub held_by: Option<String>,
    /// What a source with an end has yet to read.
    pub lag: Option<Lag>,
    /// By number.
    pub subtasks: Vec<SubtaskStatus>,
}

/// One subtask of a node.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = Subtask)]
pub struct SubtaskStatus {
    /// Its number.
    pub subtask: usize,
    /// In this attempt.
    pub records_in: u64,
    /// Its rates.
    #[serde(flatten)]
    pub rates: Rates,
    /// The share of its time that it works.
    pub busy: f64,
    /// The share of its time that it waits for room downstream.
    pub backpressure: f64,
    /// Its watermark.
    pub watermark: Option<String>,
}

/// What a source has yet to read.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Lag {
    /// How much.
    pub unread: u64,
    /// `bytes` or `records`.
    pub unit: String,
    /// The share that it has read, from 0 to 1.
    pub share_read: f64,
}

/// One output of a node, feeding one input of another.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = Edge)]
pub struct EdgeStatus {
    /// The sending node.
    pub from: String,
    /// Its output.
    pub output: String,
    /// The receiving node.
    pub to: String,
    /// Its input.
    pub input: String,
    /// How records travel.
    pub transport: Transport,
    /// The fields of the key.
    pub key: Option<Vec<String>>,
}

/// The node that limits a job's speed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Bottleneck {
    /// Its name.
    pub node: String,
    /// One plain sentence.
    pub explanation: String,
}

/// The source that event time waits for.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WatermarkHolder {
    /// Its name.
    pub node: String,
    /// Its split that is furthest behind.
    pub split: String,
    /// One plain sentence.
    pub explanation: String,
}
