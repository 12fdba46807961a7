//! Loads a job without running it, for those that name servers which a test must not reach.

use std::fs;
use std::sync::LazyLock;

use rillgate_model::job::Job;
use rillgate_model::settings::{Document, JobError, Setting};
use rillgate_runtime::{Compiler, Program, Surroundings};

use super::{Project, cache_folder};

/// It shares its cache with the programs that tests start.
pub(crate) static COMPILER: LazyLock<Compiler> =
    LazyLock::new(|| Compiler::new(Some(&cache_folder().join("rillgate/components"))).unwrap());

/// Checks what needs no connector and no component. Every variable is set.
pub(crate) fn read_job(project: &Project, file: &str) -> Result<Job, JobError> {
    let document =
        Document::decode(file, &fs::read(project.path(file)).unwrap(), project.path(""))?;
    Job::read(Setting::parse(document)?, |_| Some("a-secret-for-tests".to_owned()))
}

/// Checks every setting, and opens every operator with its configuration.
pub(crate) fn load_job(project: &Project, file: &str) -> Result<(), JobError> {
    Program::load(read_job(project, file)?, &Surroundings::open(&COMPILER)).map(drop)
}
