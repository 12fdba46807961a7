//! Hands what a snapshot holds to the nodes and subtasks of a job that may have changed since.

mod fit;
mod inputs;
mod splits;
mod state;

pub(crate) use inputs::restore_inputs;
use rillgate_model::settings::JobError;
use rillgate_storage::{Snapshot, StorageError};
pub(crate) use splits::assign_splits;
pub(crate) use state::StateOpener;

use crate::Program;
use crate::snapshot::{Manifest, StoredJob, StoredNode};

/// What an attempt starts from: a snapshot that fits the program, or nothing.
#[derive(Default)]
pub(crate) struct Restored {
    source: Option<(Snapshot, Manifest)>,
    /// By node of the program.
    matches: Vec<Option<Match>>,
}

/// The stored node that a node of the program takes over.
struct Match {
    stored: usize,
    /// The program's number of each edge that holds records in flight.
    edges: Vec<usize>,
    /// The states that `--drop-state` names singly.
    dropped_states: Vec<String>,
}

impl Restored {
    /// Matches a snapshot to the program, and refuses to orphan or misread anything that is not
    /// among the `dropped` nodes and states.
    pub(crate) fn new(
        program: &Program,
        snapshot: Snapshot,
        manifest: Manifest,
        dropped: &[String],
    ) -> Result<Self, JobError> {
        fit::check_dropped(&manifest, dropped)?;
        let matches = fit::match_nodes(program, &manifest, dropped).map_err(|mut error| {
            error.message =
                format!("{} does not fit the job: {}", snapshot.address(), error.message);
            error.help = Some(match error.help {
                Some(help) if !manifest.finished => format!("{help}. --fresh starts the whole job anew"),
                Some(help) => format!("the job had read all its input, so only --fresh gives the changed job's results. To go on from its end, {help}"),
                None => "--fresh starts the whole job anew".to_owned(),
            });
            error
        })?;
        Ok(Self { source: Some((snapshot, manifest)), matches })
    }

    /// No attempt runs the stored components, but its checkpoints list them again.
    pub(crate) fn verify_components(&self) -> Result<(), StorageError> {
        let Some((snapshot, manifest)) = &self.source else { return Ok(()) };
        manifest.components().iter().try_for_each(|file| snapshot.verify_file(file))
    }

    pub(crate) fn snapshot(&self) -> Option<&Snapshot> {
        self.source.as_ref().map(|(snapshot, _)| snapshot)
    }

    pub(crate) fn job(&self) -> Option<&StoredJob> {
        self.manifest().map(|manifest| &manifest.job)
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.manifest().is_some_and(|manifest| manifest.finished)
    }

    /// What a node of the program takes over, unless it starts empty.
    pub(crate) fn node(&self, node: usize) -> Option<&StoredNode> {
        Some(&self.manifest()?.nodes[self.matched(node)?.stored])
    }

    /// The stored nodes that no node of the program takes over.
    pub(crate) fn dropped(&self) -> impl Iterator<Item = &StoredNode> {
        let is_taken = |index| self.matches.iter().flatten().any(|found| found.stored == index);
        let stored = self.manifest().into_iter().flat_map(|manifest| &manifest.nodes);
        stored.enumerate().filter_map(move |(index, node)| (!is_taken(index)).then_some(node))
    }

    /// Whether a source starts from the beginning of its input.
    pub(crate) fn starts_unread(&self, node: usize) -> bool {
        self.node(node).is_none_or(|stored| stored.splits.is_empty())
    }

    pub(crate) fn has_in_flight(&self, node: usize) -> bool {
        self.node(node).is_some_and(|stored| stored.in_flight.is_some())
    }

    pub(crate) fn manifest(&self) -> Option<&Manifest> {
        self.source.as_ref().map(|(_, manifest)| manifest)
    }

    fn matched(&self, node: usize) -> Option<&Match> {
        self.matches.get(node)?.as_ref()
    }
}
