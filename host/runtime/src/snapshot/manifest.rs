//! The body of a snapshot's metadata. These types are the stored format.

use std::collections::BTreeMap;

use rillgate_connectors::Split;
use rillgate_model::Edge;
use rillgate_model::Failure;
use rillgate_model::job::MAX_PARALLELISM;
use rillgate_model::key::MAX_KEY_GROUPS;
use rillgate_model::state_fit::input_keys;
use rillgate_state::StateHandle;
use rillgate_storage::{Snapshot, StoredFile};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::StoredCommit;
use crate::monitor::Counts;
use crate::program::Program;

/// Grows with any change that an older Rillgate would misread: here, or in keys, state, records in
/// flight, or connectors' positions, notes and spools.
pub(crate) const VERSION: u64 = 1;

/// A century of ten million records a second. The sum over all nodes of a job cannot overflow.
const MAX_COUNT: u64 = 1 << 55;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) version: u64,
    pub(crate) job: StoredJob,
    /// False if barriers blocked nothing, so that records may repeat.
    pub(crate) exactly_once: bool,
    /// Whether it was taken after the end of input.
    pub(crate) finished: bool,
    pub(crate) nodes: Vec<StoredNode>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StoredJob {
    pub(crate) name: String,
    pub(crate) key_groups: u32,
    pub(crate) parallelism: usize,
    /// The job's settings, without secrets.
    pub(crate) definition: Value,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct StoredNode {
    pub(crate) name: String,
    /// `operator`, or a connector's type and role, such as `file source`.
    pub(crate) kind: String,
    pub(crate) parallelism: usize,
    /// Since the job's first start.
    pub(crate) counts: Counts,
    pub(crate) component: Option<StoredFile>,
    /// The key fields of each keyed input.
    pub(crate) keys: BTreeMap<String, Vec<String>>,
    pub(crate) splits: Vec<StoredSplit>,
    /// Output that is committed once the snapshot is durable, and again at a restore.
    pub(crate) commits: Vec<StoredCommit>,
    /// One per subtask, if the node has state.
    pub(crate) state: Vec<StateHandle>,
    /// One per subtask, if the node has channels.
    pub(crate) watermarks: Vec<i64>,
    pub(crate) in_flight: Option<StoredInFlight>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StoredSplit {
    pub(crate) id: String,
    pub(crate) position: Value,
    pub(crate) watermark: i64,
    /// How many records have been read from it.
    pub(crate) records: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StoredInFlight {
    pub(crate) file: StoredFile,
    /// The edges that hold records. The file refers to them by their place here.
    pub(crate) edges: Vec<StoredEdge>,
    pub(crate) records: u64,
}

/// An edge by its names, which outlast a change of the job.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredEdge {
    pub(crate) from: String,
    pub(crate) output: String,
    pub(crate) input: String,
    pub(crate) key: Option<Vec<String>>,
}

impl Manifest {
    pub(crate) fn of(snapshot: &Snapshot) -> Result<Self, Failure> {
        let refuse = |why: String| Failure::permanent(format!("{} {why}", snapshot.address()));
        if let Some(version) = snapshot.body()["version"].as_u64().filter(|&v| v > VERSION) {
            return Err(refuse(format!(
                "has job format version {version}, and this Rillgate reads up to version \
                 {VERSION}; a newer Rillgate can read it. This one needs an older snapshot with \
                 `--from`, or `--fresh`. Either may repeat committed output"
            )));
        }
        let manifest = Self::deserialize(snapshot.body())
            .map_err(|error| refuse(format!("is damaged: {error}")))?;
        let StoredJob { key_groups, parallelism, .. } = manifest.job;
        if !(1..=MAX_KEY_GROUPS).contains(&key_groups)
            || !(1..=MAX_PARALLELISM).contains(&parallelism)
        {
            return Err(refuse("is damaged: its parallelism is out of range".to_owned()));
        }
        if let Some(node) = manifest.nodes.iter().find(|node| !node.has_sound_counts()) {
            return Err(refuse(format!("is damaged: the counts of `{}` are too large", node.name)));
        }
        Ok(manifest)
    }

    pub(crate) fn to_body(&self) -> Result<Value, Failure> {
        serde_json::to_value(self)
            .map_err(|error| Failure::permanent(format!("cannot describe the checkpoint: {error}")))
    }

    pub(crate) fn components(&self) -> Vec<StoredFile> {
        self.nodes.iter().filter_map(|node| node.component.clone()).collect()
    }

    /// Every file that a restore needs.
    pub(crate) fn files(&self) -> Vec<StoredFile> {
        self.nodes.iter().flat_map(StoredNode::files).cloned().collect()
    }
}

impl StoredNode {
    /// A node of `program` before any subtask's part is added.
    pub(crate) fn empty(program: &Program, index: usize) -> Self {
        let node = program.node(index);
        Self {
            name: node.name.clone(),
            kind: match program.connector_type(index) {
                Some(connector) => format!("{connector} {}", node.role.word()),
                None => node.role.word().to_owned(),
            },
            keys: input_keys(program.edges_into(index).map(|(_, edge)| edge)),
            ..Self::default()
        }
    }

    pub(crate) fn records_in_flight(&self) -> u64 {
        self.in_flight.as_ref().map_or(0, |in_flight| in_flight.records)
    }

    fn has_sound_counts(&self) -> bool {
        let Counts { records_in, records_out, late, errors, .. } = self.counts;
        let read = self.splits.iter().map(|split| split.records).fold(0, u64::saturating_add);
        let all = [records_in, records_out, late, errors, read, self.records_in_flight()];
        all.iter().all(|&count| count < MAX_COUNT)
    }

    fn files(&self) -> impl Iterator<Item = &StoredFile> {
        let in_flight = self.in_flight.iter().map(|in_flight| &in_flight.file);
        let spools = self.commits.iter().filter_map(|commit| Some(&commit.spool.as_ref()?.file));
        let state = self.state.iter().flat_map(StateHandle::files);
        state.chain(&self.component).chain(in_flight).chain(spools)
    }
}

impl StoredSplit {
    /// The part that its source knows.
    pub(crate) fn to_split(&self) -> Split {
        Split { id: self.id.clone(), position: self.position.clone() }
    }
}

impl StoredEdge {
    pub(crate) fn of(program: &Program, edge: &Edge) -> Self {
        Self {
            from: program.node(edge.from).name.clone(),
            output: program.outputs(edge.from)[edge.output].to_owned(),
            input: edge.declared.name.clone(),
            key: edge.key().map(<[String]>::to_vec),
        }
    }
}

#[cfg(test)]
mod tests {
    use rillgate_storage::{Address, Location, Start};
    use serde_json::json;

    use super::*;

    fn refusal(body: Value) -> String {
        let location = Location::acquire(&Address::Memory { limit: 1 << 20 }).unwrap();
        let attempt = location.begin_attempt(Start::Fresh).unwrap();
        let snapshot = attempt.complete(attempt.next_id().unwrap(), Vec::new(), body).unwrap();
        let failure = Manifest::of(&snapshot).unwrap_err();
        assert!(!failure.is_transient());
        failure.to_string()
    }

    #[test]
    fn a_newer_or_malformed_body_is_refused() {
        let newer = refusal(json!({ "version": VERSION + 1 }));
        for part in ["chk-1", "a newer Rillgate", "--from", "--fresh"] {
            assert!(newer.contains(part), "{newer}");
        }
        assert!(refusal(json!({ "version": VERSION })).contains("is damaged: missing field"));
    }
}
