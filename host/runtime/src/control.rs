//! How others steer and watch a running job.

use std::sync::Arc;

use crossbeam_channel::Sender;

use crate::monitor::{Monitor, Progress};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Command {
    Stop { drain: bool },
    Savepoint,
}

/// A handle on a running job, for any thread. It has no effect once the job has ended.
#[derive(Clone)]
pub struct Control {
    pub(crate) commands: Sender<Command>,
    pub(crate) monitor: Arc<Monitor>,
}

impl Control {
    /// Stops the job with a checkpoint. With `drain` it first acts as if the input had ended, so
    /// that all windows close and the job counts as finished.
    pub fn stop(&self, drain: bool) {
        self.commands.send(Command::Stop { drain }).ok();
    }

    /// Takes a savepoint into `savepoints` within the checkpoint location, while the job goes on.
    pub fn savepoint(&self) {
        self.commands.send(Command::Savepoint).ok();
    }

    /// How far the job has come.
    pub fn progress(&self) -> Progress {
        self.monitor.progress()
    }
}

/// The commands that wait to be carried out. They outlast a restart.
#[derive(Debug, Default)]
pub(crate) struct Requests {
    pub(crate) stop: bool,
    pub(crate) drain: bool,
    pub(crate) savepoint: bool,
}

impl Requests {
    pub(crate) fn add(&mut self, command: Command) {
        match command {
            // Sources that have halted can no longer drain, so the first stop decides.
            Command::Stop { .. } if self.stop => {}
            Command::Stop { drain } => (self.stop, self.drain) = (true, drain),
            Command::Savepoint => self.savepoint = true,
        }
    }
}
