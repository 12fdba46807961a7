//! Runs a compiler or a package manager.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Output, Stdio};

use crate::ProjectError;

/// One call of a program. What it prints goes to standard error.
pub(crate) struct Tool {
    pub(crate) command: Command,
    advice: &'static str,
}

impl Tool {
    /// A call in `folder`. The `advice` says how to get the program, as in "Install Go from …".
    pub(crate) fn new(program: impl AsRef<OsStr>, folder: &Path, advice: &'static str) -> Self {
        let mut command = Command::new(program);
        command.current_dir(folder).stdin(Stdio::null()).stdout(io::stderr());
        Self { command, advice }
    }

    pub(crate) fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub(crate) fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub(crate) fn run(mut self) -> Result<(), ProjectError> {
        let status = self.command.status();
        self.judge(status)
    }

    /// As [`Self::run`], but of a failure it shows only what `gist` finds in its messages.
    pub(crate) fn run_briefly(
        mut self,
        gist: fn(&str) -> Option<&str>,
    ) -> Result<(), ProjectError> {
        let output = self.command.stderr(Stdio::piped()).output();
        if let Ok(Output { status, stderr, .. }) = &output {
            let messages = String::from_utf8_lossy(stderr);
            if let Some(gist) = gist(&messages).filter(|_| !status.success()) {
                return Err(ProjectError::Failed(gist.to_owned()));
            }
            io::stderr().write_all(stderr).ok();
        }
        self.judge(output.map(|output| output.status))
    }

    fn judge(&self, status: io::Result<ExitStatus>) -> Result<(), ProjectError> {
        let program = self.command.get_program().to_string_lossy();
        Err(ProjectError::Failed(match status {
            Ok(status) if status.success() => return Ok(()),
            Ok(_) => format!("the build failed; the messages of `{program}` are above"),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                format!("the build needs `{program}`, which is not on PATH. {}", self.advice)
            }
            Err(error) => format!("cannot run `{program}`: {error}. {}", self.advice),
        }))
    }
}
