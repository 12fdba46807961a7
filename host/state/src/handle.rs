//! What a snapshot's metadata says about one back end. These fields are part of the stored format.

use std::collections::BTreeMap;
use std::ops::Range;

use rillgate_model::state::StateDescription;
use rillgate_storage::StoredFile;
use serde::{Deserialize, Serialize};

/// Stored files, by their names in RocksDB's folder.
pub(crate) type Files = BTreeMap<String, StoredFile>;

/// One subtask's part of a snapshot.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateHandle {
    /// How many the job has.
    pub(crate) key_groups: u32,
    /// Those of this subtask.
    pub(crate) owned: Range<u32>,
    pub(crate) states: Vec<StoredState>,
    /// The latest wall clock that the subtask has seen.
    pub(crate) now: i64,
    /// When expired rows were last swept from disk.
    pub(crate) swept_at: Option<i64>,
    /// The size of the largest value that was ever written.
    pub(crate) largest_value: usize,
    pub(crate) files: Files,
    /// Whether the files also hold rows of states that [`StateHandle::without`] took off the list.
    #[serde(skip)]
    pub(crate) has_unlisted_rows: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredState {
    /// Stands for the state in its rows. It is the same in all subtasks of a node.
    pub(crate) id: u16,
    pub(crate) description: StateDescription,
    /// What was written at or before this time has expired.
    pub(crate) cutoff: Option<i64>,
}

impl StateHandle {
    /// All files that a restore needs, also those that earlier checkpoints uploaded.
    pub fn files(&self) -> impl Iterator<Item = &StoredFile> {
        self.files.values()
    }

    /// The size of those files.
    pub fn bytes(&self) -> u64 {
        self.files().map(|file| file.bytes).sum()
    }

    /// The states, as the operator described them.
    pub fn states(&self) -> impl Iterator<Item = &StateDescription> {
        self.states.iter().map(|state| &state.description)
    }

    /// This handle less the named states. A restore leaves their rows behind, so a state that is
    /// declared under such a name starts empty and may be of any kind. Timers stay.
    #[must_use]
    pub fn without(&self, names: &[String]) -> Self {
        let mut handle = self.clone();
        handle.states.retain(|state| !names.contains(&state.description.name));
        handle.has_unlisted_rows |= handle.states.len() < self.states.len();
        handle
    }
}

/// A back end's finished part of a checkpoint.
#[derive(Debug, Clone)]
pub struct Saved {
    /// What the checkpoint's metadata must hold.
    pub handle: StateHandle,
    /// The size of the files that could not be reused.
    pub uploaded_bytes: u64,
}
