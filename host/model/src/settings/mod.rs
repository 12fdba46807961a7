//! A job's settings as a tree in which every value knows where it was written.
//!
//! A job file in TOML or JSON and each `--set` flag become the same tree, so one reader serves all
//! three, and each [`JobError`] points at its line.

mod compose;
mod error;
mod locate;
mod parse;
mod read;
mod tree;

pub use error::{Document, JobError, Spot, nearest};
pub use parse::MAX_JOB_BYTES;
pub use read::Table;
pub use tree::Setting;
