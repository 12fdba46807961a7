//! What a run says of itself, while it goes on and at its end.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{CheckpointDetail, Counts};

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// All input was read, and all output is committed.
    Finished,
    /// It was asked to stop.
    Stopped,
    /// It could not go on.
    Failed,
}

/// The records of a whole job.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Totals {
    /// Read by sources.
    pub records_in: u64,
    /// Written by sinks.
    pub records_out: u64,
    /// Found late by any node.
    pub late: u64,
    /// Skipped, or made dead letters, by any node.
    pub errors: u64,
}

/// How far a running job has come.
#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    /// In this run.
    pub totals: Totals,
    /// The share of the input that has been read, from 0 to 1, if it has an end.
    pub share_read: Option<f64>,
    /// The latest checkpoint that this run completed.
    pub checkpoint: Option<u64>,
}

/// The account of one run. Records that a restart read again count once.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    /// How it ended.
    pub status: Status,
    /// Why it failed.
    pub failure: Option<String>,
    /// The records of this run.
    #[serde(flatten)]
    pub totals: Totals,
    /// The records of this run and of those that it resumes.
    pub since_start: Totals,
    /// How often it restarted.
    pub restarts: u32,
    /// How long it took.
    pub duration_ms: f64,
    /// Each node's records in this run.
    pub nodes: Vec<NodeReport>,
    /// Its latest checkpoints, oldest first.
    pub checkpoints: Vec<CheckpointDetail>,
}

/// One node in a [`Report`].
#[derive(Debug, Clone, Serialize)]
pub struct NodeReport {
    /// Its name.
    pub name: String,
    /// `source`, `operator` or `sink`.
    pub role: &'static str,
    /// Its number of subtasks.
    pub parallelism: usize,
    /// Its records.
    #[serde(flatten)]
    pub counts: Counts,
    /// The place and the cause of the first record that it set aside.
    pub first_error: Option<String>,
}

impl Report {
    /// The report of a job that was refused before it ran.
    pub fn refused(failure: String) -> Self {
        Self {
            status: Status::Failed,
            failure: Some(failure),
            totals: Totals::default(),
            since_start: Totals::default(),
            restarts: 0,
            duration_ms: 0.0,
            nodes: Vec::new(),
            checkpoints: Vec::new(),
        }
    }
}
