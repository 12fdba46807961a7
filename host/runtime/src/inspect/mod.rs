//! Reads a snapshot without its job.

mod key;
mod summary;

pub use key::{KeyState, Timer, inspect_key};
pub use summary::{NodeSummary, SnapshotSummary, SplitSummary, inspect};
