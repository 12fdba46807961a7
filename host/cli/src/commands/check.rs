//! `rillgate check`

use std::process::ExitCode;

use rillgate_runtime::{Address, RunError, RunOptions, StartFrom};

use crate::job_file::JobFile;
use crate::summary::count;
use crate::terminal::Terminal;

/// Validates a job and its components, and that a snapshot's state fits them; runs nothing
#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    job: JobFile,

    /// The checkpoint or savepoint to check against [default: the latest checkpoint in the job's
    /// folder]
    #[arg(long, value_name = "SNAPSHOT", value_parser = super::address)]
    from: Option<Address>,

    /// Checks the job alone, whatever checkpoints there are
    #[arg(long, conflicts_with_all = ["from", "drop_state"])]
    fresh: bool,

    /// Leaves out what is stored for a node, or for one state as NODE.STATE; may be repeated
    #[arg(long, value_name = "NODE")]
    drop_state: Vec<String>,
}

pub(crate) fn execute(arguments: &Arguments) -> Result<ExitCode, RunError> {
    let program = arguments.job.load()?;
    let start = match (&arguments.from, program.checkpoints()) {
        (Some(snapshot), _) => StartFrom::Snapshot(snapshot.clone()),
        (None, Address::Folder(_)) if !arguments.fresh => StartFrom::Latest,
        // A job can be checked where there are no keys for its bucket.
        (None, _) => StartFrom::Fresh,
    };
    let options = RunOptions { start, drop_state: arguments.drop_state.clone(), savepoint: None };
    let job = program.job().clone();
    let snapshot = rillgate_runtime::check(program, &options, Terminal::new(false));
    let fits = snapshot
        .map_err(|error| error.redact(&job))?
        .map(|address| format!(", and fits {}", job.redact(&address)));
    let nodes = count(job.nodes.len() as u64, "node");
    super::print(format!("`{}` is a valid job of {nodes}{}", job.name, fits.unwrap_or_default()))
}
