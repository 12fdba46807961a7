//! A sink's pending commits, as a snapshot holds them.

use std::path::Path;

use rillgate_connectors::{Commit, Spool};
use rillgate_model::Failure;
use rillgate_storage::{Snapshot, StoredFile};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::storage_failure;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Value")]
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

impl TryFrom<Value> for StoredCommit {
    type Error = serde_json::Error;

    /// Older snapshots hold a file sink's bare note, which has no member of that name.
    fn try_from(mut stored: Value) -> Result<Self, Self::Error> {
        let Some(note) = stored.get_mut("note").map(Value::take) else {
            return Ok(Self { note: stored, spool: None });
        };
        Ok(Self { note, spool: Option::deserialize(&stored["spool"])? })
    }
}

impl StoredCommit {
    /// The commit as its sink knows it, with its spool copied from `snapshot` into `folder`.
    pub(crate) fn fetch(&self, snapshot: &Snapshot, folder: &Path) -> Result<Commit, Failure> {
        let fetch = |StoredSpool { file, bytes }: &StoredSpool| {
            let local = NamedTempFile::with_prefix_in("spool-", folder).map_err(|error| {
                Failure::io(format!("cannot write to {}", folder.display()), &error)
            })?;
            snapshot.download(file, local.path()).map_err(storage_failure)?;
            Ok::<_, Failure>(Spool::restored(local.into_temp_path(), *bytes))
        };
        Ok(Commit { note: self.note.clone(), spool: self.spool.as_ref().map(fetch).transpose()? })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bare_note_is_a_commit_without_a_spool() {
        let note = json!({ "file": "part-a-00000001-000-0000000000.jsonl", "size": 2 });
        for stored in [note.clone(), json!({ "note": note, "spool": null })] {
            let commit = StoredCommit::deserialize(stored).unwrap();
            assert_eq!((&commit.note, commit.spool.is_none()), (&note, true));
        }
        assert!(StoredCommit::deserialize(json!({ "note": note, "spool": 1 })).is_err());
    }
}
