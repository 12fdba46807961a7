//! The API and the dashboard for one job that its caller runs, as `rillgate run` does.

use std::net::SocketAddr;
use std::sync::Arc;

use rillgate_model::Failure;
use rillgate_runtime::{CheckpointDetail, Control, Level, Observer, Program, RunError};
use rillgate_storage::Snapshot;
use tempfile::TempDir;

use crate::jobs::{Job, Recorder};
use crate::{Server, Settings, Tls};

/// A server that changes nothing and keeps nothing, but passes requests on to its job's `http`
/// sources. It hears of the job as an [`Observer`].
pub struct Viewer {
    server: Server,
    job: Arc<Job>,
    recorder: Arc<Recorder>,
    /// Hears the log too.
    terminal: Arc<dyn Observer>,
    _data: TempDir,
}

impl Viewer {
    /// Starts to listen. Without a `token`, it makes one.
    pub fn start(
        listen: SocketAddr,
        tls: Option<Tls>,
        token: Option<String>,
        program: &Program,
        terminal: Arc<dyn Observer>,
    ) -> Result<Self, RunError> {
        let data = TempDir::with_prefix("rillgate-ui-")
            .map_err(|error| Failure::io("cannot make a temporary folder", &error))?;
        let (allowed_paths, checkpoints_dir, allowed_env) = Default::default();
        let settings = Settings {
            listen,
            data: data.path().into(),
            allowed_paths,
            checkpoints_dir,
            allowed_env,
            token,
            tls,
        };
        let (server, job) = Server::open(&settings, true, |jobs| Ok(jobs.adopt(program)?))?;
        Ok(Self { recorder: Recorder::of(&job), server, job, terminal, _data: data })
    }

    /// Shows the figures of this run.
    pub fn watch(&self, control: Control) {
        self.job.attach(control);
    }

    /// A link that opens the dashboard and signs in.
    pub fn link(&self) -> String {
        self.server.dashboard_link()
    }

    /// Where clients post to the `http` source called `source`.
    pub fn source_url(&self, source: &str) -> String {
        format!("{}/api/v1/jobs/{}/sources/{source}", self.server.url(), self.job.name)
    }

    /// Stops listening, once the last answers are sent.
    pub fn close(self) {
        self.server.listening.close();
    }

    /// The observer to give the run. It does not keep the viewer alive.
    pub fn observer(&self) -> Arc<dyn Observer> {
        Arc::new(Both(self.recorder.clone(), self.terminal.clone()))
    }
}

struct Both(Arc<Recorder>, Arc<dyn Observer>);

impl Observer for Both {
    fn log(&self, level: Level, node: Option<&str>, message: &str) {
        self.0.log(level, node, message);
        self.1.log(level, node, message);
    }

    fn attempt_began(&self, restored: Option<&Snapshot>) -> Result<(), Failure> {
        self.0.attempt_began(restored)
    }

    fn running(&self) {
        self.0.running();
    }

    fn restarting(&self, failure: &str) {
        self.0.restarting(failure);
    }

    fn checkpoint_changed(&self, checkpoint: &CheckpointDetail) {
        self.0.checkpoint_changed(checkpoint);
    }
}
