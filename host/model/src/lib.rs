//! Rillgate's vocabulary: job files, batches, keys, time, fields and the state trait.
//!
//! Nothing here does I/O, reads a clock or starts a thread, so every way of running a job shares
//! these rules.

mod batch;
mod blobs;
mod dead_letter;
mod description;
mod edge;
mod failure;
pub mod fields;
pub mod job;
pub mod key;
mod projection;
mod records;
mod rejects;
pub mod settings;
pub mod state;
pub mod state_fit;
pub mod time;

pub use batch::{Batch, Unreadable};
pub use blobs::Blobs;
pub use description::{Description, InputDescription, Setup, Wiring};
pub use edge::Edge;
pub use failure::Failure;
pub use projection::{Parsed, Projection};
pub use records::{MAX_RECORD_BYTES, Place, Records, RecordsBuilder};
pub use rejects::{ErrorPolicy, Reject, Rejects};
