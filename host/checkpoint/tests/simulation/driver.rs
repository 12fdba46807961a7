//! The loop around the coordinator: it triggers, aborts, stores and commits, a little per turn.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use rillgate_checkpoint::{
    Acknowledged, Alignment, Barrier, Coordinator, Element, Purpose, Replay, Verdict,
};
use rillgate_model::job::CheckpointMode;

use crate::coverage::Event;
use crate::job::Role;
use crate::plan::{Interruption, PATIENT, Plan};
use crate::snapshot::{Part, Snapshot, records_in};
use crate::store::{Commit, Store};
use crate::world::{Report, World};

/// What the driver does before it looks at anything else.
enum Chore {
    Trigger { task: usize, barrier: Barrier },
    Abort { task: usize, id: u64 },
    Store(Acknowledged<Part, Commit>),
    Publish(Commit),
    Committed(u64),
    Exit,
}

pub(crate) struct Driver<'a> {
    /// What a user has asked for.
    pub(crate) request: Option<Interruption>,
    pub(crate) durable: u32,
    pub(crate) has_exited: bool,
    plan: &'a Plan,
    store: &'a mut Store,
    coordinator: Coordinator<Part, Commit>,
    chores: VecDeque<Chore>,
    /// Each the end of an upload, its task and the part.
    uploads: Vec<(Duration, usize, Part)>,
    tasks: usize,
    ready: usize,
    ended: usize,
    wants_savepoint: bool,
    last_purpose: Purpose,
}

impl<'a> Driver<'a> {
    pub(crate) fn new(plan: &'a Plan, store: &'a mut Store) -> Self {
        let tasks = plan.parallelism.iter().sum();
        Self {
            request: None,
            durable: 0,
            has_exited: false,
            plan,
            store,
            coordinator: Coordinator::new(plan.schedule, tasks, Duration::ZERO),
            chores: VecDeque::new(),
            uploads: Vec::new(),
            tasks,
            ready: 0,
            ended: 0,
            wants_savepoint: plan.takes_savepoint,
            last_purpose: Purpose::Periodic,
        }
    }

    /// When it next has something to do.
    pub(crate) fn deadline(&self, world: &World) -> Duration {
        if !self.chores.is_empty() || !world.reports.is_empty() || self.should_drain(world) {
            return Duration::ZERO;
        }
        let checkpoint = match (self.coordinator.pending(), self.purpose(world)) {
            (None, None) => Duration::MAX,
            (_, purpose) => self.coordinator.deadline(purpose.unwrap_or(Purpose::Periodic)),
        };
        self.uploads.iter().fold(checkpoint, |first, (end, ..)| first.min(*end))
    }

    pub(crate) fn turn(&mut self, world: &mut World) {
        if let Some(chore) = self.chores.pop_front() {
            self.perform(chore, world);
        } else if let Some(id) = self.coordinator.timed_out(world.now) {
            assert!(self.plan.schedule.timeout < PATIENT, "deadlock in checkpoint {id}");
            world.events.note(Event::TimedOut);
            self.fail(id, world);
        } else if let Some(done) = self.uploads.iter().position(|(end, ..)| *end <= world.now) {
            let (_, task, part) = self.uploads.swap_remove(done);
            self.acknowledge(task, part, world);
        } else if !world.reports.is_empty() {
            std::mem::take(&mut world.reports).into_iter().for_each(|r| self.receive(r, world));
        } else if self.should_drain(world) {
            world.draining = true;
            world.mailboxes.iter_mut().for_each(|mailbox| mailbox.rung = true);
        } else if let Some(purpose) = self.purpose(world)
            && self.coordinator.is_due(purpose, world.now)
        {
            self.begin(purpose, world);
        }
    }

    /// A drain ends time although there is more to read, so only the last checkpoint may see it.
    fn should_drain(&self, world: &World) -> bool {
        let wanted = self.request == Some(Interruption::Drain);
        wanted && !world.draining && self.coordinator.pending().is_none()
    }

    fn purpose(&self, world: &World) -> Option<Purpose> {
        match self.request {
            _ if self.ended == self.tasks => Some(Purpose::Finish),
            _ if self.ready < self.tasks || world.draining => None,
            Some(Interruption::Stop) => Some(Purpose::Stop),
            _ if self.wants_savepoint && self.durable > 0 => Some(Purpose::Savepoint),
            _ => Some(Purpose::Periodic),
        }
    }

    fn begin(&mut self, purpose: Purpose, world: &mut World) {
        let last = std::mem::replace(&mut self.last_purpose, purpose);
        world.events.note_if((last, purpose) == (Purpose::Stop, Purpose::Stop), Event::StopRetried);
        let barrier = self.coordinator.begin(self.store.next_number(), purpose, world.now);
        let nodes = world.job.nodes.iter().zip(&self.plan.parallelism);
        let sources =
            nodes.filter(|(role, _)| **role == Role::Source).map(|(_, count)| count).sum();
        self.chores.extend((0..sources).map(|task| Chore::Trigger { task, barrier }));
    }

    fn receive(&mut self, report: Report, world: &mut World) {
        match report {
            Report::Ready => self.ready += 1,
            Report::Ended => self.ended += 1,
            Report::Prepared { checkpoint, records } => {
                let name = self.store.next_number();
                let commit = Commit { name, closed_at: checkpoint, records: records.into() };
                self.coordinator.prepared(checkpoint, commit);
            }
            Report::Taken { task, part } if world.job.is_keyed(part.node) => {
                self.uploads.push((world.soon(50), task, *part));
            }
            Report::Taken { task, part } => self.acknowledge(task, *part, world),
        }
    }

