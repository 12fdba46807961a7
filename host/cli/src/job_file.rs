//! From a job file and `--set` flags to a program.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rillgate_model::job::Job;
use rillgate_model::settings::{Document, JobError, MAX_JOB_BYTES, Setting};
use rillgate_runtime::{Program, RunError, Sandbox};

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
    pub(crate) fn load(&self) -> Result<Program, RunError> {
        let document = read(&self.path).map_err(|error| {
            JobError::new(format!("cannot read the job file {}: {error}", self.path.display()))
        })?;
        let mut definition = Setting::parse(document)?;
        if !self.overrides.is_empty() {
            let here = std::env::current_dir().map_err(|error| {
                JobError::new(format!("cannot find the current folder: {error}"))
            })?;
            self.overrides.iter().try_for_each(|flag| definition.apply_override(flag, &here))?;
        }
        let job = Job::read(definition, |name| std::env::var(name).ok())?;
        let cache = dirs::cache_dir().map(|cache| cache.join("rillgate/components"));
        let sandbox = Sandbox::new(cache.as_deref())?;
        Program::load(job.clone(), &sandbox).map_err(|error| RunError::from(error).redact(&job))
    }
}

fn read(path: &Path) -> io::Result<Document> {
    let mut text = String::new();
    // A little more than the limit lets the parser see that it is passed.
    File::open(path)?.take(MAX_JOB_BYTES as u64 + 4).read_to_string(&mut text)?;
    Ok(Document {
        name: path.display().to_string(),
        text: text.trim_start_matches('\u{feff}').to_owned(),
        folder: std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default(),
    })
}
