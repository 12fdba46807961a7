//! From a location's head to the snapshot that it names, or to an error that gives the way out.
//!
//! Resuming from anything but the head repeats committed output, so only the user may choose it.

use std::path::Path;

use crate::address::Address;
use crate::entry::Head;
use crate::error::{Cause, Result, StorageError};
use crate::place::Place;
use crate::snapshot::Snapshot;
use crate::{layout, log};

/// Opens what `head` names, and checks that its files are all there.
pub(crate) fn open_head(location: &Place, head: &Head) -> Result<Option<Snapshot>> {
    let (opened, older_than) = match head {
        Head::Fresh => return Ok(None),
        Head::Checkpoint { id } => (Snapshot::load(location, *id), *id),
        Head::External { address, checksum } => (open_external(location, address, checksum), 0),
        Head::Lost { why } => {
            let lost = Cause::LostHead { location: location.show(""), why: why.clone() };
            (Err(lost.into()), u64::MAX)
        }
    };
    opened
        .and_then(|snapshot| snapshot.check_sizes().map(|()| Some(snapshot)))
        .map_err(|error| with_way_out(error, location, older_than))
}

/// The head that makes `location` resume from a snapshot that is not its own.
pub(crate) fn external_head(location: &Place, snapshot: &Snapshot) -> Result<Head> {
    if matches!(snapshot.root().address, Address::Memory { .. }) {
        let why = "a checkpoint in memory can start only its own job; save it as a savepoint";
        return Err(StorageError::refused(why.into()));
    }
    let address = snapshot.address();
    let inside = address.strip_prefix(&format!("{}/", location.address));
    Ok(Head::External {
        address: inside.unwrap_or(&address).into(),
        checksum: snapshot.checksum().into(),
    })
}

fn open_external(location: &Place, address: &str, checksum: &str) -> Result<Snapshot> {
    let address = if address.starts_with("s3://") || Path::new(address).is_absolute() {
        Address::parse(address, Path::new(""))?
    } else {
        location.address.join(address)
    };
    let snapshot = Snapshot::open_with(&address, &location.settings)?;
    if snapshot.checksum() != checksum {
        let why = "it is no longer the snapshot that the job was started from";
        return Err(StorageError::corrupt(&snapshot.address(), why));
    }
    Ok(snapshot)
}

/// If `error` is damage, adds what the user can do: above all, the newest checkpoint with an id
/// below `older_than` that verifies in full.
pub(crate) fn with_way_out(error: StorageError, location: &Place, older_than: u64) -> StorageError {
    if !error.is_unreadable() {
        return error;
    }
    let entry = log::read_newest(location).map(|(_, entry)| entry).unwrap_or_default();
    let readable = entry.line().filter(|&id| id < older_than).find_map(|id| {
        Snapshot::load(location, id).ok().filter(|older| older.check_contents().is_ok())
    });
    error.advise(&match readable {
        Some(older) => format!(
            "The newest readable checkpoint to fall back on is {}: resume from it with \
             `--from {}`, or start anew with `--fresh`. Either may repeat committed output",
            older.id(),
            older.address()
        ),
        None => "There is no readable checkpoint to fall back on: give another snapshot with \
                 `--from`, or start anew with `--fresh`. Either may repeat committed output"
            .into(),
    })
}

/// Whether the location vouches for a checkpoint, so that its absence is damage.
pub(crate) fn is_retained(location: &Place, id: u64) -> bool {
    log::read_newest(location).is_ok_and(|(_, entry)| entry.retained.contains(&id))
}

/// For a checkpoint that was mistyped, or has been collected.
pub(crate) fn no_such_checkpoint(location: &Place, id: u64) -> StorageError {
    let kept = location.checkpoint_folders().unwrap_or_default();
    let names: Vec<String> =
        kept.iter().rev().take(10).map(|&id| layout::checkpoint_folder(id)).collect();
    let others = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    let wanted = location.show(&layout::checkpoint_folder(id));
    StorageError::refused(format!(
        "there is no checkpoint {wanted}; {} has {others}",
        location.address
    ))
}
