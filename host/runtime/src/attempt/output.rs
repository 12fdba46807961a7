//! The steps that all sinks of a job take together.

use rillgate_connectors::{Sink, SinkWriter};
use rillgate_model::Failure;
use rillgate_storage::Address;
use serde_json::Value;

use crate::Program;
use crate::kill_points::KillPoint;
use crate::restore::Restored;
use crate::task::wall_clock;

/// A sink's pending commit, with the sink's number.
pub(crate) type Commit = (usize, Value);

/// Tells one attempt's output from that of all other jobs and attempts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Signature {
    location: u64,
    /// A time, as an attempt's number starts over when a user deletes the checkpoints and keeps
    /// the output.
    attempt: u64,
}

impl Signature {
    /// For the first attempt in a location that this process owns.
    pub(crate) fn new(location: &Address) -> Self {
        let location = match location {
            Address::Memory { .. } => fastrand::u64(..),
            _ => xxhash_rust::xxh3::xxh3_64(location.canonical().to_string().as_bytes()),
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
    ) -> Result<Box<dyn SinkWriter>, Failure> {
        sink.writer(&self.owner(name), self.attempt, subtask)
    }

    fn owner(self, sink: &str) -> String {
        format!(
            "{:012x}",
            xxhash_rust::xxh3::xxh3_64_with_seed(sink.as_bytes(), self.location) >> 16
        )
    }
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
        let pending = restored.node(index).map(|stored| &stored.commits[..]).unwrap_or_default();
        let recovered = sink.recover(&signature.owner(&node.name), signature.attempt, pending);
        KillPoint::Recovery.reach();
        (index, sink, recovered.map_err(|failure| failure.within(node.title())))
    })
}

pub(super) fn make_durable(program: &Program, commits: &[Commit]) -> Result<(), Failure> {
    each_sink(program, commits, |sink, pending| sink.make_durable(pending))
}

pub(super) fn commit(program: &Program, commits: &[Commit]) -> Result<(), Failure> {
    each_sink(program, commits, |sink, pending| {
        sink.commit(pending).map(|()| KillPoint::Commit.reach())
    })
}

/// The pending commits of one sink, oldest first.
pub(super) fn commits_of(node: usize, commits: &[Commit]) -> Vec<Value> {
    commits.iter().filter(|(sink, _)| *sink == node).map(|(_, commit)| commit.clone()).collect()
}

fn each_sink(
    program: &Program,
    commits: &[Commit],
    step: impl Fn(&dyn Sink, &[Value]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    program.sinks().try_for_each(|(node, sink)| match &commits_of(node, commits)[..] {
        [] => Ok(()),
        pending => {
            step(sink, pending).map_err(|failure| failure.within(program.node(node).title()))
        }
    })
}
