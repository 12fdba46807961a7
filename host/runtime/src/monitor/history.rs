//! The figures of one checkpoint. `--report` and the API show them, and the server stores them,
//! as they are serialized here.

use std::time::Duration;

use rillgate_model::time::format_time;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::clock::wall_clock;

/// One checkpoint, from its trigger on.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CheckpointEntry {
    /// Its id.
    pub id: u64,
    /// How far it has come.
    pub status: CheckpointStatus,
    /// Why it was taken.
    pub kind: CheckpointKind,
    /// Whether its barriers were allowed to overtake at any subtask.
    pub unaligned: bool,
    /// When it was triggered, as RFC 3339.
    pub triggered_at: String,
    /// From its trigger until its metadata was durable, or it failed.
    pub duration_ms: f64,
    /// The size of all state that it holds.
    pub state_bytes: u64,
    /// The size of the files that it could not share with the checkpoint before.
    pub uploaded_bytes: u64,
    /// The stored size of its records in flight.
    pub in_flight_bytes: u64,
    /// Where it is, as `--from` takes it.
    pub path: Option<String>,
    /// Why it failed.
    pub failure: Option<String>,
}

impl CheckpointEntry {
    pub(crate) fn triggered(id: u64, kind: CheckpointKind) -> Self {
        Self {
            id,
            status: CheckpointStatus::InProgress,
            kind,
            unaligned: false,
            triggered_at: format_time(wall_clock()),
            duration_ms: 0.0,
            state_bytes: 0,
            uploaded_bytes: 0,
            in_flight_bytes: 0,
            path: None,
            failure: None,
        }
    }
}

/// One checkpoint with its figures per node and per subtask.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CheckpointDetail {
    /// Its own figures.
    #[serde(flatten)]
    pub entry: CheckpointEntry,
    /// One plain sentence on what took the time.
    pub explanation: String,
    /// Its figures per node, once it has completed.
    pub nodes: Vec<NodeFigures>,
}

/// How far a checkpoint has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckpointStatus {
    /// It was triggered.
    InProgress,
    /// It is durable.
    Completed,
    /// It was given up.
    Failed,
}

/// Why a checkpoint was taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckpointKind {
    /// The interval had passed, or it was asked for.
    Checkpoint,
    /// To be copied into a savepoint.
    Savepoint,
    /// To stop the job.
    Stop,
    /// To commit the output that followed from the end of input.
    Final,
}

/// One node's part of a checkpoint.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct NodeFigures {
    /// The node's name.
    pub name: String,
    /// The size of its state.
    pub state_bytes: u64,
    /// The size of the files that it stored.
    pub uploaded_bytes: u64,
    /// The stored size of the records on their way to it.
    pub in_flight_bytes: u64,
    /// By subtask.
    pub subtasks: Vec<SubtaskFigures>,
}

/// One subtask's part of a checkpoint. Chained subtasks share their times.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct SubtaskFigures {
    /// The subtask's number.
    pub subtask: usize,
    /// From the trigger until the first barrier reached it.
    pub start_delay_ms: f64,
    /// From then until it had all barriers.
    pub alignment_ms: f64,
    /// How long it paused for the snapshot.
    pub sync_ms: f64,
    /// From then until its state was stored.
    pub async_ms: f64,
    /// Whether barriers were allowed to overtake.
    pub unaligned: bool,
    /// The size of its state.
    pub state_bytes: u64,
    /// The size of the state files that it stored.
    pub uploaded_bytes: u64,
    /// The number of records that barriers overtook on the way to it.
    pub in_flight_records: u64,
    /// Their size before compression.
    pub in_flight_bytes: u64,
}

/// A duration in milliseconds, to the microsecond.
pub(crate) fn millis(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
