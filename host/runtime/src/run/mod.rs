//! A job's life cycle within one process: one attempt after another, until it ends.

mod changes;
mod check;
mod options;
mod sample;
mod save;
mod start;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use check::{check, check_quickly};
use crossbeam_channel::{Receiver, Sender};
pub use options::{RunError, RunOptions, StartFrom};
use rillgate_checkpoint::Restarts;
use rillgate_model::Failure;
use rillgate_storage::{Address, Attempt, Location, Snapshot, Start};
pub use save::save_latest;

use crate::Program;
use crate::attempt::output;
use crate::attempt::{Ending, Launch, write_savepoint};
use crate::control::{Command, Control, Requests};
use crate::journal::{Journal, Observer};
use crate::monitor::{Monitor, Report, Status};
use crate::restore::Restored;
use crate::signature::Signature;

/// One run of a job.
pub struct Run {
    program: Arc<Program>,
    options: RunOptions,
    journal: Journal,
    monitor: Arc<Monitor>,
    commands: (Sender<Command>, Receiver<Command>),
    requests: Requests,
    restarts: u32,
    /// The address of the first attempt's snapshot, once that attempt has begun.
    began_with: Option<Option<String>>,
}

impl Run {
    /// A run that has not begun.
    pub fn new(program: Program, options: RunOptions, observer: Arc<dyn Observer>) -> Self {
        let program = Arc::new(program);
        let journal = Journal::new(program.clone(), observer);
        Self {
            monitor: Arc::new(Monitor::new(program.clone(), &journal)),
            commands: crossbeam_channel::unbounded(),
            requests: Requests::default(),
            restarts: 0,
            began_with: None,
            program,
            options,
            journal,
        }
    }

    /// A handle by which other threads steer and watch the run.
    pub fn control(&self) -> Control {
        let (program, monitor) = (self.program.clone(), self.monitor.clone());
        Control { commands: self.commands.0.clone(), program, monitor }
    }

    /// Runs the job on this thread and others, until it finishes, is stopped or fails.
    pub fn execute(mut self) -> (Report, Result<(), RunError>) {
        let outcome = self.journal.clone().attend(|| self.run_attempts());
        let outcome = outcome.map_err(|error| error.redact(&self.program.job));
        self.program.rest();
        self.program.close_intakes(&self.journal);
        let status = *outcome.as_ref().unwrap_or(&Status::Failed);
        let failure = outcome.as_ref().err().map(RunError::to_string);
        (self.monitor.conclude(status, failure, self.restarts), outcome.map(drop))
    }

    fn run_attempts(&mut self) -> Result<Status, RunError> {
        let first = check::preflight(&self.program, &self.options)?.0.snapshot().cloned();
        if let (StartFrom::Snapshot(_), Some(snapshot)) = (&self.options.start, &first) {
            // Damage must show before the latest checkpoint is abandoned for it.
            snapshot.verify()?;
        }
        let location = Location::acquire(&self.program.checkpoints)?;
        let mut start =
            start::choose(&self.program, &location, &self.journal, &self.options.start, first)?;
        let mut signature = Signature::new(&self.program.checkpoints);
        let mut strategy = Restarts::new(self.program.job.restart);
        let began = Instant::now();
        loop {
            let checkpoint_before = self.monitor.last_completed();
            signature = signature.next();
            let attempt = location.begin_attempt(start.clone()).map_err(RunError::from);
            let ended = attempt.and_then(|attempt| {
                // The location has recorded a rewind by now.
                start = Start::Latest;
                self.journal.observer().attempt_began(attempt.restored())?;
                Ok((self.run_attempt(&attempt, signature)?, attempt))
            });
            self.program.rest();
            self.monitor.end_attempt();
            let failure = match ended {
                Ok((ending, attempt)) => return Ok(self.conclude(&attempt, ending)?),
                Err(RunError::Failed(failure)) => self.diagnose(&location, failure)?,
                Err(error) => return Err(error),
            };
            let progressed = self.monitor.last_completed() != checkpoint_before;
            let delay = match failure.is_outage() {
                true => strategy.after_outage(began.elapsed(), progressed),
                false => strategy.after_failure(began.elapsed(), progressed),
            };
            let Some(delay) = delay.filter(|_| !self.requests.stop) else {
                return Err(failure.into());
            };
            self.journal.warn(format!("{failure}\nRestarting in {delay:?}"));
            self.journal.observer().restarting(&self.program.job.redact(&failure.to_string()));
            if !self.pause(delay) {
                return Err(failure.into());
            }
            self.restarts += 1;
        }
    }

