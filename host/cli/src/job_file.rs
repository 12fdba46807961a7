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
    let mut bytes = Vec::new();
    // Enough for the parser to see that the limit is passed, also in UTF-16.
    File::open(path)?.take(2 * MAX_JOB_BYTES as u64 + 8).read_to_end(&mut bytes)?;
    // This follows a byte-order mark, such as PowerShell writes.
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged && let Some(line) = text.lines().position(|line| line.contains('\u{fffd}')) {
        let cause = format!("line {} is not UTF-8 text; save the file as UTF-8", line + 1);
        return Err(io::Error::other(cause));
    }
    Ok(Document {
        name: path.display().to_string(),
        text: text.into_owned(),
        folder: std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default(),
    })
}
