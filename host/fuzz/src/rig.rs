//! What the targets that run a job share.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rillgate_connectors::Confinement;
use rillgate_model::job::Job;
use rillgate_model::settings::{Document, JobError, Setting};
use rillgate_runtime::{Compiler, Level, Observer, Program, Surroundings};

static COMPILER: LazyLock<Compiler> = LazyLock::new(|| Compiler::new(None).unwrap());

pub(crate) struct Unheard;

impl Observer for Unheard {
    fn log(&self, _: Level, _: Option<&str>, _: &str) {}
}

pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub(crate) fn load(job: &str, folder: &Path, within: Confinement) -> Result<Program, JobError> {
    let definition = Setting::parse(Document::decode("job", job.as_bytes(), folder.into())?)?;
    let surroundings = Surroundings { confinement: within, ..Surroundings::open(&COMPILER) };
    Program::load(Job::read(definition, |_| None)?, &surroundings)
}
