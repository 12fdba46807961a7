//! One job's checkpoint location, and its owner.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::address::Address;
use crate::attempt::Attempt;
use crate::entry::{Entry, Head};
use crate::error::{Result, StorageError};
use crate::file::StoredFile;
use crate::layout::{self, METADATA};
use crate::lock::FolderLock;
use crate::log::{self, Log};
use crate::place::Place;
use crate::progress::Progress;
use crate::resume::{external_head, open_head};
use crate::snapshot::Snapshot;
use crate::store::S3Settings;

/// What an attempt starts from.
#[derive(Clone, Debug)]
pub enum Start {
    /// Where the job left off, or nothing if it has not begun. A restart uses this.
    Latest,
    /// Nothing, whatever the location holds.
    Fresh,
    /// A retained checkpoint of this location, a savepoint, or another location's checkpoint.
    From(Snapshot),
}

/// A checkpoint location that this process owns, until this and all its attempts are dropped.
#[derive(Debug)]
pub struct Location {
    shared: Arc<Shared>,
}

/// What a location and its attempts share. Locks are taken in the order of the fields.
#[derive(Debug)]
pub(crate) struct Shared {
    pub(crate) place: Place,
    /// Held across I/O, by every step that changes which checkpoints exist.
    pub(crate) log: Mutex<Log>,
    /// Never held across I/O, so that uploads and aborts do not wait for the log.
    pub(crate) progress: Mutex<Progress>,
    /// The files of retained checkpoints, which spares collection from reading them again.
    pub(crate) file_lists: Mutex<HashMap<u64, Arc<[StoredFile]>>>,
    _lock: Option<FolderLock>,
}

impl Location {
    /// Becomes the owner. In a folder this fails while another process is the owner; on S3 it
    /// takes over, and the other process is fenced.
    pub fn acquire(address: &Address) -> Result<Location> {
        Location::acquire_with(address, &S3Settings::from_env())
    }

    /// [`Location::acquire`], with S3 settings that do not come from the environment.
    pub(crate) fn acquire_with(address: &Address, settings: &S3Settings) -> Result<Location> {
        let mut place = Place::new(address, settings)?;
        refuse_snapshot(&place)?;
        let mut lock = None;
        if let Address::Folder(folder) = address {
            lock = Some(FolderLock::acquire(folder)?);
            // Only a folder that exists has a canonical name.
            place = Place::new(address, settings)?;
        }
        Location::take_over(place, lock)
    }

    pub(crate) fn take_over(place: Place, lock: Option<FolderLock>) -> Result<Location> {
        let shared = Shared {
            log: Mutex::new(Log::take_over(&place)?),
            place,
            progress: Mutex::default(),
            file_lists: Mutex::default(),
            _lock: lock,
        };
        Ok(Location { shared: Arc::new(shared) })
    }

    #[cfg(test)]
    pub(crate) fn place(&self) -> &Place {
        &self.shared.place
    }

    /// What [`Start::Latest`] would resume from. Its metadata and the sizes of its files are
    /// checked here, and their checksums when they are read.
    pub fn latest(&self) -> Result<Option<Snapshot>> {
        let mut log = self.shared.log.lock();
        log.settle()?;
        open_head(&self.shared.place, &log.entry().head).map_err(|e| log.blame_takeover(e))
    }

    /// Fails as fenced if another process has taken over. It finds out by writing to the log.
    pub fn confirm_ownership(&self) -> Result<()> {
        self.shared.log.lock().append(|_| {})
    }

    /// [`Location::latest`], with no ownership and no writes.
    pub fn peek(address: &Address) -> Result<Option<Snapshot>> {
        Location::peek_with(address, &S3Settings::from_env())
    }

    /// [`Location::peek`], with S3 settings that do not come from the environment.
    pub(crate) fn peek_with(address: &Address, settings: &S3Settings) -> Result<Option<Snapshot>> {
        let place = Place::new(address, settings)?;
        refuse_snapshot(&place)?;
        let mut head = log::read_newest(&place)?.1.head;
        loop {
            let error = match open_head(&place, &head) {
                Err(error) if error.is_missing() => error,
                other => return other,
            };
            // A running job may have moved on and collected the checkpoint.
            if std::mem::replace(&mut head, log::read_newest(&place)?.1.head) == head {
                return Err(error);
            }
        }
    }

    /// The id and the address of each retained checkpoint, with no ownership and no writes.
    pub fn retained(address: &Address) -> Result<Vec<(u64, String)>> {
        let place = Place::new(address, &S3Settings::from_env())?;
        let ids = log::read_newest(&place)?.1.retained;
        Ok(ids.into_iter().map(|id| (id, place.show(&layout::checkpoint_folder(id)))).collect())
    }

    /// Begins an attempt, and records durably what it starts from. Earlier attempts are fenced,
    /// even if this fails.
    pub fn begin_attempt(&self, start: Start) -> Result<Attempt> {
        let Shared { place, log, progress, .. } = &*self.shared;
        let mut log = log.lock();
        progress.lock().end_attempt();
        log.settle()?;

        let (restored, rewind) =
            resolve(start, place, log.entry()).map_err(|error| log.blame_takeover(error))?;
        log.append(|entry| {
            entry.last_attempt += 1;
            if let Some(head) = &rewind {
                entry.rewind(head.clone());
            }
        })?;

        let number = log.entry().last_attempt;
        let base = restored.clone().filter(|snapshot| snapshot.is_checkpoint_of(place));
        progress.lock().begin_attempt(number, base);
        Ok(Attempt::new(self.shared.clone(), number, restored))
    }
}

/// The snapshot to restore, and the new head if it moves.
fn resolve(start: Start, place: &Place, entry: &Entry) -> Result<(Option<Snapshot>, Option<Head>)> {
    Ok(match start {
        Start::Latest => (open_head(place, &entry.head)?, None),
        Start::Fresh => (None, Some(Head::Fresh)),
        Start::From(snapshot) => {
            let head = head_at(&snapshot, place, entry)?;
            snapshot.check_sizes().map_err(|error| snapshot.explain(error))?;
            (Some(snapshot), Some(head))
        }
    })
}

fn head_at(snapshot: &Snapshot, place: &Place, entry: &Entry) -> Result<Head> {
    if !snapshot.is_checkpoint_of(place) {
        external_head(place, snapshot)
    } else if entry.retained.contains(&snapshot.id()) {
        Ok(Head::Checkpoint { id: snapshot.id() })
    } else {
        // A former owner may be deleting its files at this moment.
        Err(StorageError::refused(format!(
            "{} is not a retained checkpoint: it never completed, or it is being deleted; \
             choose another, or leave out `--from` to resume from the latest",
            snapshot.address()
        )))
    }
}

/// A savepoint's files would look like orphans to collection.
fn refuse_snapshot(place: &Place) -> Result<()> {
    if place.list("")?.iter().any(|listed| listed.name == METADATA) {
        return Err(StorageError::refused(format!(
            "{} holds a {METADATA}, as a snapshot does; start from a snapshot with `--from`, and \
             set `checkpoints.dir` to another place",
            place.address
        )));
    }
    Ok(())
}
