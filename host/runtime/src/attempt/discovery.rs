//! The thread that looks for a source's new splits, so that no barrier waits for a listing.

use std::convert::Infallible;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use rillgate_model::Failure;

use crate::task::{Context, Roster};

/// One source that looks for splits while it runs.
pub(super) struct Discovery {
    pub(super) node: usize,
    pub(super) interval: Duration,
    pub(super) roster: Roster,
}

impl Discovery {
    /// Runs until `attempt` closes.
    pub(super) fn run(
        mut self,
        context: &Context,
        attempt: &Receiver<Infallible>,
    ) -> Result<(), Failure> {
        let Context { program, topology, mailboxes, .. } = context;
        let Some(source) = program.source(self.node) else { return Ok(()) };
        let needs = program.needs(self.node, topology.parallelism[self.node]);
        while attempt.recv_timeout(self.interval) == Err(RecvTimeoutError::Timeout) {
            let found = source.connector.discover(&needs);
            let found = found.map_err(|failure| failure.within(program.node(self.node).title()))?;
            for subtask in self.roster.hand_out(found) {
                mailboxes[topology.task_of(self.node, subtask)].ring();
            }
        }
        Ok(())
    }
}
