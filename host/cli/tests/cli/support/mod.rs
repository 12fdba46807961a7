//! What all tests of the program share.

mod api;
mod help;
mod load;
mod output;
mod process;
mod project;
mod repository;
mod server;

pub(crate) use api::{Answer, Api};
pub(crate) use help::commands_and_flags;
pub(crate) use load::{COMPILER, load_job, read_job};
pub(crate) use output::{Committed, comparable};
pub(crate) use process::{Ended, Process, wait_until};
pub(crate) use project::{Project, cache_folder};
pub(crate) use repository::{component, python, repository};
pub(crate) use server::Server;
