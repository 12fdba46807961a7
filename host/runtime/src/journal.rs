//! A job's log.

use std::sync::Arc;

use rillgate_sandbox::{Level, Log};

use crate::Program;

/// Hears what happens to a job. It is called from many threads.
pub trait Observer: Send + Sync {
    /// Takes a line of the job's log: an operator's own if it names a `node`, else the host's.
    fn log(&self, level: Level, node: Option<&str>, message: &str);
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

    pub(crate) fn info(&self, message: impl AsRef<str>) {
        self.write(Level::Info, message.as_ref());
    }

    pub(crate) fn warn(&self, message: impl AsRef<str>) {
        self.write(Level::Warn, message.as_ref());
    }
}

impl Log for Journal {
    fn write(&self, level: Level, message: &str) {
        let node = self.node.map(|node| self.program.node(node).name.as_str());
        self.observer.log(level, node, &self.program.job.redact(message));
    }
}
