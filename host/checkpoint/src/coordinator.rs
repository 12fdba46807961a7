//! Decides when a checkpoint starts, when it is whole, and what it commits.
//!
//! One checkpoint runs at a time. Its steps: [`Coordinator::is_due`], [`Coordinator::begin`], one
//! [`Coordinator::acknowledge`] per task, then the caller stores it and reports
//! [`Coordinator::completed`] or [`Coordinator::failed`].

use std::time::Duration;

use rillgate_model::job::{CheckpointMode, CheckpointSettings};

use crate::{Alignment, Barrier};

/// The pause before a checkpoint that someone waits for is tried again.
const RETRY_PAUSE: Duration = Duration::from_millis(200);

/// The settings that the coordinator obeys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Schedule {
    /// How barriers pass records.
    pub mode: CheckpointMode,
    /// The time from one trigger to the next.
    pub interval: Duration,
    /// The least time from one checkpoint's end to the next trigger.
    pub min_pause: Duration,
    /// When a checkpoint is given up.
    pub timeout: Duration,
    /// When an `auto` checkpoint turns unaligned.
    pub alignment_timeout: Duration,
    /// How many checkpoints in a row may fail.
    pub tolerable_failures: u32,
}

impl From<&CheckpointSettings> for Schedule {
    fn from(settings: &CheckpointSettings) -> Self {
        let CheckpointSettings {
            mode,
            interval,
            min_pause,
            timeout,
            alignment_timeout,
            tolerable_failures,
            ..
        } = *settings;
        Self { mode, interval, min_pause, timeout, alignment_timeout, tolerable_failures }
    }
}

/// Why a checkpoint is taken. Only the first waits for the interval, and only the first two
/// follow the mode: the others are aligned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The interval has passed.
    Periodic,
    /// A user has asked for one.
    Requested,
    /// It is to be copied into a savepoint, while the job goes on.
    Savepoint,
    /// The job stops at its barrier.
    Stop,
    /// The input has ended, and this commits the tail.
    Finish,
}

/// A checkpoint that every task has acknowledged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Acknowledged<A, C> {
    /// Its barrier.
    pub barrier: Barrier,
    /// Why it was taken.
    pub purpose: Purpose,
    /// Each task's part, by task number.
    pub parts: Vec<A>,
    /// All uncommitted output from before its barrier, oldest first. It is stored with the
    /// checkpoint, and committed once that is durable.
    pub commits: Vec<C>,
}

/// What a failed checkpoint means for the job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Verdict {
    /// It goes on.
    Tolerated,
    /// Too many failed in a row.
    TooManyFailures,
}

#[derive(Debug)]
struct Pending<A> {
    barrier: Barrier,
    purpose: Purpose,
    parts: Vec<Option<A>>,
    missing: usize,
}

/// The coordinator of one attempt. `A` is a task's part of a snapshot, `C` a sink's pending commit.
#[derive(Debug)]
pub struct Coordinator<A, C> {
    schedule: Schedule,
    tasks: usize,
    pending: Option<Pending<A>>,
    /// Output by the checkpoint that closed it. A failed checkpoint leaves its share to the next.
    uncommitted: Vec<(u64, C)>,
    last_trigger: Duration,
    last_end: Duration,
    failures_in_a_row: u32,
}

impl<A, C: Clone> Coordinator<A, C> {
    /// The coordinator of `tasks` tasks that start `now`.
    pub fn new(schedule: Schedule, tasks: usize, now: Duration) -> Self {
        Self {
            schedule,
            tasks,
            pending: None,
            uncommitted: Vec::new(),
            last_trigger: now,
            last_end: now,
            failures_in_a_row: 0,
        }
    }

    /// The id of the checkpoint that waits for acknowledgements.
    pub fn pending(&self) -> Option<u64> {
        self.pending.as_ref().map(|pending| pending.barrier.id)
    }

