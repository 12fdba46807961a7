//! A sink's pending commits, as a snapshot holds them.

use std::path::Path;

use rillgate_connectors::{Commit, Spool};
use rillgate_model::Failure;
use rillgate_storage::{Snapshot, StoredFile};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::NamedTempFile;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StoredCommit {
    pub(crate) note: Value,
    pub(crate) spool: Option<StoredSpool>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StoredSpool {
    pub(crate) file: StoredFile,
    /// The size of its entries, uncompressed.
    pub(crate) bytes: u64,
}

impl StoredCommit {
    /// The commit as its sink knows it, with its spool copied from `snapshot` into `folder`.
    pub(crate) fn fetch(&self, snapshot: &Snapshot, folder: &Path) -> Result<Commit, Failure> {
        let fetch = |StoredSpool { file, bytes }: &StoredSpool| {
            let local = NamedTempFile::with_prefix_in("spool-", folder).map_err(|error| {
                Failure::io(format!("cannot write to {}", folder.display()), &error)
            })?;
            snapshot.download(file, local.path())?;
            Ok::<_, Failure>(Spool::restored(local.into_temp_path(), *bytes))
        };
        Ok(Commit { note: self.note.clone(), spool: self.spool.as_ref().map(fetch).transpose()? })
    }
}
