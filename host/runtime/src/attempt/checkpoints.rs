//! Carries out what the coordinator decides: triggers, stores, commits and gives up checkpoints.
//!
//! An `Err` here fails the attempt. A checkpoint that merely failed is logged, and gives `Ok`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use rillgate_checkpoint::{Acknowledged, Coordinator, Element, Purpose, Verdict};
use rillgate_connectors::Spool;
use rillgate_model::Failure;
use rillgate_state::Saved;
use rillgate_storage::{Snapshot, StorageError, StoredFile};

use super::assemble::Assembly;
use super::output::{self, Pending};
use super::parts::{Halves, TaskPart};
use crate::kill_points::KillPoint;
use crate::monitor::{
    CheckpointDetail, CheckpointEntry, CheckpointKind, CheckpointStatus, NodeFigures, millis,
};
use crate::snapshot::{Manifest, StoredSplit};
use crate::task::{Context, Part};

/// A checkpoint that is durable and committed, and why it was taken.
pub(super) type Completed = (Snapshot, Purpose);

pub(super) struct Checkpoints<'a> {
    context: &'a Context,
    coordinator: Coordinator<TaskPart, Pending>,
    /// The id and the trigger time of the checkpoint at hand, until it completes or fails.
    current: Option<(u64, Duration)>,
    halves: Halves,
    /// The stored components that the next checkpoint may list.
    components: Vec<StoredFile>,
    /// The commits that the latest checkpoint holds and their sinks have put off.
    held: Vec<Pending>,
    /// The stored files of their spools, by the local ones.
    held_spools: HashMap<PathBuf, StoredFile>,
}

impl<'a> Checkpoints<'a> {
    pub(super) fn new(context: &'a Context) -> Self {
        let schedule = (&context.program.job.checkpoints).into();
        let reusable = context.restored.manifest().filter(|_| context.owns_restored());
        Self {
            context,
            coordinator: Coordinator::new(schedule, context.topology.tasks.len(), context.now()),
            current: None,
            halves: Halves::default(),
            components: reusable.map(Manifest::components).unwrap_or_default(),
            held: Vec::new(),
            held_spools: HashMap::new(),
        }
    }

    /// How long the pending checkpoint may still take, if there is one. An overdue one fails.
    pub(super) fn await_pending(&mut self) -> Result<Option<Duration>, Failure> {
        if self.coordinator.timed_out(self.context.now()).is_some() {
            let timeout = self.context.program.job.checkpoints.timeout;
            self.fail(Failure::transient(format!(
                "it took longer than `checkpoints.timeout`, which is {timeout:?}"
            )))?;
        }
        Ok(self.coordinator.pending().map(|_| self.patience(Purpose::Periodic)))
    }

    /// The id of the checkpoint at hand.
    pub(super) fn current(&self) -> Option<u64> {
        self.current.map(|(id, _)| id)
    }

    /// Returns the time until there is more to do.
    pub(super) fn trigger_if_due(&mut self, purpose: Purpose) -> Result<Duration, Failure> {
        if self.coordinator.is_due(purpose, self.context.now()) {
            match self.context.attempt.next_id() {
                Ok(id) => self.trigger(id, purpose),
                Err(error) => self.fail_in_storage(error)?,
            }
        }
        Ok(self.patience(purpose))
    }

    pub(super) fn prepared(&mut self, id: u64, commit: Pending) {
        self.coordinator.prepared(id, commit);
    }

    pub(super) fn taken(
        &mut self,
        task: usize,
        part: Box<Part>,
        awaits_state: bool,
    ) -> Result<Option<Completed>, Failure> {
        let id = part.cut.barrier.id;
        if self.coordinator.pending() != Some(id) {
            return Ok(None);
        }
        let whole = self.halves.add_noted(task, part, awaits_state);
        self.acknowledge(id, task, whole)
    }

    pub(super) fn stored(
        &mut self,
        id: u64,
        task: usize,
        state: Result<Saved, Failure>,
    ) -> Result<Option<Completed>, Failure> {
        if self.coordinator.pending() != Some(id) {
            return Ok(None);
        }
        match state {
            Ok(saved) => {
                let whole = self.halves.add_state(task, saved, self.context.now());
                self.acknowledge(id, task, whole)
            }
            Err(failure) => {
                let node = self.context.program.node(self.context.topology.tasks[task].head);
                self.fail(failure.within(node.title())).map(|()| None)
            }
        }
    }

    /// Ends the checkpoint at hand, if there is one, without storing it.
    pub(super) fn abandon(&mut self, why: &Failure) {
        let Some((id, triggered)) = self.current.take() else { return };
        let context = self.context;
        context.attempt.abort(id);
        self.halves = Halves::default();
        for mailbox in context.mailboxes.iter() {
            mailbox.gate().abort(id);
            mailbox.ring();
        }
        context.monitor.update_checkpoint(id, |CheckpointDetail { entry, .. }| {
            entry.status = CheckpointStatus::Failed;
            entry.duration_ms = millis(context.now() - triggered);
            entry.failure = Some(context.program.job.redact(&why.to_string()));
        });
    }

    fn patience(&self, purpose: Purpose) -> Duration {
        self.coordinator.deadline(purpose).saturating_sub(self.context.now())
    }

