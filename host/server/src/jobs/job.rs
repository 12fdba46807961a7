//! One job: its record, and what is known of it only while the process lasts.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rillgate_model::time::format_time;
use rillgate_runtime::{Control, Figures};
use rillgate_storage::Location;

use super::sources::Tokens;
use super::view::Throughput;
use super::{Host, stored_address};
use crate::now;
use crate::problem::{Problem, Result};
use crate::store::{JobId, JobRecord, LastFailure, LogLevel, Revision, Status};

/// How long a request waits for an earlier one to finish changing the job.
const TURN_PATIENCE: Duration = Duration::from_secs(30);

/// One a second.
const THROUGHPUT_POINTS: usize = 300;

/// A revision on trial gets this long to meet records, before it is asked for a checkpoint.
const TRIAL_MS: i64 = 1000;

pub(crate) struct Job {
    pub(crate) id: JobId,
    pub(crate) name: String,
    pub(super) home: String,
    pub(super) host: Arc<Host>,
    /// Held by the request that changes the job. It says whether the job is deleted.
    turn: Mutex<bool>,
    /// Held while the record is written, so that `state` is never held across a wait for the disk.
    writing: Mutex<()>,
    pub(super) state: Mutex<State>,
    /// Rung when the status, the launch or the driver changes.
    pub(super) changed: Condvar,
    /// Whether its log has grown since it was last trimmed.
    has_logged: AtomicBool,
}

pub(super) type Turn<'a> = MutexGuard<'a, bool>;

pub(super) struct State {
    /// As it is stored.
    pub(super) record: JobRecord,
    pub(super) revision: Arc<Revision>,
    pub(super) status: Status,
    pub(super) status_since: i64,
    pub(super) driver: Driver,
    /// The cancels that wait for their turn. They also end a driver that starts meanwhile.
    pub(super) waiting_cancels: usize,
    /// Of the latest run. It is kept for that run's last records and figures.
    pub(super) control: Option<Control>,
    /// Read when they are first needed.
    pub(super) tokens: Option<Arc<Tokens>>,
    pub(super) pending_checkpoint: Option<u64>,
    /// The id, and when it completed.
    pub(super) last_checkpoint: Option<(u64, i64)>,
    pub(super) throughput: VecDeque<Throughput>,
}

/// The job's thread: the present one, or the last.
#[derive(Default)]
pub(super) struct Driver {
    pub(super) is_alive: bool,
    /// Whether the location has recorded an attempt.
    pub(super) has_begun: bool,
    /// Whether it waits for a restart.
    pub(super) is_failing: bool,
    pub(super) halt: Option<Halt>,
    /// Why its first revision could not go on.
    pub(super) error: Option<Problem>,
    /// Whether that made it return to the revision before.
    pub(super) fell_back: bool,
}

/// How a driver was asked to end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Halt {
    Stop {
        drain: bool,
    },
    Cancel,
    /// A stop after which the job goes on: in another revision, or in the server's next process.
    Pause,
}

impl Halt {
    pub(super) fn tell(self, control: &Control) {
        match self {
            Self::Stop { drain } => control.stop(drain),
            Self::Pause => control.stop(false),
            Self::Cancel => control.cancel(),
        }
    }
}

impl State {
    pub(super) fn set_status(&mut self, status: Status) {
        if self.status != status {
            (self.status, self.status_since) = (status, now());
        }
    }

    /// Takes the record's time, so that the job looks the same after the server's next start.
    pub(super) fn rest_as(&mut self, status: Status) {
        (self.status, self.status_since) = (status, self.record.status_since);
    }

    pub(super) fn is_on_trial(&self) -> bool {
        self.record.launch.as_ref().is_some_and(|launch| launch.fallback.is_some())
    }

    /// The run's control, if it can answer.
    pub(super) fn running(&self) -> Option<Control> {
        self.control.clone().filter(|_| self.status == Status::Running)
    }

    pub(super) fn figures(&self) -> Figures {
        let live = self.control.as_ref().map(Control::figures);
        let live = live.filter(|figures| !figures.graph.nodes.is_empty());
        live.unwrap_or_else(|| self.record.figures.clone().at_rest())
    }
}

impl JobRecord {
    pub(super) fn set_status(&mut self, status: Status) {
        (self.status, self.status_since) = (status, now());
    }

    pub(super) fn note_failure(&mut self, message: impl ToString) {
        self.last_failure =
            Some(LastFailure { at: format_time(now()), message: message.to_string() });
    }
}

impl Job {
    pub(super) fn open(
        host: Arc<Host>,
        id: JobId,
        name: String,
        record: JobRecord,
    ) -> Result<Arc<Self>> {
        let revision = host.store.revision(id, record.revision)?.ok_or_else(|| {
            Problem::internal(format!(
                "the database lacks revision {} of `{name}`",
                record.revision
            ))
        })?;
        let (status, status_since) = match record.status {
            Status::Running => (Status::Starting, now()),
            at_rest => (at_rest, record.status_since),
        };
        let home = record.home.clone();
        let state = State {
            record,
            revision: Arc::new(revision),
            status,
            status_since,
            driver: Driver::default(),
            waiting_cancels: 0,
            control: None,
            tokens: None,
            pending_checkpoint: None,
            last_checkpoint: host.store.last_checkpoint(id)?,
            throughput: VecDeque::new(),
        };
        let (turn, writing, changed, has_logged) = Default::default();
        let state = Mutex::new(state);
        Ok(Arc::new(Self { id, name, home, host, turn, writing, state, changed, has_logged }))
    }

