//! A temporary folder in which a user keeps a job.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::{Committed, Ended, Process};

/// Where all tests keep machine code.
pub(crate) fn cache_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

pub(crate) struct Project {
    folder: TempDir,
}

impl Project {
    pub(crate) fn empty() -> Self {
        Self { folder: TempDir::new().expect("a temporary folder") }
    }

    /// A folder whose `job.toml` holds `job`.
    pub(crate) fn new(job: &str) -> Self {
        let project = Self::empty();
        project.write("job.toml", job);
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a new folder");
        fs::write(path, contents).expect("a new file");
    }

    /// `rillgate` with these arguments, in this folder, and with no way to any S3 server.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rillgate"));
        command.args(arguments).current_dir(self.folder.path()).env_clear();
        command.env("XDG_CACHE_HOME", cache_folder());
        command.env("TMPDIR", self.folder.path());
        command
    }

    /// `rillgate run job.toml --report report.json` with more flags.
    pub(crate) fn run_command(&self, flags: &[&str]) -> Command {
        self.command(&[&["run", "job.toml", "--report", "report.json"], flags].concat())
    }

    pub(crate) fn start(&self, flags: &[&str]) -> Process {
        Process::spawn(self.run_command(flags))
    }

    pub(crate) fn run(&self, flags: &[&str]) -> Ended {
        self.start(flags).wait()
    }

    /// Runs any command of `rillgate` to its end.
    pub(crate) fn rillgate(&self, arguments: &[&str]) -> Ended {
        Process::spawn(self.command(arguments)).wait()
    }

    /// The report of the last run that was not killed.
    pub(crate) fn report(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path("report.json")).expect("a report"))
            .expect("JSON")
    }

    /// The committed files of an output folder.
    pub(crate) fn committed(&self, folder: &str) -> Committed {
        Committed::read(&self.path(folder))
    }
}
