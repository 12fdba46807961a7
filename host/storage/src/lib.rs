//! Where snapshots live: a folder, S3, or memory.
//!
//! A [`Snapshot`] is an id, a kind, a list of files and a JSON body that this crate never looks
//! into. A job owns one [`Location`], and takes checkpoints there through an [`Attempt`]. Every
//! call blocks, and any thread may make it. `docs/formats.md` describes what is stored.
//!
//! ```
//! use rillgate_storage::{Address, Location, Start};
//!
//! let location = Location::acquire(&Address::Memory { limit: 1 << 20 })?;
//! let attempt = location.begin_attempt(Start::Latest)?;
//! let id = attempt.next_id()?;
//! let file = attempt.write(id, "counts", b"42")?;
//! attempt.complete(id, vec![file.clone()], serde_json::json!({ "offset": 7 }))?;
//! attempt.collect(3)?;
//!
//! let retry = location.begin_attempt(Start::Latest)?;
//! let restored = retry.restored().expect("a checkpoint was completed");
//! assert_eq!(restored.read(&file)?, b"42");
//! # Ok::<(), rillgate_storage::StorageError>(())
//! ```

mod address;
mod attempt;
mod collect;
mod entry;
mod envelope;
mod error;
mod file;
mod layout;
mod location;
mod lock;
mod log;
mod place;
mod progress;
mod resume;
mod savepoint;
mod snapshot;
mod store;
#[cfg(test)]
mod tests;

pub use address::Address;
pub use attempt::{Attempt, Pin};
pub use error::{Result, StorageError};
pub use file::StoredFile;
pub use location::{Location, Start};
pub use savepoint::{check_savepoint_target, delete_savepoint, salvage_savepoint};
pub use snapshot::{Snapshot, SnapshotKind};
pub use store::{Bucket, Object, S3Settings};
