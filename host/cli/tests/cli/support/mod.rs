//! What all tests of the program share.

mod output;
mod process;
mod project;
mod repository;

pub(crate) use output::Committed;
pub(crate) use process::{Ended, Process, wait_until};
pub(crate) use project::Project;
pub(crate) use repository::{component, python, repository};
