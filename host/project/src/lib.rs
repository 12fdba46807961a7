//! An operator's project in any language: starting, building and testing it.
//!
//! The binary embeds every SDK, and a project gets its own copy, so none has to be published.

pub mod cases;
mod embedded;
mod error;
mod languages;
mod project;
mod scaffold;
mod staleness;
mod tool;
mod wrap;

pub use error::ProjectError;
pub use languages::Language;
pub use project::Project;
pub use scaffold::create;
pub use staleness::newer_source;
