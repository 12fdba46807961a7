//! Whose output a file or a transaction is.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use rillgate_connectors::{Commit, Seat, Sink, SinkWriter, Spooler};
use rillgate_model::Failure;
use rillgate_storage::Address;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::clock::wall_clock;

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

    pub(crate) fn recover(
        self,
        sink: &dyn Sink,
        name: &str,
        pending: &[Commit],
    ) -> Result<(), Failure> {
        sink.recover(&self.owner(name), self.attempt, pending)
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
