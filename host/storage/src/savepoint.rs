//! A savepoint is a copy of a snapshot that shares nothing with it.
//!
//! Files keep their relative paths, so that the body, which may name them, stays true.

use serde_json::Value;

use crate::address::Address;
use crate::error::{Result, StorageError};
use crate::file::StoredFile;
use crate::layout::{self, DATA, LOG, METADATA, UNFINISHED};
use crate::place::Place;
use crate::snapshot::{Metadata, Snapshot, SnapshotKind};
use crate::store::S3Settings;

/// Fails unless a savepoint can be written to `address`, as far as is known without writing.
pub fn check_savepoint_target(address: &Address) -> Result<()> {
    check_target(&Place::new(address, &S3Settings::from_env())?)
}

/// Deletes a savepoint's own files, and its folder if that leaves it empty. Doing it again, also
/// after a failure, does no harm.
pub fn delete_savepoint(address: &Address) -> Result<()> {
    let place = Place::new(address, &S3Settings::from_env())?;
    if !place.list(LOG)?.is_empty() {
        return Err(StorageError::refused(format!("{address} holds checkpoints, not a savepoint")));
    }
    // Without its metadata, what is left cannot pass for a savepoint.
    place.delete(&[METADATA.to_owned(), format!("{METADATA}{UNFINISHED}")])?;
    place.delete(&Vec::from_iter(place.data_files()?.into_iter().map(|(path, _)| path)))?;
    place.prune(DATA)?;
    place.prune("")
}

/// The savepoint that a writer, which has ended, was to leave at `address`. If the writer did not
/// finish it, its files are deleted.
pub fn salvage_savepoint(address: &Address) -> Result<Option<Snapshot>> {
    match Snapshot::open(address) {
        Err(error) if error.is_missing() => delete_savepoint(address).map(|()| None),
        opened => opened.map(Some),
    }
}

pub(crate) fn save(
    snapshot: &Snapshot,
    files: Vec<StoredFile>,
    body: Value,
    to: &Address,
    settings: &S3Settings,
) -> Result<Snapshot> {
    let target = Place::new(to, settings)?;
    check_target(&target)?;
    let copy = |file: &StoredFile| target.put(&file.path, &mut snapshot.open_file(file)?);
    if let Err(error) = files.iter().try_for_each(copy) {
        // Leave the target empty for another try. The first error says more than these would.
        let paths: Vec<String> = files.iter().map(|file| file.path.clone()).collect();
        let _ = target.delete(&paths).and_then(|()| target.prune(DATA));
        return Err(error);
    }
    let metadata = Metadata { id: snapshot.id(), kind: SnapshotKind::Savepoint, files, body };
    Snapshot::create(&target, METADATA, &metadata)
}

fn check_target(target: &Place) -> Result<()> {
    let name = target.address.split().map(|(_, name)| name);
    let why = if matches!(target.address, Address::Memory { .. }) {
        "it would end with this process; give a folder or s3://bucket/prefix"
    } else if name.and_then(layout::parse_checkpoint_folder).is_some() {
        "names like chk-N are for checkpoints; give another name"
    } else if !target.list("")?.is_empty() {
        "it is not empty; give a new folder"
    } else {
        return Ok(());
    };
    Err(StorageError::refused(format!("cannot write a savepoint to {}: {why}", target.address)))
}
