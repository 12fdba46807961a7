//! `rillgate flink`

use std::path::PathBuf;
use std::process::ExitCode;

use bytesize::ByteSize;
use rillgate_flink_jar::Package;
use rillgate_runtime::RunError;

use crate::job_file::{JobFile, current_folder};

/// Prepares a job for an Apache Flink cluster
#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Writes a jar, with the job and its components, that `flink run` accepts
    Package {
        #[command(flatten)]
        job: JobFile,

        /// The jar to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
}

pub(crate) fn execute(Command::Package { job, output }: &Command) -> Result<ExitCode, RunError> {
    let program = job.load()?;
    let package = Package::new(&program, job.overrides(), &current_folder()?);
    let bytes = package.map_err(|error| program.job().redact_error(error))?.write(output)?;
    super::print(format!(
        "Wrote {} ({}) for `flink run`. Each machine of the cluster must reach the job's files and \
         checkpoints under the paths that they have here",
        output.display(),
        ByteSize(bytes)
    ))
}
