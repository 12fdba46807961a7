//! Listens to an attempt's tasks and to commands, and decides what the next checkpoint is for.

use std::thread::Scope;
use std::time::Duration;

use crossbeam_channel::{Receiver, select};
use rillgate_checkpoint::Purpose;
use rillgate_model::Failure;
use rillgate_model::key::Key;

use super::checkpoints::{Checkpoints, Completed};
use super::{Ending, savepoint};
use crate::control::{Command, KeyQuery, Reply, Requests};
use crate::task::{Context, INDEFINITELY, Message};

/// How long a stop waits for the job to read the requests that it has accepted. A drain waits for
/// all of them.
const CATCH_UP: Duration = Duration::from_secs(2);
const CATCH_UP_POLL: Duration = Duration::from_millis(10);

pub(super) struct Supervisor<'scope, 'env, 'run> {
    context: &'scope Context,
    scope: &'scope Scope<'scope, 'env>,
    requests: &'run mut Requests,
    checkpoints: Checkpoints<'scope>,
    /// Those who asked for the checkpoint with this id.
    waiting: Vec<(u64, Reply<u64>)>,
    stopping_since: Option<Duration>,
    opened_tasks: usize,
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
            waiting: Vec::new(),
            stopping_since: None,
            opened_tasks: 0,
            ready_tasks: 0,
            ended_tasks: 0,
        }
    }

    pub(super) fn run(
        mut self,
        messages: &Receiver<Message>,
        commands: &Receiver<Command>,
    ) -> Result<Ending, Failure> {
        let ending = self.listen(messages, commands);
        let cancelled = Failure::permanent("the job was cancelled");
        self.checkpoints.abandon(ending.as_ref().err().unwrap_or(&cancelled));
        self.answer_waiting();
        ending
    }

    fn listen(
        &mut self,
        messages: &Receiver<Message>,
        commands: &Receiver<Command>,
    ) -> Result<Ending, Failure> {
        loop {
            if self.requests.cancel || self.stops_while_preloading() {
                let snapshot = self.context.restored.snapshot().cloned();
                return Ok(Ending { reached_end: false, snapshot });
            }
            let patience = match self.is_catching_up() {
                true => self.tick(false)?.min(CATCH_UP_POLL),
                false => self.tick(self.requests.stop)?,
            };
            self.answer_waiting();
            // The context and the run each hold a sender, so neither channel closes.
            select! {
                recv(messages) -> message => {
                    let completed = message.map_or(Ok(None), |message| self.hear(message))?;
                    if let Some(ending) = completed.and_then(|completed| self.follow_up(completed)) {
                        return Ok(ending);
                    }
                }
                recv(commands) -> command => command.into_iter().for_each(|command| self.obey(command)),
                default(patience) => {}
            }
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::ReadKey(query) => self.forward(query),
            command => self.requests.add(command),
        }
    }

    /// Hands a query to the task that owns its key.
    fn forward(&self, query: KeyQuery) {
        let Context { program, topology, mailboxes, .. } = self.context;
        if query.node >= program.job.nodes.len() || !program.has_state(query.node) {
            return query.reply.send(Err(Failure::permanent("this node keeps no state")));
        }
        let group = topology.key_groups.group_of(Key::new(&query.key).hash);
        let subtask = topology.key_groups.owner(group, topology.parallelism[query.node]);
        mailboxes[topology.task_of(query.node, subtask)].ask(query);
    }

    /// Tells those whose checkpoint has ended.
    fn answer_waiting(&mut self) {
        let current = self.checkpoints.current();
        let ended = self.waiting.extract_if(.., |(id, _)| Some(*id) != current);
        ended.for_each(|(id, reply)| reply.send(Ok(id)));
    }

    fn all_ready(&self) -> bool {
        self.ready_tasks == self.context.topology.tasks.len()
    }

    /// No barrier passes a preload, and nothing is lost by stopping in one without a checkpoint.
    fn stops_while_preloading(&self) -> bool {
        let preloads = || self.context.program.edges.iter().any(|edge| edge.preload);
        self.requests.stop && !self.requests.drain && !self.all_ready() && preloads()
    }

    /// Whether a stop still waits for accepted requests to be read. It lets no new ones in.
    fn is_catching_up(&mut self) -> bool {
        if !self.requests.stop || self.context.program.seal_intakes() {
            return false;
        }
        let now = self.context.now();
        self.requests.drain || now < *self.stopping_since.get_or_insert(now) + CATCH_UP
    }

    fn tick(&mut self, stop: bool) -> Result<Duration, Failure> {
        if !self.all_ready() {
            return Ok(INDEFINITELY);
        }
        self.context.backlog.enforce();
        let drain = stop && self.requests.drain;
        let has_ended = self.ended_tasks == self.context.topology.tasks.len();
        if let Some(patience) = self.checkpoints.await_pending()? {
            return Ok(patience);
        }
        if drain && !has_ended {
            // A snapshot amid a drain would hold the final watermark beside unread input.
            self.context.drain();
            return Ok(INDEFINITELY);
        }
        let patience =
            self.checkpoints.trigger_if_due(if !self.requests.savepoints.is_empty() {
                Purpose::Savepoint
            } else if has_ended {
                Purpose::Finish
            } else if stop && !drain {
                Purpose::Stop
            } else if !self.requests.checkpoints.is_empty()
                || self.context.backlog.calls_for_checkpoint()
            {
                Purpose::Requested
            } else {
                Purpose::Periodic
            })?;
        if let Some(id) = self.checkpoints.current() {
            self.waiting.extend(self.requests.checkpoints.drain(..).map(|reply| (id, reply)));
        }
        Ok(patience)
    }

    fn hear(&mut self, message: Message) -> Result<Option<Completed>, Failure> {
        match message {
            Message::Opened => {
                self.opened_tasks += 1;
                if self.opened_tasks == self.context.topology.tasks.len() {
                    self.context.monitor.begin_measuring();
                    self.context.journal.observer().running();
                }
            }
            Message::Ready => self.ready_tasks += 1,
            Message::Ended => self.ended_tasks += 1,
            Message::Backlogged => {}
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
            Purpose::Periodic | Purpose::Requested => None,
            Purpose::Savepoint => {
                let request = self.requests.savepoints.pop_front()?;
                savepoint::write_in_background(self.scope, self.context, snapshot, request);
                None
            }
            Purpose::Stop | Purpose::Finish => {
                let reached_end = purpose == Purpose::Finish && !self.context.is_draining();
                Some(Ending { reached_end, snapshot: Some(snapshot) })
            }
        }
    }
}
