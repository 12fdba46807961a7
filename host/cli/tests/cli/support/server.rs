//! A `rillgate serve` on a loopback port, with folders of its own.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;

use super::{Api, Committed, Ended, Process, Project};

const TOKEN: &str = "a-token-that-only-tests-know";

/// It is killed when dropped. Each start picks a new port.
pub(crate) struct Server {
    process: Option<Process>,
    api: Option<Api>,
    /// More flags for each start.
    pub(crate) flags: Vec<String>,
    /// The environment of each start, which holds `RILLGATE_TOKEN`.
    pub(crate) environment: Vec<(&'static str, String)>,
    /// Holds the data folder `data`, and the folder `files` that jobs may use.
    pub(crate) project: Project,
}

impl Deref for Server {
    type Target = Api;

    fn deref(&self) -> &Api {
        self.api.as_ref().expect("a server that was started")
    }
}

impl Server {
    pub(crate) fn start() -> Self {
        let mut server = Self::unstarted();
        server.restart();
        server
    }

    /// For a test that sets `flags` or `environment` first, and then calls [`Self::restart`].
    pub(crate) fn unstarted() -> Self {
        let project = Project::empty();
        fs::create_dir(project.path("files")).expect("a new folder");
        let environment = vec![("RILLGATE_TOKEN", TOKEN.to_owned())];
        Self { process: None, api: None, flags: Vec::new(), environment, project }
    }

    /// An absolute path that jobs may use.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.project.path("files").join(name)
    }

    /// Writes a file that jobs may read.
    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        self.project.write(&format!("files/{name}"), contents);
    }

    /// The committed files of the output folder at [`Self::path`].
    pub(crate) fn committed(&self, folder: &str) -> Committed {
        Committed::read(&self.path(folder))
    }

    /// The command that starts this server.
    pub(crate) fn command(&self) -> Command {
        let mut command = self.project.command(&["serve", "--listen", "127.0.0.1:0"]);
        command.arg("--data").arg(self.project.path("data"));
        command.arg("--allow-path").arg(self.project.path("files"));
        command.args(&self.flags).envs(self.environment.clone());
        command
    }

    /// Starts the server, which must not be running, and waits until it listens.
    #[track_caller]
    pub(crate) fn restart(&mut self) {
        assert!(self.process.is_none(), "the server was neither stopped nor killed");
        let mut process = Process::spawn(self.command());
        let url = process.wait_for_url("Listening on ");
        let given = self.environment.iter().find(|(name, _)| *name == "RILLGATE_TOKEN");
        let token = given.map(|(_, token)| token.clone()).unwrap_or_else(|| {
            fs::read_to_string(self.project.path("data/token")).expect("a generated token")
        });
        self.api = Some(Api::new(&url, token.trim(), Vec::new()));
        self.process = Some(process);
    }

    /// What it has logged since its last start.
    pub(crate) fn log(&self) -> String {
        self.process.as_ref().expect("a running server").log()
    }

    /// Sends SIGTERM, and waits.
    pub(crate) fn stop(&mut self) -> Ended {
        self.take_process().stop()
    }

    /// Sends SIGKILL, and waits.
    pub(crate) fn kill(&mut self) -> Ended {
        self.take_process().kill()
    }

    /// For a test that ends the server in another way.
    pub(crate) fn take_process(&mut self) -> Process {
        self.process.take().expect("a running server")
    }
}
