//! From a job file and `--set` flags to a program.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rillgate_model::job::Job;
use rillgate_model::settings::{Document, JobError, MAX_JOB_BYTES, Setting};
use rillgate_runtime::{Compiler, Program, RunError, Surroundings};

use crate::commands::cache_folder;

/// The arguments that name a job.
#[derive(clap::Args)]
pub(crate) struct JobFile {
    /// The job file, in TOML or JSON
    #[arg(value_name = "JOB")]
    path: PathBuf,

    /// Overrides a setting of the job, as in sinks.out.path=results; may be repeated
    #[arg(long = "set", value_name = "PATH.IN.JOB=VALUE")]
    overrides: Vec<String>,
}

impl JobFile {
    /// The file's settings with the overrides. Secrets are not looked up yet.
    pub(crate) fn read(&self) -> Result<Setting, JobError> {
        let name = self.path.display().to_string();
        let unreadable = |error| JobError::new(format!("cannot read the job file {name}: {error}"));
        let (bytes, folder) = read(&self.path).map_err(unreadable)?;
        let mut definition = Setting::parse(Document::decode(&name, &bytes, folder)?)?;
        if self.has_overrides() {
            let here = current_folder()?;
            self.overrides.iter().try_for_each(|flag| definition.apply_override(flag, &here))?;
        }
        Ok(definition)
    }

    pub(crate) fn overrides(&self) -> &[String] {
        &self.overrides
    }

    pub(crate) fn has_overrides(&self) -> bool {
        !self.overrides.is_empty()
    }

    pub(crate) fn load(&self) -> Result<Program, RunError> {
        let job = Job::read(self.read()?, |name| std::env::var(name).ok())?;
        let compiler = Compiler::new(cache_folder("components").as_deref())?;
        let program = Program::load(job.clone(), &Surroundings::open(&compiler));
        program.map_err(|error| RunError::from(error).redact(&job))
    }
}

/// What the paths in `--set` flags are relative to.
pub(crate) fn current_folder() -> Result<PathBuf, JobError> {
    std::env::current_dir()
        .map_err(|error| JobError::new(format!("cannot find the current folder: {error}")))
}

/// A file's bytes and its folder.
fn read(path: &Path) -> io::Result<(Vec<u8>, PathBuf)> {
    let mut bytes = Vec::new();
    // Enough for the parser to see that the limit is passed, also in UTF-16.
    File::open(path)?.take(2 * MAX_JOB_BYTES as u64 + 8).read_to_end(&mut bytes)?;
    Ok((bytes, std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default()))
}
