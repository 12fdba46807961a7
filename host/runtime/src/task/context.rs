//! What the tasks of one attempt share, and what they tell its coordinator.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use rillgate_checkpoint::Cut;
use rillgate_connectors::Commit;
use rillgate_model::Failure;
use rillgate_sandbox::Interrupt;
use rillgate_state::{Backend, Memory, Saved};
use rillgate_storage::Attempt;

use super::{Backlog, Mailbox, Parcel};
use crate::Program;
use crate::journal::Journal;
use crate::monitor::{Counts, Monitor};
use crate::restore::{Restored, StateOpener};
use crate::signature::Signature;
use crate::snapshot::StoredSplit;
use crate::topology::Topology;
use crate::work_folder::WorkFolder;

pub(crate) struct Context {
    pub(crate) program: Arc<Program>,
    pub(crate) topology: Topology,
    pub(crate) restored: Restored,
    pub(crate) attempt: Attempt,
    /// By task.
    pub(crate) mailboxes: Arc<[Mailbox]>,
    pub(crate) reports: Sender<Message>,
    pub(crate) monitor: Arc<Monitor>,
    pub(crate) journal: Journal,
    pub(crate) signature: Signature,
    pub(crate) memory: Memory,
    pub(crate) work_folder: WorkFolder,
    pub(crate) started: Instant,
    pub(crate) flags: Flags,
    pub(crate) backlog: Backlog,
}

/// What the coordinator tells all tasks.
#[derive(Default)]
pub(crate) struct Flags {
    cancelled: AtomicBool,
    /// Raised with `cancelled`, so that no long call keeps the attempt from ending.
    pub(super) interrupt: Interrupt,
    draining: AtomicBool,
    /// 0 before the first.
    last_completed: AtomicU64,
}

/// From a task, or the background of its state, to the coordinator.
pub(crate) enum Message {
    /// The task has opened its state and its operators.
    Opened,
    /// The task has read its preloaded inputs, so barriers can pass it.
    Ready,
    /// The task has sent all that it ever will.
    Ended,
    /// The sinks' backlog calls for a checkpoint.
    Backlogged,
    /// A sink closed some output at a barrier.
    Prepared {
        checkpoint: u64,
        node: usize,
        commit: Commit,
    },
    /// The task passed a barrier. If it `awaits_state`, a `Stored` comes before or after this.
    Taken {
        task: usize,
        part: Box<Part>,
        awaits_state: bool,
    },
    Stored {
        checkpoint: u64,
        task: usize,
        state: Result<Saved, Failure>,
    },
    Failed(Failure),
}

/// What a task notes at a barrier.
pub(crate) struct Part {
    pub(crate) cut: Cut<Parcel>,
    pub(crate) sync_began: Duration,
    pub(crate) sync_ended: Duration,
    pub(crate) splits: Vec<StoredSplit>,
    /// Of each node in the chain, since the attempt began.
    pub(crate) counts: Vec<(usize, Counts)>,
}

impl Context {
    /// The time since the attempt began.
    pub(crate) fn now(&self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn report(&self, message: Message) {
        // Nobody listens once the attempt is over.
        self.reports.send(message).ok();
    }

    /// Ends every task at its next step.
    pub(crate) fn cancel(&self) {
        self.flags.cancelled.store(true, Ordering::SeqCst);
        self.flags.interrupt.raise();
        self.mailboxes.iter().for_each(Mailbox::ring);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.flags.cancelled.load(Ordering::SeqCst)
    }

    /// Makes every source act as if its input had ended.
    pub(crate) fn drain(&self) {
        if !self.flags.draining.swap(true, Ordering::SeqCst) {
            self.mailboxes.iter().for_each(Mailbox::ring);
        }
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.flags.draining.load(Ordering::SeqCst)
    }

    pub(crate) fn set_completed(&self, checkpoint: u64) {
        self.flags.last_completed.store(checkpoint, Ordering::SeqCst);
    }

    /// The latest checkpoint that this attempt completed.
    pub(crate) fn last_completed(&self) -> Option<u64> {
        Some(self.flags.last_completed.load(Ordering::SeqCst)).filter(|&id| id > 0)
    }

    /// Whether new checkpoints may list files of the restored snapshot.
    pub(crate) fn owns_restored(&self) -> bool {
        self.restored.snapshot().is_some_and(|snapshot| self.attempt.owns(snapshot))
    }

    pub(super) fn open_state(&self, node: usize, subtask: usize) -> Result<Backend, Failure> {
        let opener = StateOpener {
            program: &self.program,
            topology: &self.topology,
            restored: &self.restored,
            folder: &self.work_folder,
            memory: &self.memory,
            journal: &self.journal,
            reuse_files: self.owns_restored(),
        };
        opener.open(node, subtask)
    }
}
