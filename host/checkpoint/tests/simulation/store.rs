//! What outlasts a crash: snapshots and committed output.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::record::Record;
use crate::snapshot::Snapshot;

/// A sink's closed file.
#[derive(Debug, Clone)]
pub(crate) struct Commit {
    pub(crate) name: u64,
    pub(crate) closed_at: u64,
    pub(crate) records: Rc<[Record]>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Output {
    /// In the order of their commits.
    pub(crate) records: Vec<Record>,
    published: BTreeSet<u64>,
}

impl Output {
    /// Makes a file visible, and says whether it was not yet.
    pub(crate) fn publish(&mut self, commit: &Commit) -> bool {
        let is_new = self.published.insert(commit.name);
        if is_new {
            self.records.extend(commit.records.iter());
        }
        is_new
    }
}

#[derive(Default)]
pub(crate) struct Store {
    pub(crate) latest: Option<Rc<Snapshot>>,
    /// With the output of its time.
    pub(crate) savepoint: Option<(Rc<Snapshot>, Output)>,
    pub(crate) output: Output,
    last_number: u64,
}

impl Store {
    /// A checkpoint's id or a file's name. Neither ever repeats.
    pub(crate) fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    /// Repeats the commits of the latest snapshot, and says whether any was missing.
    pub(crate) fn recover(&mut self) -> bool {
        let commits = self.latest.iter().flat_map(|snapshot| &snapshot.commits);
        commits.filter(|commit| self.output.publish(commit)).count() > 0
    }

    /// Goes back to the savepoint, if there is one. Later output is meant to repeat, and so it is
    /// kept from the oracle.
    pub(crate) fn rewind(&mut self) -> bool {
        let Some((snapshot, output)) = self.savepoint.take() else { return false };
        (self.latest, self.output) = (Some(snapshot), output);
        self.recover();
        true
    }
}