    /// Returns an attempt's failure if a restart can help, and else the run's.
    fn diagnose(&self, location: &Location, failure: Failure) -> Result<Failure, RunError> {
        if failure.is_transient() {
            return Ok(failure);
        }
        // A new owner moves the files of the old one, which then fails in misleading ways.
        let can_be_taken = matches!(self.program.checkpoints, Address::S3 { .. });
        match can_be_taken.then(|| location.confirm_ownership()) {
            Some(Err(error)) if error.is_fenced() => Err(error.into()),
            _ => Err(failure.into()),
        }
    }

    fn run_attempt(&mut self, attempt: &Attempt, signature: Signature) -> Result<Ending, RunError> {
        let (program, snapshot) = (&self.program, attempt.restored().cloned());
        // The options speak of the snapshot that the run began with, not of its own checkpoints.
        let address = snapshot.as_ref().map(Snapshot::address);
        let is_first = *self.began_with.get_or_insert_with(|| address.clone()) == address;
        let dropped = if is_first { &self.options.drop_state[..] } else { &[] };
        let (restored, topology) = check::plan(program, snapshot.clone(), dropped)?;
        self.monitor.begin_attempt(&topology, &restored);

        let reopens = is_first && (self.options.start != StartFrom::Latest || !dropped.is_empty());
        if restored.is_finished() && !reopens {
            self.settle_finished(&restored, signature)?;
            return Ok(Ending { reached_end: true, snapshot });
        }
        restored.verify_components()?;
        start::announce(program, &self.journal, &restored, &topology);
        program.open_intakes(&restored, &self.journal)?;
        output::recover(program, &restored, signature).try_for_each(|(.., recovered)| recovered)?;
        let launch = Launch {
            program: program.clone(),
            topology,
            restored,
            attempt: attempt.clone(),
            signature,
            monitor: self.monitor.clone(),
            journal: self.journal.clone(),
        };
        Ok(launch.run(&self.commands.1, &mut self.requests)?)
    }

    /// Commits what a crash may have left of a finished job's output.
    fn settle_finished(&self, restored: &Restored, signature: Signature) -> Result<(), Failure> {
        let program = &self.program;
        for (node, sink, recovered) in output::recover(program, restored, signature) {
            let Err(failure) = recovered else { continue };
            if failure.is_transient() || !sink.was_emptied() {
                return Err(failure);
            }
            let title = program.node(node).title();
            self.journal.warn(format!("the output of {title} is no longer where it was written"));
        }
        self.journal.info(format!(
            "`{}` has already finished, at {}, so nothing is read or written again. --fresh runs \
             it anew",
            program.job.name,
            restored.snapshot().map(Snapshot::address).unwrap_or_default()
        ));
        changes::tell_changed_settings(program, &self.journal, restored);
        changes::warn_of_unread_input(program, &self.journal, restored);
        Ok(())
    }

    fn conclude(&self, attempt: &Attempt, ending: Ending) -> Result<Status, Failure> {
        if let Some(target) = &self.options.savepoint {
            let missing =
                || Failure::permanent("the job stopped before it had a checkpoint to save");
            let saved = write_savepoint(attempt, &ending.snapshot.ok_or_else(missing)?, target)?;
            self.journal.info(format!("Wrote the savepoint {}", saved.address()));
        }
        Ok(if ending.reached_end { Status::Finished } else { Status::Stopped })
    }

    /// Waits before a restart. Returns false if the job is stopped meanwhile.
    fn pause(&mut self, delay: Duration) -> bool {
        let until = Instant::now() + delay;
        while !self.requests.stop
            && let Ok(command) = self.commands.1.recv_deadline(until)
        {
            self.requests.add(command);
        }
        !self.requests.stop
    }
}