    fn trigger(&mut self, id: u64, purpose: Purpose) {
        let context = self.context;
        let barrier = self.coordinator.begin(id, purpose, context.now());
        self.current = Some((id, barrier.triggered));
        context.monitor.add_checkpoint(CheckpointEntry::triggered(id, kind_of(purpose)));
        for (task, mailbox) in context.topology.tasks.iter().zip(context.mailboxes.iter()) {
            if context.program.source(task.head).is_some() {
                mailbox.push(0, Element::Barrier(barrier));
            }
        }
    }

    fn acknowledge(
        &mut self,
        id: u64,
        task: usize,
        part: Option<TaskPart>,
    ) -> Result<Option<Completed>, Failure> {
        match part.and_then(|part| self.coordinator.acknowledge(id, task, part)) {
            Some(checkpoint) => self.complete(checkpoint),
            None => Ok(None),
        }
    }

    fn complete(
        &mut self,
        mut checkpoint: Acknowledged<TaskPart, Pending>,
    ) -> Result<Option<Completed>, Failure> {
        let (context, id) = (self.context, checkpoint.barrier.id);
        // A sync that failed may have lost the data for good, so only a restart is safe.
        output::make_durable(&context.program, &checkpoint.commits)?;
        let spooled = checkpoint.commits.iter().filter_map(|(_, commit)| commit.spool.as_ref());
        let spooled_bytes = spooled.map(Spool::bytes).sum();
        checkpoint.commits.splice(..0, self.held.iter().cloned());
        let (components, mut spools) = (self.components.clone(), self.held_spools.clone());
        let assembly =
            Assembly { context, checkpoint: &checkpoint, components, spools: &mut spools };
        let (manifest, figures) = match assembly.build() {
            Ok(assembled) => assembled,
            Err(failure) => return self.fail(failure).map(|()| None),
        };
        KillPoint::Snapshot.reach();
        let snapshot = match context.attempt.complete(id, manifest.files(), manifest.to_body()?) {
            Ok(snapshot) => snapshot,
            // Only a new attempt finds out whether it counts, and so what to commit.
            Err(error) if error.is_in_doubt() => return Err(Failure::from(error)),
            Err(error) => return self.fail_in_storage(error).map(|()| None),
        };
        KillPoint::Metadata.reach();
        self.current = None;
        self.components = manifest.components();
        context.set_completed(id);
        let duration = context.now() - checkpoint.barrier.triggered;
        context
            .monitor
            .update_checkpoint(id, |detail| complete_entry(detail, &snapshot, duration, figures));

        let may_wait = matches!(checkpoint.purpose, Purpose::Periodic | Purpose::Requested);
        self.held = output::commit(&context.program, &checkpoint.commits, may_wait)?;
        let held = self.held.iter().filter_map(|(_, commit)| commit.spool.as_ref());
        self.held_spools = held.filter_map(|spool| spools.remove_entry(spool.path())).collect();
        self.coordinator.committed(id);
        context.backlog.release(spooled_bytes);
        for (node, source) in context.program.sources() {
            let splits = manifest.nodes[node].splits.iter().map(StoredSplit::to_split);
            source.connector.checkpointed(&Vec::from_iter(splits));
        }
        match context.attempt.collect(context.program.job.checkpoints.retain) {
            Err(error) if error.is_fenced() => return Err(Failure::from(error)),
            Err(error) => context.journal.warn(format!("old checkpoints stay for now: {error}")),
            Ok(()) => {}
        }
        self.coordinator.completed(context.now());
        Ok(Some((snapshot, checkpoint.purpose)))
    }

    fn fail_in_storage(&mut self, error: StorageError) -> Result<(), Failure> {
        if error.is_fenced() { Err(Failure::from(error)) } else { self.fail(Failure::from(error)) }
    }

    fn fail(&mut self, why: Failure) -> Result<(), Failure> {
        let name =
            self.current.map_or("a checkpoint".to_owned(), |(id, _)| format!("checkpoint {id}"));
        self.abandon(&why);
        let why = why.within(format!("{name} failed"));
        match self.coordinator.failed(self.context.now()) {
            Verdict::Tolerated => {
                self.context.journal.warn(why.to_string());
                Ok(())
            }
            Verdict::TooManyFailures => Err(why.within(
                "more checkpoints failed in a row than `checkpoints.tolerable_failures` allows",
            )),
        }
    }
}

fn kind_of(purpose: Purpose) -> CheckpointKind {
    match purpose {
        Purpose::Periodic | Purpose::Requested => CheckpointKind::Checkpoint,
        Purpose::Savepoint => CheckpointKind::Savepoint,
        Purpose::Stop => CheckpointKind::Stop,
        Purpose::Finish => CheckpointKind::Final,
    }
}

fn complete_entry(
    detail: &mut CheckpointDetail,
    snapshot: &Snapshot,
    duration: Duration,
    nodes: Vec<NodeFigures>,
) {
    let entry = &mut detail.entry;
    entry.status = CheckpointStatus::Completed;
    entry.unaligned = nodes.iter().flat_map(|node| &node.subtasks).any(|subtask| subtask.unaligned);
    entry.duration_ms = millis(duration);
    entry.state_bytes = nodes.iter().map(|node| node.state_bytes).sum();
    entry.uploaded_bytes = nodes.iter().map(|node| node.uploaded_bytes).sum();
    entry.in_flight_bytes = nodes.iter().map(|node| node.in_flight_bytes).sum();
    entry.path = Some(snapshot.address());
    detail.nodes = nodes;
}
