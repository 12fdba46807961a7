//! The thread that runs a job until it rests, and falls back if a revision fails its trial.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use rillgate_runtime::{self as runtime, Program, Run, RunError, RunOptions, StartFrom};
use rillgate_storage::{self as storage, Location, Snapshot};

use super::job::{Driver, Halt};
use super::{Job, Recorder, stored_address};
use crate::problem::{Problem, Result};
use crate::store::{Fallback, Launch, LogLevel, Revision, Start, Status};

/// A guest that describes itself needs 1 MiB of it.
const STACK_BYTES: usize = 8 << 20;

/// Between tries to reach the checkpoints of a job that resumes.
const OUTAGE_PAUSE: Duration = Duration::from_secs(2);

/// Why a run ended badly, and whether time may cure that.
struct Setback {
    problem: Problem,
    may_pass: bool,
}

impl From<Problem> for Setback {
    fn from(problem: Problem) -> Self {
        Self { problem, may_pass: false }
    }
}

impl From<RunError> for Setback {
    fn from(error: RunError) -> Self {
        let may_pass = matches!(&error, RunError::Failed(failure) if failure.is_transient());
        Self { problem: error.into(), may_pass }
    }
}

/// Finds what would keep `launch` from beginning.
pub(super) fn check(program: &Program, launch: &Launch) -> Result<()> {
    Ok(runtime::check_quickly(program, &run_options(launch)?)?)
}

fn run_options(launch: &Launch) -> Result<RunOptions> {
    let start = match &launch.start {
        _ if launch.began.is_some() => StartFrom::Latest,
        Start::Latest => StartFrom::Latest,
        Start::Fresh => StartFrom::Fresh,
        Start::Snapshot(address) => StartFrom::Snapshot(stored_address(address)?),
    };
    Ok(RunOptions { start, drop_state: launch.drop_state.clone(), savepoint: None })
}

impl Job {
    /// Goes on with a job that ran when the server last ended.
    pub(super) fn resume(self: &Arc<Self>) {
        if !self.status().is_at_rest() {
            self.drive(None);
        }
    }

    /// Starts the driver. It loads the current revision unless it is given its `program`.
    pub(super) fn drive(self: &Arc<Self>, program: Option<Program>) {
        let may_start = self.update(|state| {
            let is_alive = !self.host.closing.load(Ordering::SeqCst);
            let halt = (state.waiting_cancels > 0).then_some(Halt::Cancel);
            state.driver = Driver { is_alive, halt, ..Driver::default() };
            state.set_status(Status::Starting);
            is_alive
        });
        if !may_start {
            return;
        }
        let job = self.clone();
        let thread = thread::Builder::new().name("job".to_owned()).stack_size(STACK_BYTES);
        let spawned = thread.spawn(move || {
            if catch_unwind(AssertUnwindSafe(|| job.run_until_rest(program))).is_err() {
                job.rest(Err(Problem::internal("Rillgate met a bug of its own")));
            }
        });
        if let Err(error) = spawned {
            self.rest(Err(Problem::conflict(format!("cannot start a thread: {error}"))));
        }
    }

    /// Starts the driver, and waits until the job runs or has ended. Fails if it never began.
    pub(super) fn drive_until_begun(self: &Arc<Self>, program: Program) -> Result<()> {
        self.drive(Some(program));
        let state = self.wait_until(|s| !s.driver.is_alive || s.status != Status::Starting);
        state.driver.error.clone().filter(|_| !state.driver.has_begun).map_or(Ok(()), Err)
    }

    fn run_until_rest(self: &Arc<Self>, mut program: Option<Program>) {
        self.note_error(self.mend_history());
        loop {
            // Nobody waits to hear of an outage, so the job sits it out.
            let is_unattended = program.is_none();
            let Setback { problem, may_pass } = match self.run_once(program.take()) {
                Ok(status) => return self.rest(Ok(status)),
                Err(setback) => setback,
            };
            let has_begun = self.state.lock().driver.has_begun;
            if may_pass && is_unattended && !has_begun && self.sit_out(&problem) {
                continue;
            }
            match self.fall_back(&problem) {
                Ok(Some(Status::Running)) => {}
                Ok(Some(at_rest)) => {
                    self.note_error(self.finish_fall_back());
                    return self.rest(Ok(at_rest));
                }
                Ok(None) => return self.rest(Err(problem)),
                Err(other) => {
                    self.log(LogLevel::Error, None, &format!("Cannot roll back: {other}"));
                    return self.rest(Err(problem));
                }
            }
        }
    }

    fn run_once(self: &Arc<Self>, program: Option<Program>) -> Result<Status, Setback> {
        let program = program.map_or_else(|| self.host.load(&self.revision(), &self.home), Ok)?;
        let options = run_options(&self.unsettled_launch()?.unwrap_or_default())?;
        let run = Run::new(program, options, Recorder::of(self));
        self.attach(run.control());
        let (report, outcome) = run.execute();
        outcome?;
        let state = self.state.lock();
        if state.is_on_trial() && state.driver.halt == Some(Halt::Cancel) {
            return Err(Problem::conflict("it was cancelled").into());
        }
        let has_finished = report.status == runtime::Status::Finished
            || state.driver.halt == Some(Halt::Stop { drain: true });
        Ok(if has_finished { Status::Finished } else { Status::Stopped })
    }

