//! From a job file and `--set` flags to a program.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rillgate_model::job::{Job, OperatorSettings};
use rillgate_model::settings::{Document, JobError, MAX_JOB_BYTES, Setting, Table};
use rillgate_project::newer_source;
use rillgate_runtime::{Compiler, Program, RunError, Surroundings};

use crate::commands::cache_folder;
use crate::terminal;

/// The arguments that name a job.
#[derive(clap::Args)]
pub(crate) struct JobFile {
    /// The job file, in TOML or JSON, or the folder of a job.toml
    #[arg(value_name = "JOB")]
    path: PathBuf,

    /// Overrides a setting of the job, as in sinks.out.path=results; may be repeated
    #[arg(long = "set", value_name = "PATH.IN.JOB=VALUE")]
    overrides: Vec<String>,
}

impl JobFile {
    /// The file's settings with the overrides. Secrets are not looked up yet.
    pub(crate) fn read(&self) -> Result<Setting, JobError> {
        let file = if self.path.is_dir() { self.path.join("job.toml") } else { self.path.clone() };
        let name = file.display().to_string();
        let unreadable = |error| JobError::new(format!("cannot read the job file {name}: {error}"));
        let (bytes, folder) = read(&file).map_err(unreadable)?;
        let mut definition = Setting::parse(Document::decode(&name, &bytes, folder)?)?;
        if self.has_overrides() {
            let here = current_folder()?;
            self.overrides.iter().try_for_each(|flag| definition.apply_override(flag, &here))?;
        }
        warn_of_stale_components(&definition);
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

fn warn_of_stale_components(job: &Setting) {
    let operators = job.member("operators").and_then(|operators| operators.open_table().ok());
    let used = operators.into_iter().flat_map(Table::entries).filter_map(|it| it.2.member("use"));
    let files = used.filter(|used| used.text().is_ok_and(OperatorSettings::is_file));
    for component in BTreeSet::from_iter(files.flat_map(Setting::path)) {
        if let Some((source, folder)) = newer_source(&component).zip(component.parent()) {
            let (source, folder) = (source.display(), folder.display());
            terminal::say(format!(
                "warning: {source} has changed since the last build; run `rillgate build {folder}`"
            ));
        }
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
