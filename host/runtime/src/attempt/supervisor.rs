//! Listens to an attempt's tasks and to commands, and decides what the next checkpoint is for.

use std::thread::Scope;
use std::time::Duration;

use crossbeam_channel::{Receiver, select};
use rillgate_checkpoint::Purpose;
use rillgate_model::Failure;

use super::checkpoints::{Checkpoints, Completed};
use super::{Ending, savepoint};
use crate::control::{Command, Requests};
use crate::task::{Context, INDEFINITELY, Message};

pub(super) struct Supervisor<'scope, 'env, 'run> {
    context: &'scope Context,
    scope: &'scope Scope<'scope, 'env>,
    requests: &'run mut Requests,
    checkpoints: Checkpoints<'scope>,
    ready_tasks: usize,
    ended_tasks: usize,
}

impl<'scope, 'env, 'run> Supervisor<'scope, 'env, 'run> {
    pub(super) fn new(
        context: &'scope Context,
        scope: &'scope Scope<'scope, 'env>,
        requests: &'run mut Requests,
    ) -> Self {
        Self {
            context,
            scope,
            requests,
            checkpoints: Checkpoints::new(context),
            ready_tasks: 0,
            ended_tasks: 0,
        }
    }

    pub(super) fn run(
        mut self,
        messages: &Receiver<Message>,
        commands: &Receiver<Command>,
    ) -> Result<Ending, Failure> {
        self.listen(messages, commands).inspect_err(|failure| self.checkpoints.abandon(failure))
    }

    fn listen(
        &mut self,
        messages: &Receiver<Message>,
        commands: &Receiver<Command>,
    ) -> Result<Ending, Failure> {
        loop {
            if self.stops_while_preloading() {
                let snapshot = self.context.restored.snapshot().cloned();
                return Ok(Ending { reached_end: false, snapshot });
            }
            let patience = self.tick()?;
            // The context and the run each hold a sender, so neither channel closes.
            select! {
                recv(messages) -> message => {
                    let completed = message.map_or(Ok(None), |message| self.hear(message))?;
                    if let Some(ending) = completed.and_then(|completed| self.follow_up(completed)) {
                        return Ok(ending);
                    }
                }
                recv(commands) -> command => command.into_iter().for_each(|command| self.requests.add(command)),
                default(patience) => {}
            }
        }
    }

    fn all_ready(&self) -> bool {
        self.ready_tasks == self.context.topology.tasks.len()
    }

    /// No barrier passes a preload, and nothing is lost by stopping in one without a checkpoint.
    fn stops_while_preloading(&self) -> bool {
        let preloads = || self.context.program.edges.iter().any(|edge| edge.preload);
        self.requests.stop && !self.requests.drain && !self.all_ready() && preloads()
    }

    fn tick(&mut self) -> Result<Duration, Failure> {
        if !self.all_ready() {
            return Ok(INDEFINITELY);
        }
        let Requests { stop, drain, savepoint } = *self.requests;
        let has_ended = self.ended_tasks == self.context.topology.tasks.len();
        if let Some(patience) = self.checkpoints.await_pending()? {
            return Ok(patience);
        }
        if drain && !has_ended {
            // A snapshot amid a drain would hold the final watermark beside unread input.
            self.context.drain();
            return Ok(INDEFINITELY);
        }
        self.checkpoints.trigger_if_due(if savepoint {
            Purpose::Savepoint
        } else if has_ended {
            Purpose::Finish
        } else if stop && !drain {
            Purpose::Stop
        } else {
            Purpose::Periodic
        })
    }

    fn hear(&mut self, message: Message) -> Result<Option<Completed>, Failure> {
        match message {
            Message::Ready => self.ready_tasks += 1,
            Message::Ended => self.ended_tasks += 1,
            Message::Prepared { checkpoint, node, commit } => {
                self.checkpoints.prepared(checkpoint, (node, commit))
            }
            Message::Taken { task, part, awaits_state } => {
                return self.checkpoints.taken(task, part, awaits_state);
            }
            Message::Stored { checkpoint, task, state } => {
                return self.checkpoints.stored(checkpoint, task, state);
            }
            Message::Failed(failure) => return Err(failure),
        }
        Ok(None)
    }

    fn follow_up(&mut self, (snapshot, purpose): Completed) -> Option<Ending> {
        match purpose {
            Purpose::Periodic => None,
            Purpose::Savepoint => {
                self.requests.savepoint = false;
                savepoint::write_in_background(self.scope, self.context, snapshot);
                None
            }
            Purpose::Stop | Purpose::Finish => {
                let reached_end = purpose == Purpose::Finish && !self.context.is_draining();
                Some(Ending { reached_end, snapshot: Some(snapshot) })
            }
        }
    }
}