    /// Makes `control` the job's, and passes on what was asked of the job meanwhile.
    pub(crate) fn attach(&self, control: runtime::Control) {
        self.update(|state| {
            state.driver.halt.iter().for_each(|halt| halt.tell(&control));
            state.control = Some(control);
        });
    }

    /// The job's launch, unless its location shows that it has had a checkpoint since.
    fn unsettled_launch(&self) -> Result<Option<Launch>, Setback> {
        let launch = self.state.lock().record.launch.clone();
        let Some(began) = launch.as_ref().and_then(|launch| launch.began.as_ref()) else {
            return Ok(launch);
        };
        let latest = Location::peek(&stored_address(&self.revision().location)?);
        let latest = latest.map_err(RunError::from)?;
        if *began == Start::at(latest.as_ref()) {
            return Ok(launch);
        }
        self.save(|record| record.launch = None)?;
        Ok(None)
    }

    /// Waits before another try. Returns false if the job is asked to end.
    fn sit_out(&self, problem: &Problem) -> bool {
        if self.status() == Status::Starting {
            self.log(LogLevel::Warn, None, &format!("{problem}\nTrying again until that passes"));
            self.note_restart(&problem.to_string());
        }
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, |state| state.driver.halt.is_none(), OUTAGE_PAUSE);
        state.driver.halt.is_none()
    }

    /// Makes the revision before current again, if this one is on trial. Returns what the job is
    /// to do now.
    fn fall_back(&self, problem: &Problem) -> Result<Option<Status>> {
        if !self.state.lock().is_on_trial() {
            return Ok(None);
        }
        let launch = self.unsettled_launch().map_err(|setback| setback.problem)?;
        let Some(Fallback { revision, start, status }) = launch.and_then(|launch| launch.fallback)
        else {
            return Ok(None);
        };
        let earlier = self.host.store.revision(self.id, revision)?;
        let earlier = earlier.ok_or_else(|| Problem::internal("its revision is not stored"))?;
        let failed = Revision { failure: Some(problem.to_string()), ..(*self.revision()).clone() };
        let problem = problem.clone().within(format!(
            "revision {} could not run, so the job is back at revision {revision}",
            failed.number
        ));
        self.log(LogLevel::Error, None, &problem.to_string());
        let halt = self.update(|state| {
            (state.driver.error, state.driver.fell_back) = (Some(problem.clone()), true);
            (state.driver.has_begun, state.driver.is_failing) = (false, false);
            state.control = None;
            state.set_status(Status::Starting);
            state.driver.halt
        });
        let is_halted = halt.is_some_and(|halt| halt != Halt::Pause);
        let status = if is_halted && status == Status::Running { Status::Stopped } else { status };
        self.save_with(Some(&failed), Some(earlier), |record| {
            record.launch = Some(Launch { start, ..Launch::default() });
            record.set_status(status);
            record.note_failure(&problem);
        })?;
        Ok(Some(status))
    }

    /// Takes the location of a job at rest back from where a failed revision left it. A job that
    /// runs does so as it begins. Call it before relying on the location's latest checkpoint.
    pub(super) fn finish_fall_back(&self) -> Result<()> {
        let launch = self.state.lock().record.launch.clone();
        let owed = launch.filter(|launch| launch.began.is_none() && launch.fallback.is_none());
        let Some(Launch { start, .. }) = owed else { return Ok(()) };
        let location = stored_address(&self.revision().location)?;
        let rewind = |to| Location::acquire(&location)?.begin_attempt(to).map(drop);
        match start {
            Start::Latest => {}
            Start::Fresh => rewind(storage::Start::Fresh)?,
            Start::Snapshot(address) => {
                rewind(storage::Start::From(Snapshot::open(&stored_address(&address)?)?))?;
            }
        }
        let began = Start::at(Location::peek(&location)?.as_ref());
        self.save(|record| record.launch.iter_mut().for_each(|l| l.began = Some(began.clone())))
    }

    /// Ends the driver.
    fn rest(&self, outcome: Result<Status>) {
        let (halt, figures, was_failing) = {
            let state = self.state.lock();
            (state.driver.halt, state.figures(), state.driver.is_failing)
        };
        let status = match &outcome {
            Ok(status) => *status,
            Err(_) if halt == Some(Halt::Cancel) || (halt.is_some() && was_failing) => {
                Status::Stopped
            }
            Err(_) => Status::Failed,
        };
        match &outcome {
            Err(problem) if status == Status::Failed => {
                self.log(LogLevel::Error, None, &format!("`{}` failed: {problem}", self.name));
            }
            _ => self.log(LogLevel::Info, None, &format!("`{}` has {}", self.name, status.word())),
        }
        let is_paused = halt == Some(Halt::Pause);
        self.note_error(self.save(|record| {
            record.figures = figures;
            // A revision that finds all its input read has no checkpoint to take.
            record.launch.take_if(|launch| status == Status::Finished && launch.began.is_some());
            outcome.as_ref().err().iter().for_each(|problem| record.note_failure(problem));
            if !is_paused {
                record.set_status(status);
            }
        }));
        self.trim_log();
        self.update(|state| {
            state.driver.is_alive = false;
            state.driver.error = state.driver.error.take().or(outcome.err());
            if !is_paused {
                state.rest_as(status);
            }
        });
    }
}