    fn acknowledge(&mut self, task: usize, part: Part, world: &mut World) {
        let id = part.cut.barrier.id;
        let is_late = self.coordinator.pending() != Some(id);
        world.events.note_if(is_late, Event::LatePart);
        if !is_late && world.rng.f64() * (self.tasks as f64) < self.plan.error_rate {
            world.events.note(Event::UploadFailed);
            self.fail(id, world);
        } else if let Some(whole) = self.coordinator.acknowledge(id, task, part) {
            self.chores.push_back(Chore::Store(whole));
        }
    }

    fn fail(&mut self, id: u64, world: &mut World) {
        if self.coordinator.failed(world.now) == Verdict::TooManyFailures {
            world.events.note(Event::TooManyFailures);
            return self.chores.push_back(Chore::Exit);
        }
        let mut tasks: Vec<usize> = (0..self.tasks).collect();
        world.rng.shuffle(&mut tasks);
        self.chores.extend(tasks.into_iter().map(|task| Chore::Abort { task, id }));
    }

    fn perform(&mut self, chore: Chore, world: &mut World) {
        match chore {
            Chore::Trigger { task, barrier } => {
                world.mailboxes[task].push(0, Element::Barrier(barrier));
            }
            Chore::Abort { task, id } => {
                world.mailboxes[task].gate.abort(id);
                world.mailboxes[task].rung = true;
            }
            Chore::Store(whole) => self.write_metadata(whole, world),
            Chore::Publish(commit) => drop(self.store.output.publish(&commit)),
            Chore::Committed(id) => self.coordinator.committed(id),
            Chore::Exit => self.has_exited = true,
        }
    }

    fn write_metadata(&mut self, whole: Acknowledged<Part, Commit>, world: &mut World) {
        let Acknowledged { barrier, purpose, parts, commits } = whole;
        let exactly_once = barrier.alignment != Alignment::Loose;
        let snapshot = Rc::new(Snapshot {
            parts,
            commits,
            mode: self.plan.schedule.mode,
            exactly_once,
            may_repeat: world.may_repeat || !exactly_once,
            finished: purpose == Purpose::Finish,
            drained: world.draining,
        });
        if world.rng.f64() < self.plan.error_rate {
            world.events.note(Event::MetadataFailed);
            // The write may have worked, and only its answer been lost.
            if !barrier.halts && world.rng.bool() {
                world.events.note(Event::DurableThoughFailed);
                self.store.latest = Some(snapshot);
            }
            return self.fail(barrier.id, world);
        }
        self.inspect(&snapshot, barrier, purpose, world);
        self.coordinator.completed(world.now);
        self.durable += 1;
        if purpose == Purpose::Savepoint {
            self.wants_savepoint = false;
            self.store.savepoint = Some((snapshot.clone(), self.store.output.clone()));
        }
        let commits = snapshot.commits.iter().cloned().map(Chore::Publish);
        if world.rng.f64() < self.plan.error_rate {
            world.events.note(Event::NoticeLost);
            self.chores.extend(commits.take(world.rng.usize(..3)));
        } else {
            self.chores.extend(commits.chain([Chore::Committed(barrier.id)]));
        }
        self.chores.extend(barrier.halts.then_some(Chore::Exit));
        self.store.latest = Some(snapshot);
    }

    fn inspect(&self, snapshot: &Snapshot, barrier: Barrier, purpose: Purpose, world: &mut World) {
        let inputs = || snapshot.parts.iter().map(|part| &part.cut.in_flight);
        let overtook = snapshot.parts.iter().any(|part| part.cut.unaligned);
        let (kind, may_overtake) = match (purpose, snapshot.mode) {
            (Purpose::Savepoint, _) => (Event::Savepoint, false),
            (Purpose::Stop, _) => (Event::Stopped, false),
            (Purpose::Finish, _) if world.draining => (Event::Drained, false),
            (Purpose::Finish, _) => return,
            (_, CheckpointMode::Aligned) => (Event::AlignedCheckpoint, false),
            (_, CheckpointMode::AtLeastOnce) => (Event::LooseCheckpoint, false),
            (_, CheckpointMode::Auto) if overtook => (Event::AutoTurnedUnaligned, true),
            (_, CheckpointMode::Auto) => (Event::AutoStayedAligned, false),
            (_, CheckpointMode::Unaligned) => (Event::UnalignedCheckpoint, true),
        };
        let is_bare = inputs().all(|input| input.replay.is_empty());
        assert!(may_overtake || is_bare, "{kind:?} {} holds data in flight", barrier.id);
        let events = &mut world.events;
        events.note(kind);
        events.note_if(inputs().any(|input| records_in(input) > 0), Event::StoredRecordsInFlight);
        let mut steps = inputs().flat_map(|input| &input.replay);
        let has_watermarks = steps.any(|step| matches!(step, Replay::Watermark(_)));
        events.note_if(has_watermarks, Event::StoredWatermarksInFlight);
        let carried_over = snapshot.commits.iter().any(|commit| commit.closed_at < barrier.id);
        events.note_if(carried_over, Event::CommitCarriedOver);
        events.note_if(self.ended > 0 && !barrier.halts, Event::CheckpointAfterASourceEnded);
    }
}
