//! One run of a job, from a start or a restart to the next: it takes the checkpoints.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::address::Address;
use crate::error::Result;
use crate::file::{Measured, StoredFile};
use crate::layout::{self, Origin};
use crate::location::Shared;
use crate::place::Place;
use crate::snapshot::{Metadata, Snapshot, SnapshotKind};
use crate::{collect, savepoint};

/// The right to write checkpoints, until the next attempt begins. Clones are the same attempt.
#[derive(Clone, Debug)]
pub struct Attempt {
    shared: Arc<Shared>,
    number: u64,
    restored: Option<Snapshot>,
}

/// Collection spares a checkpoint until this is dropped.
#[derive(Debug)]
#[must_use]
pub struct Pin {
    shared: Arc<Shared>,
    /// None for a snapshot that collection never touches.
    id: Option<u64>,
}

impl Drop for Pin {
    fn drop(&mut self) {
        self.id.inspect(|&id| self.shared.progress.lock().unpin(id));
    }
}

impl Attempt {
    pub(crate) fn new(shared: Arc<Shared>, number: u64, restored: Option<Snapshot>) -> Attempt {
        Attempt { shared, number, restored }
    }

    /// The attempt's number, from 1. It never repeats in the location.
    #[cfg(test)]
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    /// The snapshot that the attempt starts from.
    pub fn restored(&self) -> Option<&Snapshot> {
        self.restored.as_ref()
    }

    /// Whether `snapshot` is a checkpoint of this location. If the restored one is, the first new
    /// checkpoint may list its files; otherwise that checkpoint must store all that it needs.
    pub fn owns(&self, snapshot: &Snapshot) -> bool {
        snapshot.is_checkpoint_of(&self.shared.place)
    }

    /// Begins a checkpoint. Ids increase, and are recorded durably so that they never repeat.
    pub fn next_id(&self) -> Result<u64> {
        // Otherwise failed checkpoints could fill the disk, and keep every later one from fitting.
        let littered = self.shared.progress.lock().littered;
        if littered && let Err(error) = collect::sweep(&self.shared, self.number) {
            tracing::debug!("the files of failed checkpoints stay for now: {error}");
        }

        let mut log = self.shared.log.lock();
        self.shared.progress.lock().check_current(self.number)?;
        log.append(|entry| entry.last_id += 1)?;
        let id = log.entry().last_id;
        self.shared.progress.lock().begin(id);
        Ok(id)
    }

    /// Copies a local file into a pending checkpoint, durably. `name` is any text, need not be
    /// unique, and only helps people to tell the stored files apart.
    pub fn upload(&self, checkpoint: u64, name: &str, local: &Path) -> Result<StoredFile> {
        self.store(checkpoint, name, Measured::open(local)?, Place::put)
    }

    /// [`Attempt::upload`] for a file that will never change, so that a hard link may do for a copy.
    pub fn share(&self, checkpoint: u64, name: &str, local: &Path) -> Result<StoredFile> {
        let write = |place: &Place, path: &str, source: &mut dyn Read| {
            place.link_or_put(path, local, source)
        };
        self.store(checkpoint, name, Measured::open(local)?, write)
    }

    /// [`Attempt::upload`], from memory.
    pub fn write(&self, checkpoint: u64, name: &str, bytes: &[u8]) -> Result<StoredFile> {
        self.store(checkpoint, name, Measured::new(bytes, name.into()), Place::put)
    }

    /// Makes a pending checkpoint the latest, durably. `files` may hold those that it stored and
    /// those of the last checkpoint that this attempt completed, or restored and owns.
    ///
    /// After an error the checkpoint is aborted, unless [`StorageError::is_in_doubt`]. Then its
    /// files stay until a later call has found out whether it completed.
    pub fn complete(
        &self,
        checkpoint: u64,
        files: Vec<StoredFile>,
        body: Value,
    ) -> Result<Snapshot> {
        self.try_complete(checkpoint, files, body).map_err(|error| {
            self.abort(checkpoint);
            if error.is_in_doubt() {
                return error.advise(&format!("Checkpoint {checkpoint} may have completed"));
            }
            error
        })
    }

    /// Gives up a pending checkpoint, with no I/O. Its files, also those still on their way, go at
    /// the next [`Attempt::collect`] or [`Attempt::next_id`].
    pub fn abort(&self, checkpoint: u64) {
        let mut progress = self.shared.progress.lock();
        if progress.check_current(self.number).is_ok() {
            progress.abort(checkpoint);
        }
    }

    /// Drops all but the newest `retain` checkpoints, and deletes the files that no retained or
    /// pending checkpoint needs. What the job would resume from always stays.
    pub fn collect(&self, retain: usize) -> Result<()> {
        let dropped = collect::drop_old(&self.shared, self.number, retain);
        // On a full disk the log cannot be written until the sweep has made room.
        let swept = collect::sweep(&self.shared, self.number);
        dropped.and(swept)
    }

    /// Copies `snapshot` into a self-contained savepoint at `to`, which must be empty or absent.
    /// The copy gets `body`, and `files` of its own. Collection spares the snapshot meanwhile.
    pub fn save(
        &self,
        snapshot: &Snapshot,
        files: Vec<StoredFile>,
        body: Value,
        to: &Address,
    ) -> Result<Snapshot> {
        let _pin = self.pin(snapshot);
        savepoint::save(snapshot, files, body, to, &self.shared.place.settings)
    }

    /// Keeps collection from dropping `snapshot`, as for a copy that another thread will make.
    pub fn pin(&self, snapshot: &Snapshot) -> Pin {
        let id = self.owns(snapshot).then(|| snapshot.id());
        id.inspect(|&id| self.shared.progress.lock().pin(id));
        Pin { shared: self.shared.clone(), id }
    }

    fn store(
        &self,
        id: u64,
        name: &str,
        mut source: Measured<impl Read>,
        write: impl FnOnce(&Place, &str, &mut dyn Read) -> Result<()>,
    ) -> Result<StoredFile> {
        let index = self.shared.progress.lock().pending(self.number, id)?.next_file_index();
        let path = Origin { attempt: self.number, checkpoint: id }.data_file(index, name);
        let written = write(&self.shared.place, &path, &mut source);

        let file = source.stored_at(path);
        let mut progress = self.shared.progress.lock();
        let added =
            written.and_then(|()| progress.pending(self.number, id).map(|p| p.add(file.clone())));
        progress.littered |= added.is_err();
        added.map(|()| file)
    }

    fn try_complete(&self, id: u64, mut files: Vec<StoredFile>, body: Value) -> Result<Snapshot> {
        files.sort_unstable();
        files.dedup();
        // Collection must not see the checkpoint when it is no longer pending and not yet retained.
        let mut log = self.shared.log.lock();
        log.check_owner()?;
        self.shared.progress.lock().close(self.number, id, &files)?;

        let metadata = Metadata { id, kind: SnapshotKind::Checkpoint, files, body };
        let path = layout::checkpoint_metadata(id);
        let snapshot = Snapshot::create(&self.shared.place, &path, &metadata)?;
        log.append(|entry| entry.complete(id))?;

        self.shared.progress.lock().completed(snapshot.clone());
        self.shared.file_lists.lock().insert(id, metadata.files.into());
        Ok(snapshot)
    }
}