    /// When the pending checkpoint times out or, if there is none, when one for `purpose` is due.
    pub fn deadline(&self, purpose: Purpose) -> Duration {
        let Schedule { interval, min_pause, timeout, .. } = self.schedule;
        match (&self.pending, purpose) {
            (Some(pending), _) => pending.barrier.triggered + timeout,
            (None, Purpose::Periodic) => {
                (self.last_trigger + interval).max(self.last_end + min_pause)
            }
            (None, _) if self.failures_in_a_row > 0 => self.last_end + RETRY_PAUSE,
            (None, _) => Duration::ZERO,
        }
    }

    /// Whether a checkpoint for `purpose` should begin.
    pub fn is_due(&self, purpose: Purpose, now: Duration) -> bool {
        self.pending.is_none() && self.deadline(purpose) <= now
    }

    /// The pending checkpoint's id, if its time is up. The caller then reports it as failed.
    pub fn timed_out(&self, now: Duration) -> Option<u64> {
        self.pending().filter(|_| self.deadline(Purpose::Periodic) <= now)
    }

    /// Begins checkpoint `id`, which is greater than all before, and returns the sources' barrier.
    pub fn begin(&mut self, id: u64, purpose: Purpose, now: Duration) -> Barrier {
        let alignment = match self.schedule.mode {
            _ if !matches!(purpose, Purpose::Periodic | Purpose::Requested) => Alignment::Aligned,
            CheckpointMode::Aligned => Alignment::Aligned,
            CheckpointMode::Unaligned => Alignment::OvertakeAt(now),
            CheckpointMode::Auto => Alignment::OvertakeAt(now + self.schedule.alignment_timeout),
            CheckpointMode::AtLeastOnce => Alignment::Loose,
        };
        let halts = matches!(purpose, Purpose::Stop | Purpose::Finish);
        let barrier = Barrier { id, triggered: now, alignment, halts };
        let parts = (0..self.tasks).map(|_| None).collect();
        self.pending = Some(Pending { barrier, purpose, parts, missing: self.tasks });
        self.last_trigger = now;
        barrier
    }

    /// Takes output that a sink closed at barrier `id`, even if that checkpoint has failed since.
    /// A task reports this before it acknowledges that or any later checkpoint.
    pub fn prepared(&mut self, id: u64, commit: C) {
        self.uncommitted.push((id, commit));
    }

    /// Takes a task's part, and returns the checkpoint once it is whole. Late parts are ignored.
    pub fn acknowledge(&mut self, id: u64, task: usize, part: A) -> Option<Acknowledged<A, C>> {
        let pending = self.pending.as_mut().filter(|pending| pending.barrier.id == id)?;
        if pending.parts[task].replace(part).is_none() {
            pending.missing -= 1;
        }
        let Pending { barrier, purpose, parts, .. } = self.pending.take_if(|p| p.missing == 0)?;
        let closed = self.uncommitted.iter().filter(|(closed_at, _)| *closed_at <= id);
        let commits = closed.map(|(_, commit)| commit.clone()).collect();
        Some(Acknowledged {
            barrier,
            purpose,
            parts: parts.into_iter().flatten().collect(),
            commits,
        })
    }

    /// Notes that the checkpoint just acknowledged is durable.
    pub fn completed(&mut self, now: Duration) {
        self.failures_in_a_row = 0;
        self.last_end = now;
    }

    /// Notes that the output of the checkpoints up to `id` has been committed.
    pub fn committed(&mut self, id: u64) {
        self.uncommitted.retain(|(closed_at, _)| *closed_at > id);
    }

    /// Notes that the checkpoint at hand failed, at any step. Nothing is rolled back.
    pub fn failed(&mut self, now: Duration) -> Verdict {
        // One that could not even begin must wait out the interval too.
        if self.pending.take().is_none() {
            self.last_trigger = now;
        }
        self.last_end = now;
        self.failures_in_a_row += 1;
        if self.failures_in_a_row > self.schedule.tolerable_failures {
            Verdict::TooManyFailures
        } else {
            Verdict::Tolerated
        }
    }
}
