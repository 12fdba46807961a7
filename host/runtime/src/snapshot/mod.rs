//! What a snapshot says of a job. `docs/storage.md` describes the stored form.

mod commits;
pub(crate) mod in_flight;
mod manifest;

pub(crate) use commits::{StoredCommit, StoredSpool};
pub(crate) use manifest::{
    Manifest, StoredEdge, StoredInFlight, StoredJob, StoredNode, StoredSplit, VERSION,
};
use rillgate_model::Failure;
use rillgate_storage::StorageError;

pub(crate) fn storage_failure(error: StorageError) -> Failure {
    if error.is_outage() {
        Failure::outage(error.to_string())
    } else if error.is_transient() {
        Failure::transient(error.to_string())
    } else {
        Failure::permanent(error.to_string())
    }
}
