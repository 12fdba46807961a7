//! One call's writes to one state, kept as the columns in which the guest passed them.

use rillgate_model::key::Keys;
use rillgate_model::state::{Picked, StateStore};
use rillgate_model::{Blobs, Failure};

use super::overlay::{Overlay, Written};

/// What one import does to each of its keys. The columns run parallel to those keys.
pub(crate) enum Write {
    PutValues { values: Blobs },
    AppendItems { values: Blobs },
    PutEntries { names: Blobs, values: Blobs },
    RemoveEntries { names: Blobs },
    Clear,
}

impl Write {
    pub(super) fn names(&self) -> Option<&Blobs> {
        match self {
            Self::PutEntries { names, .. } | Self::RemoveEntries { names } => Some(names),
            Self::PutValues { .. } | Self::AppendItems { .. } | Self::Clear => None,
        }
    }

    pub(super) fn values(&self) -> Option<&Blobs> {
        match self {
            Self::PutValues { values }
            | Self::AppendItems { values }
            | Self::PutEntries { values, .. } => Some(values),
            Self::RemoveEntries { .. } | Self::Clear => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Journal {
    writes: Vec<(Vec<u32>, Write)>,
    overlay: Overlay,
}

impl Journal {
    pub(super) fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    pub(super) fn push(&mut self, keys: Vec<u32>, write: Write) {
        self.writes.push((keys, write));
    }

    /// The writes by key. Only a state that is read after it was written pays for this index.
    pub(super) fn written(&mut self) -> Written<'_> {
        self.overlay.catch_up(&self.writes)
    }

    pub(super) fn replay(
        &self,
        store: &mut dyn StateStore,
        state: usize,
        keys: &Keys,
    ) -> Result<(), Failure> {
        self.writes.iter().try_for_each(|(indexes, write)| {
            let keys = Picked { keys, indexes };
            match write {
                Write::PutValues { values } => store.put_values(state, keys, values),
                Write::AppendItems { values } => store.append_items(state, keys, values),
                Write::PutEntries { names, values } => {
                    store.put_entries(state, keys, names, values)
                }
                Write::RemoveEntries { names } => store.remove_entries(state, keys, names),
                Write::Clear => store.clear(state, keys),
            }
        })
    }
}
