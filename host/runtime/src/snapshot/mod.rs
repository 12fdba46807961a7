//! What a snapshot says of a job. `docs/formats.md` describes the stored form.

mod commits;
pub(crate) mod in_flight;
mod manifest;

pub(crate) use commits::{StoredCommit, StoredSpool};
pub(crate) use manifest::{
    Manifest, StoredEdge, StoredInFlight, StoredJob, StoredNode, StoredSplit, VERSION,
};
