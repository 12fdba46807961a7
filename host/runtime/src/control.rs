//! How others steer and watch a running job.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use rillgate_connectors::{Post, Receipt, Refusal};
use rillgate_model::Failure;
use rillgate_storage::{Address, Snapshot};

use crate::inspect::{KeyState, parse_key};
use crate::monitor::{Figures, Monitor, Progress, Sampled};
use crate::{Program, RunError};

pub(crate) enum Command {
    Stop { drain: bool },
    Cancel,
    Checkpoint(Reply<u64>),
    Savepoint(SavepointRequest),
    ReadKey(KeyQuery),
}

pub(crate) struct SavepointRequest {
    pub(crate) to: Option<Address>,
    pub(crate) reply: Reply<Snapshot>,
}

pub(crate) struct KeyQuery {
    pub(crate) node: usize,
    /// In its canonical form.
    pub(crate) key: Vec<u8>,
    pub(crate) reply: Reply<KeyState>,
}

/// A handle on a running job, for any thread. It steers nothing once the job has ended.
#[derive(Clone)]
pub struct Control {
    pub(crate) commands: Sender<Command>,
    pub(crate) program: Arc<Program>,
    pub(crate) monitor: Arc<Monitor>,
}

impl Control {
    /// Stops the job with a checkpoint. With `drain` it first acts as if the input had ended, so
    /// that all windows close and the job counts as finished.
    pub fn stop(&self, drain: bool) {
        self.commands.send(Command::Stop { drain }).ok();
    }

    /// Stops the job at once. It resumes from its latest checkpoint, as after a crash.
    pub fn cancel(&self) {
        self.commands.send(Command::Cancel).ok();
    }

    /// Takes a checkpoint now. The answer is its id, once it has completed or failed.
    pub fn checkpoint(&self) -> Answer<u64> {
        self.ask(Command::Checkpoint)
    }

    /// Takes a savepoint while the job goes on: at `to`, or else in `savepoints` within the
    /// checkpoint location.
    pub fn savepoint(&self, to: Option<Address>) -> Answer<Snapshot> {
        self.ask(|reply| Command::Savepoint(SavepointRequest { to, reply }))
    }

    /// Reads what the node with this index keeps for `key`: JSON, or else plain text.
    pub fn read_key(&self, node: usize, key: &str) -> Result<Answer<KeyState>, RunError> {
        let key = parse_key(key)?;
        Ok(self.ask(|reply| Command::ReadKey(KeyQuery { node, key, reply })))
    }

    /// Hands a request to the `http` source called `source`, and returns once it is durable.
    pub fn post(&self, source: &str, post: Post) -> Result<Receipt, Refusal> {
        self.program.post(source, post)
    }

    /// How far the job has come.
    pub fn progress(&self) -> Progress {
        self.monitor.progress()
    }

    /// Notes the present counts. Rates span the last few calls, so call it about once a second.
    pub fn measure(&self) {
        self.monitor.measure();
    }

    /// The job's graph with its present figures.
    pub fn figures(&self) -> Figures {
        self.monitor.figures()
    }

    /// The sample of a node's output that follows the record numbered `after`.
    pub fn tail(&self, node: usize, after: u64) -> Vec<Sampled> {
        self.monitor.tail(node, after)
    }

    /// Whether both are handles on one run.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.monitor, &other.monitor)
    }

    fn ask<T>(&self, command: impl FnOnce(Reply<T>) -> Command) -> Answer<T> {
        let (reply, answer) = crossbeam_channel::bounded(1);
        self.commands.send(command(Reply(reply))).ok();
        Answer(answer)
    }
}

/// The outcome of a command, which need not be awaited.
pub struct Answer<T>(Receiver<Result<T, Failure>>);

impl<T> Answer<T> {
    /// Waits until the job has answered or ended.
    pub fn wait(self) -> Result<T, Failure> {
        self.wait_for(Duration::MAX)
    }

    /// [`Self::wait`], for at most `patience`.
    pub fn wait_for(self, patience: Duration) -> Result<T, Failure> {
        self.0.recv_timeout(patience).map_err(|error| {
            Failure::transient(if error.is_timeout() {
                format!("the job was too busy to answer within {patience:?}")
            } else {
                "the job ended or restarted before it could answer".to_owned()
            })
        })?
    }
}

pub(crate) struct Reply<T>(Sender<Result<T, Failure>>);

impl<T> Reply<T> {
    pub(crate) fn send(&self, outcome: Result<T, Failure>) {
        self.0.try_send(outcome).ok();
    }
}

/// The commands that wait to be carried out. They outlast a restart.
#[derive(Default)]
pub(crate) struct Requests {
    pub(crate) stop: bool,
    pub(crate) drain: bool,
    pub(crate) cancel: bool,
    pub(crate) checkpoints: Vec<Reply<u64>>,
    pub(crate) savepoints: VecDeque<SavepointRequest>,
}

impl Requests {
    pub(crate) fn add(&mut self, command: Command) {
        match command {
            // Sources that have halted can no longer drain, so the first stop decides.
            Command::Stop { .. } if self.stop => {}
            Command::Stop { drain } => (self.stop, self.drain) = (true, drain),
            Command::Cancel => (self.stop, self.cancel) = (true, true),
            Command::Checkpoint(reply) => self.checkpoints.push(reply),
            Command::Savepoint(request) => self.savepoints.push_back(request),
            // Between attempts there is no state to read.
            Command::ReadKey(_) => {}
        }
    }
}
