//! Reads a snapshot without its job.

mod key;
mod summary;

pub use key::{Extent, KeyState, Timer, inspect_key};
pub(crate) use key::{parse_key, read_key};
pub use summary::{NodeSummary, SnapshotSummary, SplitSummary, inspect};
