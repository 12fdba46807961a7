//! What a log entry says: the whole state of a location. Changes to it are pure functions.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// A random name for the process that wrote the entry.
    pub(crate) owner: String,
    /// Counts that owner's tries, so that it can tell them apart.
    pub(crate) serial: u64,
    /// The greatest attempt number given out.
    pub(crate) last_attempt: u64,
    /// The greatest checkpoint id given out.
    pub(crate) last_id: u64,
    pub(crate) head: Head,
    /// The completed checkpoints that are kept.
    pub(crate) retained: BTreeSet<u64>,
    /// Those of them that a rewind or a fresh start left behind.
    pub(crate) abandoned: BTreeSet<u64>,
}

/// What the job resumes from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Head {
    /// Nothing: it starts anew.
    #[default]
    Fresh,
    /// A checkpoint of this location.
    Checkpoint { id: u64 },
    /// A savepoint or another location's checkpoint. The address is relative if it is inside this
    /// location, and the checksum is that of its metadata.
    External { address: String, checksum: String },
    /// Unknown, because the log was damaged. The user must choose.
    Lost { why: String },
}

impl Entry {
    pub(crate) fn complete(&mut self, id: u64) {
        self.retained.insert(id);
        self.head = Head::Checkpoint { id };
    }

    /// Makes `head` the head, and abandons what does not lead up to it.
    pub(crate) fn rewind(&mut self, head: Head) {
        match head {
            Head::Checkpoint { id } => {
                self.abandoned.extend(self.retained.range(id..));
                self.abandoned.remove(&id);
            }
            _ => self.abandoned.clone_from(&self.retained),
        }
        self.head = head;
    }

    /// Keeps the head, the `needed` checkpoints and the `count` best: the newest of the current
    /// line, and then the newest abandoned ones.
    pub(crate) fn retain(&mut self, count: usize, needed: &BTreeSet<u64>) {
        let mut ranked: Vec<u64> = self.retained.iter().copied().collect();
        ranked.sort_unstable_by_key(|id| (self.abandoned.contains(id), Reverse(*id)));
        for id in ranked.into_iter().skip(count) {
            if !needed.contains(&id) && self.head != (Head::Checkpoint { id }) {
                self.retained.remove(&id);
                self.abandoned.remove(&id);
            }
        }
    }

    /// The checkpoints of the current line, newest first.
    pub(crate) fn line(&self) -> impl Iterator<Item = u64> {
        self.retained.iter().rev().copied().filter(|id| !self.abandoned.contains(id))
    }
}
