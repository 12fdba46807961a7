//! One module per command, each with its arguments.

pub(crate) mod build;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod flink;
pub(crate) mod inspect;
pub(crate) mod new;
pub(crate) mod run;
pub(crate) mod serve;
pub(crate) mod test;

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rillgate_model::Failure;
use rillgate_runtime::{Address, RunError};

/// Prints a command's result. A reader such as `head` may leave early.
pub(crate) fn print(text: String) -> Result<ExitCode, RunError> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::io("cannot write to standard output", &error).into())
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// A folder within the user's cache for Rillgate.
pub(crate) fn cache_folder(name: &str) -> Option<PathBuf> {
    dirs::cache_dir().map(|cache| cache.join("rillgate").join(name))
}

/// Reads an argument that names a snapshot.
pub(crate) fn address(text: &str) -> Result<Address, String> {
    Address::parse(text, Path::new("")).map_err(|error| error.to_string())
}
