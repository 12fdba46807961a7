//! `rillgate completions`

use std::process::ExitCode;

use clap_complete::Shell;
use rillgate_runtime::RunError;

/// Prints the script with which a shell completes commands and flags
///
/// For Bash, add this to ~/.bashrc: source <(rillgate completions bash)
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(crate) fn execute(arguments: &Arguments, mut of: clap::Command) -> Result<ExitCode, RunError> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut of, "rillgate", &mut script);
    super::print(String::from_utf8_lossy(&script).into_owned())
}
