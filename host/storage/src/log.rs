//! The log: a sequence of numbered slots, each of which can be created only once.
//!
//! The entry in the highest slot is the truth about a location. Taking over, beginning an attempt,
//! giving out an id, completing a checkpoint and dropping one all write the next slot, so two
//! processes cannot both do any of them.
//!
//! Lower slots are deleted, and so a process that wakes from a long pause may find its next slot
//! free again. The highest slot is never deleted. A write therefore counts only once a listing has
//! shown that nothing is above it.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};

use crate::entry::{Entry, Head};
use crate::envelope::{seal, unseal};
use crate::error::{Cause, Result, StorageError};
use crate::layout::{self, LOG};
use crate::place::Place;

/// How often to start over when another process moves the log on in between two steps.
const RACES: usize = 100;

/// With no log, attempts and checkpoints that left no file are unknown, so numbers skip ahead.
const UNSEEN_NUMBERS: u64 = 1000;

/// The owner's end of the log.
#[derive(Debug)]
pub(crate) struct Log {
    place: Place,
    slot: u64,
    /// The last entry known to have counted.
    entry: Entry,
    tries: u64,
    /// Set while a failed write may have landed, or may still: the checkpoints that it retains.
    doubt: Option<BTreeSet<u64>>,
    fenced: bool,
}

impl Log {
    /// Becomes the owner, which fences the one before.
    pub(crate) fn take_over(place: &Place) -> Result<Log> {
        let owner = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
        for _ in 0..RACES {
            let (newest, entry) = read_newest(place)?;
            let (slot, entry) = (newest + 1, Entry { owner: owner.clone(), serial: 0, ..entry });
            let path = layout::log_entry(slot);
            let bytes = seal(&path, &entry)?;
            match place.store.create(&path, &bytes) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => continue,
                result => result.map_err(|e| StorageError::io("write", place.show(&path), e))?,
            }
            let overwrites = place.store.create(&path, &bytes).is_ok();
            let slots = list_slots(place)?;
            if slots.last() != Some(&slot) {
                continue;
            }
            if overwrites {
                return Err(StorageError::refused(format!(
                    "the server behind {} ignores conditional writes (If-None-Match), which keep \
                     two processes from committing the same output; upgrade it, or use a folder",
                    place.address
                )));
            }
            trim(place, &slots, slot);
            let place = place.clone();
            return Ok(Log { place, slot, entry, tries: 0, doubt: None, fenced: false });
        }
        Err(contended(place))
    }

    pub(crate) fn entry(&self) -> &Entry {
        &self.entry
    }

    /// The checkpoints that failed writes may have completed.
    pub(crate) fn in_doubt(&self) -> impl Iterator<Item = u64> {
        self.doubt.iter().flat_map(|ids| ids.difference(&self.entry.retained)).copied()
    }

    /// Fails if this process is known to have lost the location.
    pub(crate) fn check_owner(&self) -> Result<()> {
        if self.fenced { Err(fenced(&self.place)) } else { Ok(()) }
    }

    /// Replaces an error about a missing file if a new owner, who may have collected that file,
    /// explains it. Call it only when no write is in doubt.
    pub(crate) fn blame_takeover(&mut self, error: StorageError) -> StorageError {
        if !error.is_missing() {
            return error;
        }
        match list_slots(&self.place) {
            Ok(slots) => self.fenced = slots.last() > Some(&self.slot),
            Err(outage) => return outage,
        }
        self.check_owner().err().unwrap_or(error)
    }

    /// Decides the fate of failed writes, by writing after them or in their place.
    pub(crate) fn settle(&mut self) -> Result<()> {
        self.check_owner()?;
        if self.doubt.is_some() { self.append(|_| {}) } else { Ok(()) }
    }

    /// Records `change` durably.
    pub(crate) fn append(&mut self, change: impl Fn(&mut Entry)) -> Result<()> {
        self.check_owner()?;
        let appended = self.try_append(change);
        self.fenced = appended.as_ref().is_err_and(StorageError::is_fenced);
        appended
    }

    fn try_append(&mut self, change: impl Fn(&mut Entry)) -> Result<()> {
        let (mut slot, mut entry) = (self.slot, self.entry.clone());
        self.tries += 1;
        loop {
            slot += 1;
            entry.serial = self.tries;
            change(&mut entry);
            self.doubt.get_or_insert_default().extend(&entry.retained);

            let path = layout::log_entry(slot);
            let created = self.place.create(&path, &seal(&path, &entry)?);
            let Some(found) = created.map_err(StorageError::in_doubt)? else { break };
            // An earlier write of ours may have landed after all, and then this one follows it.
            entry = unseal::<Entry>(&self.place.show(&path), &found)?.0;
            if entry.owner != self.entry.owner {
                return Err(fenced(&self.place));
            }
        }

        let slots = list_slots(&self.place).map_err(StorageError::in_doubt)?;
        if slots.last() > Some(&slot) {
            // Either the slot had been trimmed, or the new owner built on it.
            return Err(fenced(&self.place).in_doubt());
        }
        if !slots.contains(&self.slot) {
            // The files that the entry vouches for have probably gone the same way.
            self.place.delete(&[layout::log_entry(slot)]).map_err(StorageError::in_doubt)?;
            let file = self.place.show(&layout::log_entry(self.slot));
            return Err(StorageError::from(Cause::Missing { file })
                .advise("Something deleted it while the job was running"));
        }
        trim(&self.place, &slots, slot);
        (self.slot, self.entry, self.doubt) = (slot, entry, None);
        Ok(())
    }
}

