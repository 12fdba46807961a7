//! A snapshot's nodes, sizes and positions.

use rillgate_model::state::StateDescription;
use rillgate_model::time::{END_OF_TIME, NO_TIME, format_time};
use rillgate_state::StateHandle;
use rillgate_storage::{Address, Snapshot, SnapshotKind};
use serde::Serialize;
use serde_json::Value;

use crate::snapshot::{Manifest, StoredNode};
use crate::{Counts, RunError};

/// What a snapshot holds.
#[derive(Debug, Serialize)]
pub struct SnapshotSummary {
    /// Where it is.
    pub path: String,
    /// A checkpoint or a savepoint.
    pub kind: SnapshotKind,
    /// The id of the checkpoint that it is or copies.
    pub id: u64,
    /// Its job's name.
    pub job: String,
    /// Its job's number of key groups.
    pub key_groups: u32,
    /// Whether it was taken after the end of input.
    pub finished: bool,
    /// False if records may repeat after a restore.
    pub exactly_once: bool,
    /// The number of its data files.
    pub files: usize,
    /// Their size.
    pub bytes: u64,
    /// Its nodes.
    pub nodes: Vec<NodeSummary>,
}

/// What a snapshot holds of one node.
#[derive(Debug, Serialize)]
pub struct NodeSummary {
    /// Its name.
    pub name: String,
    /// `operator`, or a connector's type and role.
    pub kind: String,
    /// Its number of subtasks.
    pub parallelism: usize,
    /// Its records since the job's first start.
    #[serde(flatten)]
    pub counts: Counts,
    /// The least watermark of its subtasks, if it had one.
    pub watermark: Option<String>,
    /// Its states.
    pub states: Vec<StateDescription>,
    /// The size of its state and timers.
    pub state_bytes: u64,
    /// The number of records on their way to it.
    pub in_flight_records: u64,
    /// Their stored size.
    pub in_flight_bytes: u64,
    /// The number of a sink's pending commits.
    pub pending_commits: usize,
    /// A source's splits.
    pub splits: Vec<SplitSummary>,
}

/// Where one split stands.
#[derive(Debug, Serialize)]
pub struct SplitSummary {
    /// Its id.
    pub id: String,
    /// How far it has been read, in its source's terms.
    pub position: Value,
    /// Its watermark, if it had one.
    pub watermark: Option<String>,
}

/// Verifies every file of a snapshot, and sums it up.
pub fn inspect(address: &Address) -> Result<SnapshotSummary, RunError> {
    let snapshot = Snapshot::open(address).map_err(RunError::of_argument)?;
    snapshot.verify()?;
    let Manifest { job, exactly_once, finished, nodes, .. } = Manifest::of(&snapshot)?;
    Ok(SnapshotSummary {
        path: snapshot.address(),
        kind: snapshot.kind(),
        id: snapshot.id(),
        job: job.name,
        key_groups: job.key_groups,
        finished,
        exactly_once,
        files: snapshot.files().len(),
        bytes: snapshot.files().iter().map(|file| file.bytes).sum(),
        nodes: nodes.into_iter().map(sum_up).collect(),
    })
}

fn sum_up(node: StoredNode) -> NodeSummary {
    let in_flight_records = node.records_in_flight();
    let splits = node.splits.into_iter().map(|split| SplitSummary {
        id: split.id,
        position: split.position,
        watermark: show_watermark(split.watermark),
    });
    NodeSummary {
        name: node.name,
        kind: node.kind,
        parallelism: node.parallelism,
        counts: node.counts,
        watermark: node.watermarks.into_iter().min().and_then(show_watermark),
        states: node.state.first().into_iter().flat_map(StateHandle::states).cloned().collect(),
        state_bytes: node.state.iter().map(StateHandle::bytes).sum(),
        in_flight_records,
        in_flight_bytes: node.in_flight.as_ref().map_or(0, |in_flight| in_flight.file.bytes),
        pending_commits: node.commits.len(),
        splits: splits.collect(),
    }
}

fn show_watermark(watermark: i64) -> Option<String> {
    match watermark {
        NO_TIME => None,
        END_OF_TIME => Some("the end of time".to_owned()),
        _ => Some(format_time(watermark)),
    }
}
