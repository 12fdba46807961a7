//! A job's log.

use std::sync::Arc;

use rillgate_model::Failure;
use rillgate_sandbox::{Level, Log};
use rillgate_storage::Snapshot;

use crate::{CheckpointDetail, Program};

/// Hears what happens to a job. It is called from many threads.
pub trait Observer: Send + Sync {
    /// Takes a line of the job's log: an operator's own if it names a `node`, else the host's.
    fn log(&self, level: Level, node: Option<&str>, message: &str);

    /// The location has recorded what an attempt starts from, and no record has been read yet.
    /// An error fails the attempt.
    fn attempt_began(&self, _restored: Option<&Snapshot>) -> Result<(), Failure> {
        Ok(())
    }

    /// Every subtask of the attempt has opened its state and its operator.
    fn running(&self) {}

    /// The attempt has failed, and another will follow after a pause.
    fn restarting(&self, _failure: &str) {}

    /// A checkpoint was triggered, or has ended.
    fn checkpoint_changed(&self, _checkpoint: &CheckpointDetail) {}
}

/// Writes to the observer, without the job's secrets.
#[derive(Clone)]
pub(crate) struct Journal {
    program: Arc<Program>,
    observer: Arc<dyn Observer>,
    node: Option<usize>,
}

impl Journal {
    pub(crate) fn new(program: Arc<Program>, observer: Arc<dyn Observer>) -> Self {
        Self { program, observer, node: None }
    }

    /// The log that an operator writes to.
    pub(crate) fn of_node(&self, node: usize) -> Arc<dyn Log> {
        Arc::new(Self { node: Some(node), ..self.clone() })
    }

    pub(crate) fn observer(&self) -> &dyn Observer {
        self.observer.as_ref()
    }

    pub(crate) fn info(&self, message: impl AsRef<str>) {
        self.write(Level::Info, message.as_ref());
    }

    pub(crate) fn warn(&self, message: impl AsRef<str>) {
        self.write(Level::Warn, message.as_ref());
    }

    /// Runs `work`, and logs what the connectors warn of on this thread meanwhile.
    pub(crate) fn attend<T>(self, work: impl FnOnce() -> T) -> T {
        rillgate_connectors::hear_warnings(move |message| self.warn(message), work)
    }
}

impl Log for Journal {
    fn write(&self, level: Level, message: &str) {
        let node = self.node.map(|node| self.program.node(node).name.as_str());
        self.observer.log(level, node, &self.program.job.redact(message));
    }
}
