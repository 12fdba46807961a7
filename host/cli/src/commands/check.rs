//! `rillgate check`

use std::process::ExitCode;

use rillgate_runtime::{Address, RunError, StartFrom};

use crate::job_file::JobFile;
use crate::start_flags::StartFlags;
use crate::summary::count;
use crate::terminal::Terminal;

/// Validates a job and its components, and that a snapshot's state fits them; runs nothing
#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    job: JobFile,

    #[command(flatten)]
    start: StartFlags,
}

pub(crate) fn execute(arguments: &Arguments) -> Result<ExitCode, RunError> {
    let program = arguments.job.load()?;
    let mut options = arguments.start.options();
    // A job can be checked where there are no keys for its bucket.
    if options.start == StartFrom::Latest && !matches!(program.checkpoints(), Address::Folder(_)) {
        options.start = StartFrom::Fresh;
    }
    let job = program.job().clone();
    let snapshot = rillgate_runtime::check(program, &options, Terminal::new(false));
    let fits = snapshot
        .map_err(|error| error.redact(&job))?
        .map(|address| format!(", and fits {}", job.redact(&address)));
    let nodes = count(job.nodes.len() as u64, "node");
    super::print(format!("`{}` is a valid job of {nodes}{}", job.name, fits.unwrap_or_default()))
}
