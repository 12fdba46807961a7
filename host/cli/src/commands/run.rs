//! `rillgate run`

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use rillgate_model::Failure;
use rillgate_model::settings::JobError;
use rillgate_runtime::{Address, Program, Report, Run, RunError, RunOptions, Status};
use rillgate_server::Viewer;

use crate::job_file::JobFile;
use crate::listen_flags::ListenFlags;
use crate::start_flags::StartFlags;
use crate::terminal::{self, Terminal};
use crate::{signals, summary};

const STOPPED_BEFORE_ITS_END: u8 = 3;

/// Runs a job in the foreground, and resumes it from its latest checkpoint
///
/// The first SIGINT or SIGTERM stops the job with a checkpoint. SIGUSR1 takes a savepoint into
/// `savepoints` within the checkpoint folder, while the job goes on.
///
/// Exit status: 0 finished, or a job without an end stopped; 1 failed; 2 bad job or arguments;
/// 3 stopped before the end of its input.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    job: JobFile,

    #[command(flatten)]
    start: StartFlags,

    /// Writes a savepoint to this new folder or s3:// address when the job stops or finishes
    #[arg(long, value_name = "DIR", value_parser = super::address)]
    savepoint: Option<Address>,

    /// Makes a stop act as the end of input: all windows close, and the job cannot be resumed
    #[arg(long)]
    drain: bool,

    /// Writes the run's counts and checkpoints to this file, as JSON, on exit
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    #[command(flatten)]
    listen: ListenFlags,

    /// Shows operators' debug lines too
    #[arg(long, short)]
    verbose: bool,
}

pub(crate) fn execute(arguments: &Arguments) -> Result<ExitCode, RunError> {
    let signals = signals::catch()?;
    arguments.report.iter().try_for_each(|path| prepare_report(path))?;
    let (report, outcome) = match arguments.job.load() {
        Ok(program) => {
            arguments
                .report
                .iter()
                .try_for_each(|path| program.check_unread(path, "the report"))?;
            let terminal = Terminal::new(arguments.verbose);
            let viewer = arguments.listen.serve(&program, &terminal)?;
            let ended = run(arguments, program, signals, &terminal, viewer.as_ref());
            viewer.into_iter().for_each(Viewer::close);
            ended
        }
        Err(error) => (Report::refused(error.to_string()), Err(error)),
    };
    let written = arguments.report.iter().try_for_each(|path| write_report(path, &report));
    outcome.and_then(|code| Ok(written.map(|()| code)?))
}

fn run(
    arguments: &Arguments,
    program: Program,
    signals: signals::Caught,
    terminal: &Arc<Terminal>,
    viewer: Option<&Viewer>,
) -> (Report, Result<ExitCode, RunError>) {
    let options =
        RunOptions { savepoint: arguments.savepoint.clone(), ..arguments.start.options() };
    let (job, is_bounded) = (program.job().clone(), program.is_bounded());
    let prints_results = program.has_sink_of_type("stdout") && io::stdout().is_terminal();

    let run = Run::new(program, options, viewer.map_or(terminal.clone(), Viewer::observer));
    viewer.inspect(|viewer| viewer.watch(run.control()));
    signals.forward(run.control(), arguments.drain, terminal.clone());
    if !prints_results {
        terminal.show_progress(run.control(), is_bounded);
    }
    let (report, outcome) = run.execute();
    terminal.end_progress();
    if outcome.is_ok() || report.totals.records_in > 0 {
        summary::lines(&job, &report).into_iter().for_each(terminal::say);
    }
    let stopped_early = is_bounded && report.status == Status::Stopped;
    let code = if stopped_early { STOPPED_BEFORE_ITS_END.into() } else { ExitCode::SUCCESS };
    (report, outcome.map(|()| code))
}

/// Finds a wrong path before the run, not after it.
fn prepare_report(path: &Path) -> Result<(), JobError> {
    let prepared = match path.parent() {
        Some(folder) if !path.is_dir() => fs::create_dir_all(folder),
        _ => Err(io::ErrorKind::IsADirectory.into()),
    };
    prepared.map_err(|error| {
        JobError::new(format!("cannot write the report {}: {error}", path.display()))
    })
}

fn write_report(path: &Path, report: &Report) -> Result<(), Failure> {
    let json = serde_json::to_string_pretty(report).map_err(io::Error::from);
    json.and_then(|json| fs::write(path, json + "\n"))
        .map_err(|error| Failure::io(format!("cannot write the report {}", path.display()), &error))
}
