//! A job as the API shows it.

use std::collections::BTreeMap;

use rillgate_model::time::format_time;
use rillgate_runtime::{Figures, Graph, Overall, Rates};
use serde::Serialize;
use utoipa::ToSchema;

use super::Job;
use crate::now;
use crate::problem::Result;
use crate::store::{LastFailure, Revision, Status};

/// A job at a glance.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct JobSummary {
    pub(crate) name: String,
    pub(crate) status: Status,
    status_since: String,
    created_at: String,
    /// The number of its current revision.
    pub(crate) revision: u32,
    /// How often a failure has made it restart.
    pub(crate) restarts: u32,
    #[serde(flatten)]
    pub(crate) overall: Overall,
    pub(crate) last_checkpoint: Option<LastCheckpoint>,
    pub(crate) last_failure: Option<LastFailure>,
}

/// The latest checkpoint that completed.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct LastCheckpoint {
    id: u64,
    completed_at: String,
    pub(crate) age_ms: i64,
}

/// A job in full.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Job)]
pub(crate) struct JobView {
    #[serde(flatten)]
    summary: JobSummary,
    /// Where its checkpoints are kept.
    checkpoints_dir: String,
    /// The text of its current revision, as it was deployed.
    definition: String,
    #[serde(flatten)]
    graph: Graph,
    /// One point a second over the last five minutes in which it ran, oldest first.
    throughput: Vec<Throughput>,
    /// Newest first.
    revisions: Vec<RevisionView>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub(super) struct Throughput {
    pub(super) at: String,
    #[serde(flatten)]
    pub(super) rates: Rates,
}

/// One definition of a job.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Revision)]
struct RevisionView {
    revision: u32,
    created_at: String,
    definition: String,
    /// By node: the `name@version` or the path of the component that it pins.
    components: BTreeMap<String, String>,
    /// The revision that it replaced.
    previous: Option<u32>,
    /// The savepoint taken when that one ended.
    previous_savepoint: Option<String>,
    /// Why it was rolled back.
    failure: Option<String>,
}

impl From<Revision> for RevisionView {
    fn from(revision: Revision) -> Self {
        let components = revision.components.into_iter();
        Self {
            revision: revision.number,
            created_at: format_time(revision.created_at),
            definition: revision.definition,
            components: components.map(|(node, pin)| (node, pin.label)).collect(),
            previous: revision.previous,
            previous_savepoint: revision.previous_savepoint,
            failure: revision.failure,
        }
    }
}

impl Job {
    pub(crate) fn summary(&self) -> (JobSummary, Graph) {
        let state = self.state.lock();
        let Figures { overall, graph } = state.figures();
        let summary = JobSummary {
            name: self.name.clone(),
            status: state.status,
            status_since: format_time(state.status_since),
            created_at: format_time(state.record.created_at),
            revision: state.record.revision,
            restarts: state.record.restarts,
            overall,
            last_checkpoint: state.last_checkpoint.map(|(id, at)| LastCheckpoint {
                id,
                completed_at: format_time(at),
                age_ms: (now() - at).max(0),
            }),
            last_failure: state.record.last_failure.clone(),
        };
        (summary, graph)
    }

    pub(crate) fn view(&self) -> Result<JobView> {
        let ((summary, graph), revision) = (self.summary(), self.revision());
        let throughput = self.state.lock().throughput.iter().cloned().collect();
        let revisions = self.host.store.revisions(self.id)?;
        Ok(JobView {
            summary,
            checkpoints_dir: revision.location.clone(),
            definition: revision.definition.clone(),
            graph,
            throughput,
            revisions: revisions.into_iter().map(RevisionView::from).collect(),
        })
    }
}