    pub(crate) fn status(&self) -> Status {
        self.state.lock().status
    }

    pub(super) fn revision(&self) -> Arc<Revision> {
        self.state.lock().revision.clone()
    }

    pub(super) fn take_turn(&self) -> Result<Turn<'_>> {
        let name = &self.name;
        let turn = self.turn.try_lock_for(TURN_PATIENCE).ok_or_else(|| {
            Problem::conflict(format!("another request is still changing `{name}`"))
                .help("wait for it, or cancel the job")
        })?;
        if *turn {
            return Err(Problem::not_found(format!("`{name}` has just been deleted")));
        }
        Ok(turn)
    }

    /// Changes the record durably, or not at all.
    pub(super) fn save(&self, change: impl FnOnce(&mut JobRecord)) -> Result<()> {
        self.save_with(None, None, change)
    }

    /// [`Self::save`], in one step with a revision to store and one to make current.
    pub(super) fn save_with(
        &self,
        stored: Option<&Revision>,
        current: Option<Revision>,
        change: impl FnOnce(&mut JobRecord),
    ) -> Result<()> {
        let _writing = self.writing.lock();
        let mut record = self.state.lock().record.clone();
        change(&mut record);
        record.revision = current.as_ref().map_or(record.revision, |revision| revision.number);
        self.host.store.update_job(self.id, &record, stored)?;
        self.update(|state| {
            state.record = record;
            current.into_iter().for_each(|revision| state.revision = Arc::new(revision));
        });
        Ok(())
    }

    /// Stores the figures, for a job that cannot run again after a crash.
    pub(super) fn save_figures(&self) -> Result<()> {
        let _writing = self.writing.lock();
        let mut state = self.state.lock();
        state.record.figures = state.figures();
        let record = state.record.clone();
        drop(state);
        self.host.store.update_figures(self.id, &record)
    }

    pub(super) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.changed.notify_all();
        result
    }

    pub(super) fn wait_until(&self, holds: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| !holds(state));
        state
    }

    /// Whether the request at hand and the driver have ended by `deadline`.
    pub(super) fn await_quiet_until(&self, deadline: Instant) -> bool {
        let Some(_turn) = self.turn.try_lock_until(deadline) else { return false };
        let mut state = self.state.lock();
        self.changed.wait_while_until(&mut state, |state| state.driver.is_alive, deadline);
        !state.driver.is_alive
    }

    /// Writes to the job's log and, for the host's own lines, to the server's.
    pub(super) fn log(&self, level: LogLevel, node: Option<&str>, message: &str) {
        let job = self.name.as_str();
        match level {
            _ if node.is_some() => {}
            LogLevel::Debug | LogLevel::Info => tracing::info!(job, "{message}"),
            LogLevel::Warn => tracing::warn!(job, "{message}"),
            LogLevel::Error => tracing::error!(job, "{message}"),
        }
        self.note_error(self.host.store.log(self.id, level, node, message));
        self.has_logged.store(true, Ordering::Relaxed);
    }

    /// For a write that the job can go on without.
    pub(super) fn note_error(&self, outcome: Result<()>) {
        if let Err(problem) = outcome {
            tracing::error!(job = self.name, "{problem}");
        }
    }

    /// Settles the history's entry for a checkpoint that a crash interrupted.
    pub(super) fn mend_history(&self) -> Result<()> {
        let location = stored_address(&self.revision().location)?;
        self.host.store.end_interrupted_checkpoint(self.id, |wanted| {
            let retained = Location::retained(&location).ok()?;
            retained.into_iter().find_map(|(id, address)| (id == wanted).then_some(address))
        })?;
        let last = self.host.store.last_checkpoint(self.id)?;
        self.state.lock().last_checkpoint = last;
        Ok(())
    }

    pub(super) fn trim_log(&self) {
        self.has_logged.store(false, Ordering::Relaxed);
        self.note_error(self.host.store.trim_log(self.id));
    }

    pub(super) fn tick(&self) {
        if self.has_logged.load(Ordering::Relaxed) {
            self.trim_log();
        }
        let mut state = self.state.lock();
        let Some(control) = state.control.clone().filter(|_| !state.status.is_at_rest()) else {
            return;
        };
        let rates = control.figures().overall.rates;
        control.measure();
        if state.throughput.len() == THROUGHPUT_POINTS {
            state.throughput.pop_front();
        }
        state.throughput.push_back(Throughput { at: format_time(now()), rates });
        let has_run = state.status == Status::Running && now() - state.status_since >= TRIAL_MS;
        if has_run && state.is_on_trial() && state.pending_checkpoint.is_none() {
            control.checkpoint();
        }
    }
}
