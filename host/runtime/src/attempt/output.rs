//! The steps that all sinks of a job take together.

use std::path::Path;

use rillgate_connectors::{Commit, Sink};
use rillgate_model::Failure;
use rillgate_storage::Snapshot;

use crate::Program;
use crate::kill_points::KillPoint;
use crate::restore::Restored;
use crate::signature::Signature;
use crate::snapshot::StoredCommit;
use crate::work_folder::WorkFolder;

/// A sink's pending commit, with the sink's number.
pub(crate) type Pending = (usize, Commit);

/// Commits what the restored snapshot left pending, and removes the rest of earlier attempts'
/// output. Each sink does so as the iterator reaches it.
pub(crate) fn recover<'a>(
    program: &'a Program,
    restored: &'a Restored,
    signature: Signature,
) -> impl Iterator<Item = (usize, &'a dyn Sink, Result<(), Failure>)> {
    program.sinks().map(move |(index, sink)| {
        let node = program.node(index);
        let recover = |pending: &[Commit]| signature.recover(sink, &node.name, pending);
        let recovered = match restored.snapshot().zip(restored.node(index)) {
            Some((snapshot, stored)) => with_commits(program, snapshot, &stored.commits, recover),
            None => recover(&[]),
        };
        KillPoint::Recovery.reach();
        (index, sink, recovered.map_err(|failure| failure.within(node.title())))
    })
}

/// Calls `step` with a snapshot's pending commits.
pub(crate) fn with_commits(
    program: &Program,
    snapshot: &Snapshot,
    stored: &[StoredCommit],
    step: impl FnOnce(&[Commit]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let has_spools = stored.iter().any(|commit| commit.spool.is_some());
    let folder = has_spools.then(|| WorkFolder::create(&program.scratch())).transpose()?;
    let folder = folder.as_ref().map_or(Path::new(""), WorkFolder::path);
    let fetched = stored.iter().map(|commit| commit.fetch(snapshot, folder));
    step(&fetched.collect::<Result<Vec<_>, _>>()?)
}

pub(super) fn make_durable(program: &Program, commits: &[Pending]) -> Result<(), Failure> {
    each_sink(program, commits, |_, sink, pending| sink.make_durable(pending))
}

/// Returns the commits of the sinks that would rather wait, unless none `may_wait`.
pub(super) fn commit(
    program: &Program,
    commits: &[Pending],
    may_wait: bool,
) -> Result<Vec<Pending>, Failure> {
    let mut held = Vec::new();
    each_sink(program, commits, |node, sink, pending| {
        if may_wait && !sink.is_due(pending) {
            held.extend(pending.iter().map(|commit| (node, commit.clone())));
            return Ok(());
        }
        sink.commit(pending).map(|()| KillPoint::Commit.reach())
    })?;
    Ok(held)
}

/// The pending commits of one sink, oldest first.
pub(super) fn commits_of(node: usize, commits: &[Pending]) -> Vec<Commit> {
    commits.iter().filter(|(sink, _)| *sink == node).map(|(_, commit)| commit.clone()).collect()
}

fn each_sink(
    program: &Program,
    commits: &[Pending],
    mut step: impl FnMut(usize, &dyn Sink, &[Commit]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    program.sinks().try_for_each(|(node, sink)| match &commits_of(node, commits)[..] {
        [] => Ok(()),
        pending => {
            step(node, sink, pending).map_err(|failure| failure.within(program.node(node).title()))
        }
    })
}
