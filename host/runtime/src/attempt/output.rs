//! The steps that all sinks of a job take together.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use rillgate_connectors::{Commit, Seat, Sink, SinkWriter, Spooler};
use rillgate_model::Failure;
use rillgate_storage::{Address, Snapshot};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Program;
use crate::kill_points::KillPoint;
use crate::restore::Restored;
use crate::snapshot::StoredCommit;
use crate::task::wall_clock;
use crate::work_folder::WorkFolder;

/// A sink's pending commit, with the sink's number.
pub(crate) type Pending = (usize, Commit);

/// Tells one attempt's output from that of all other jobs and attempts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Signature {
    location: u64,
    /// A time, as an attempt's number starts over when a user empties the location and keeps the
    /// output.
    attempt: u64,
}

impl Signature {
    /// For the first attempt in a location that this process owns.
    pub(crate) fn new(location: &Address) -> Self {
        let named = |seed| xxh3_64_with_seed(location.canonical().to_string().as_bytes(), seed);
        let location = match location {
            Address::Memory { .. } => fastrand::u64(..),
            Address::Folder(folder) => named(birthmark(folder)),
            Address::S3 { .. } => named(0),
        };
        Self { location, attempt: 0 }
    }

    /// For the attempt that is about to begin.
    pub(crate) fn next(self) -> Self {
        Self { attempt: (wall_clock() as u64).max(self.attempt + 1), ..self }
    }

    pub(crate) fn writer(
        self,
        sink: &dyn Sink,
        name: &str,
        subtask: usize,
        spooler: Spooler,
    ) -> Result<Box<dyn SinkWriter>, Failure> {
        sink.writer(Seat { owner: &self.owner(name), attempt: self.attempt, subtask, spooler })
    }

    fn owner(self, sink: &str) -> String {
        format!("{:012x}", xxh3_64_with_seed(sink.as_bytes(), self.location) >> 16)
    }
}

/// Tells a folder from those of the same path on other machines, whose jobs may share a topic or an
/// output folder with this one.
fn birthmark(folder: &Path) -> u64 {
    let Ok(metadata) = folder.metadata() else { return 0 };
    let born = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    xxh3_64_with_seed(&born.unwrap_or_default().as_nanos().to_le_bytes(), metadata.ino())
}

/// Commits what the restored snapshot left pending, and removes the rest of earlier attempts'
/// output. Each sink does so as the iterator reaches it.
pub(crate) fn recover<'a>(
    program: &'a Program,
    restored: &'a Restored,
    signature: Signature,
) -> impl Iterator<Item = (usize, &'a dyn Sink, Result<(), Failure>)> {
    program.sinks().map(move |(index, sink)| {
        let node = program.node(index);
        let recover = |pending: &[Commit]| {
            sink.recover(&signature.owner(&node.name), signature.attempt, pending)
        };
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

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn an_owner_lasts_with_its_folder_and_differs_for_another_of_the_same_path() {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("checkpoints");
        let owner = || Signature::new(&Address::Folder(folder.clone())).owner("out");
        fs::create_dir(&folder).unwrap();
        let first = owner();
        fs::write(folder.join("lock"), "").unwrap();
        assert_eq!(owner(), first);

        fs::rename(&folder, parent.path().join("elsewhere")).unwrap();
        fs::create_dir(&folder).unwrap();
        assert_ne!(owner(), first);
    }
}