/// The highest slot and its entry, without writing. An unused location has slot 0.
pub(crate) fn read_newest(place: &Place) -> Result<(u64, Entry)> {
    for _ in 0..RACES {
        let newest = list_slots(place)?.last().copied();
        let (slot, why) = match newest {
            None => (None, format!("{} is missing or empty", place.show(LOG))),
            Some(slot) => {
                let path = layout::log_entry(slot);
                match place.read(&path).and_then(|bytes| unseal(&place.show(&path), &bytes)) {
                    Ok((entry, _)) => return Ok((slot, entry)),
                    Err(e) if e.is_newer_format() || !e.is_unreadable() => return Err(e),
                    Err(damage) => (Some(slot), damage.to_string()),
                }
            }
        };
        let salvaged = salvage(place, slot, why)?;
        // What looked like damage may have been an owner at work.
        if list_slots(place)?.last().copied() == newest {
            return Ok(salvaged);
        }
    }
    Err(contended(place))
}

/// Stands in for an unreadable or absent log, from what else is in the location.
fn salvage(place: &Place, slot: Option<u64>, why: String) -> Result<(u64, Entry)> {
    let retained = place.checkpoint_folders()?;
    let in_names = place.data_files()?.into_iter().map(|(_, of)| of.attempt.max(of.checkpoint));
    // Each attempt and each id takes a slot, so neither is ever greater than the highest slot.
    let bound = match (slot, in_names.chain(retained.iter().copied()).max()) {
        (Some(slot), _) => slot,
        (None, Some(seen)) => seen + UNSEEN_NUMBERS,
        (None, None) => return Ok((0, Entry::default())),
    };
    let entry = Entry {
        last_attempt: bound,
        last_id: bound,
        head: Head::Lost { why },
        retained: retained.into_iter().collect(),
        ..Entry::default()
    };
    Ok((bound, entry))
}

fn list_slots(place: &Place) -> Result<BTreeSet<u64>> {
    Ok(place.list(LOG)?.iter().filter_map(|file| layout::parse_log_entry(&file.name)).collect())
}

fn trim(place: &Place, slots: &BTreeSet<u64>, newest: u64) {
    let old: Vec<String> = slots.range(..newest).map(|&slot| layout::log_entry(slot)).collect();
    // The write has counted, and the next one trims again.
    if let Err(error) = place.delete(&old) {
        tracing::debug!("old log entries stay for now: {error}");
    }
}

fn fenced(place: &Place) -> StorageError {
    Cause::Fenced { location: place.address.to_string() }.into()
}

fn contended(place: &Place) -> StorageError {
    StorageError::io("follow", place.show(LOG), std::io::Error::other("it changes too quickly"))
}
