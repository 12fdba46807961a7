//! What only the owner's memory knows: the current attempt, and what it still needs. No I/O.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::error::{Cause, Result, StorageError};
use crate::file::StoredFile;
use crate::snapshot::Snapshot;

#[derive(Debug, Default)]
pub(crate) struct Progress {
    attempt: Option<u64>,
    /// The last checkpoint that the attempt restored or knows to have completed. New checkpoints
    /// reuse its files. It differs from the head only after a completion that was in doubt.
    base: Option<Snapshot>,
    pending: BTreeMap<u64, Pending>,
    /// Checkpoints that are being copied into savepoints, once for each copy.
    pinned: Vec<u64>,
    /// Whether files may have become garbage since the last sweep, other than by retention.
    pub(crate) littered: bool,
}

/// A checkpoint that has begun, and has neither completed nor been aborted.
#[derive(Debug)]
pub(crate) struct Pending {
    base: Option<Snapshot>,
    files_begun: u64,
    stored: HashSet<StoredFile>,
}

impl Pending {
    pub(crate) fn next_file_index(&mut self) -> u64 {
        self.files_begun += 1;
        self.files_begun
    }

    pub(crate) fn add(&mut self, file: StoredFile) {
        self.stored.insert(file);
    }
}

impl Progress {
    pub(crate) fn begin_attempt(&mut self, number: u64, base: Option<Snapshot>) {
        (self.attempt, self.base) = (Some(number), base);
    }

    pub(crate) fn end_attempt(&mut self) {
        (self.attempt, self.base, self.littered) = (None, None, true);
        self.pending.clear();
    }

    pub(crate) fn check_current(&self, attempt: u64) -> Result<()> {
        if self.attempt == Some(attempt) {
            Ok(())
        } else {
            Err(Cause::Superseded { attempt }.into())
        }
    }

    pub(crate) fn begin(&mut self, id: u64) {
        let pending = Pending { base: self.base.clone(), files_begun: 0, stored: HashSet::new() };
        self.pending.insert(id, pending);
    }

    pub(crate) fn pending(&mut self, attempt: u64, id: u64) -> Result<&mut Pending> {
        self.check_current(attempt)?;
        self.pending.get_mut(&id).ok_or_else(|| Cause::NotPending { id }.into())
    }

    pub(crate) fn abort(&mut self, id: u64) {
        self.pending.remove(&id);
        self.littered = true;
    }

    /// Ends checkpoint `id`, and checks that collection cannot have touched any of `files`.
    pub(crate) fn close(&mut self, attempt: u64, id: u64, files: &[StoredFile]) -> Result<()> {
        self.check_current(attempt)?;
        let pending = self.pending.remove(&id).ok_or(Cause::NotPending { id })?;
        let reused = |file| pending.base.iter().chain(&self.base).any(|base| base.lists(file));
        match files.iter().find(|file| !pending.stored.contains(file) && !reused(file)) {
            None => Ok(()),
            Some(file) => Err(StorageError::refused(format!(
                "checkpoint {id} lists {}, which it did not store and which is not in the \
                 latest completed checkpoint of this location",
                file.path
            ))),
        }
    }

    /// Notes a completed checkpoint, which subsumes the earlier pending ones.
    pub(crate) fn completed(&mut self, snapshot: Snapshot) {
        self.pending = self.pending.split_off(&snapshot.id());
        self.base = Some(snapshot);
    }

    pub(crate) fn pin(&mut self, id: u64) {
        self.pinned.push(id);
    }

    pub(crate) fn unpin(&mut self, id: u64) {
        if let Some(index) = self.pinned.iter().position(|&pinned| pinned == id) {
            self.pinned.swap_remove(index);
        }
    }

    pub(crate) fn pending_ids(&self) -> impl Iterator<Item = u64> {
        self.pending.keys().copied()
    }

    /// The completed checkpoints that must stay, however old they are.
    pub(crate) fn needed(&self) -> BTreeSet<u64> {
        let bases = self.pending.values().flat_map(|pending| &pending.base).chain(&self.base);
        bases.map(Snapshot::id).chain(self.pinned.iter().copied()).collect()
    }
}
