//! Changing a job's revision with its state kept: upgrade, rescale and rollback.
//!
//! The old revision stops, and leaves a savepoint. The new one is on trial until its first
//! checkpoint: if it fails before that, it has committed nothing, and the old one goes on.

use std::sync::Arc;

use rillgate_runtime::Program;
use rillgate_storage::Location;

use super::job::{Halt, Turn};
use super::{Definition, Job, Jobs, StartOptions, driver, stored_address};
use crate::problem::{Problem, Result};
use crate::store::{Fallback, Launch, LogLevel, Revision, Start, Status};

impl Jobs {
    /// Replaces a job's definition, its parallelism or both. A `dry_run` only finds what would
    /// keep that from working.
    pub(crate) fn upgrade(
        &self,
        job: &Arc<Job>,
        (definition, parallelism): (Option<Definition>, Option<u32>),
        options: &StartOptions,
        dry_run: bool,
    ) -> Result<()> {
        let turn = (!dry_run).then(|| job.take_turn()).transpose()?;
        let _files = self.host.operators.keep_files();
        let old = job.revision();
        // A rescale runs the very components that ran before.
        let pins = definition.is_none().then_some(&old.components);
        let mut definition = definition.unwrap_or_else(|| Definition::stored(&old.definition));
        if let Some(subtasks) = parallelism {
            definition = definition.with_parallelism(subtasks)?;
        }
        let (program, mut revision) = self.host.revise(&definition, &job.home, pins)?;
        if let Some(name) = program.job().definition.member("name")
            && program.job().name != job.name
        {
            let error = name.error(format!("the job that this replaces is called `{}`", job.name));
            return Err(error.help("to rename a job, deploy it from a savepoint").into());
        }
        self.check_location(&job.name, &revision)?;
        let launch = options.launch(&self.host, Some(&job.home))?;
        let checked = check_as_if_stopped(&program, &launch, &old, &revision);
        let Some(turn) = turn else { return checked };
        if launch.start != Start::Latest || job.has_settled_checkpoint() {
            checked?;
        }
        let newest = self.host.store.revisions(job.id)?.first().map(|newest| newest.number);
        (revision.number, revision.previous) = (newest.unwrap_or(0) + 1, Some(old.number));
        job.switch(&turn, program, revision, launch)
    }

    /// Returns a job to the revision that its current one replaced, as that was when it ended.
    pub(crate) fn roll_back(&self, job: &Arc<Job>) -> Result<()> {
        let turn = job.take_turn()?;
        let current = job.revision();
        let previous = current.previous.map(|number| self.host.store.revision(job.id, number));
        let Some(previous) = previous.transpose()?.flatten() else {
            return Err(Problem::conflict(format!("`{}` has no earlier revision", job.name)));
        };
        let savepoints = self.host.store.savepoints(job.id)?;
        let is_kept = |path: &String| savepoints.iter().any(|kept| kept.record.path == *path);
        let Some(savepoint) = current.previous_savepoint.clone().filter(is_kept) else {
            let lacking = format!("there is no savepoint of revision {}", previous.number);
            return Err(Problem::conflict(lacking).help("deploy its definition as an upgrade"));
        };
        self.check_location(&job.name, &previous)?;
        let program = self.host.load(&previous, &job.home)?;
        let launch = Launch { start: Start::Snapshot(savepoint), ..Launch::default() };
        driver::check(&program, &launch)?;
        job.switch(&turn, program, Revision { failure: None, ..previous }, launch)
    }
}

/// Checks `new` against the latest checkpoint of `old`, unless `launch` names another start.
fn check_as_if_stopped(
    program: &Program,
    launch: &Launch,
    old: &Revision,
    new: &Revision,
) -> Result<()> {
    let mut launch = launch.clone();
    if launch.start == Start::Latest && new.location != old.location {
        let latest = Location::peek(&stored_address(&old.location)?)?;
        launch.start = latest.map_or(Start::Latest, |found| Start::Snapshot(found.address()));
    }
    driver::check(program, &launch)
}

impl Job {
    /// Whether what does not fit the latest checkpoint will not fit the one of a stop either, which
    /// holds no records in flight.
    fn has_settled_checkpoint(&self) -> bool {
        let last = self.state.lock().last_checkpoint;
        last.is_some_and(|(id, _)| {
            self.find_checkpoint(id).is_ok_and(|last| last.entry.in_flight_bytes == 0)
        })
    }

    /// Returns when `new` has passed its trial, or the old revision is back.
    fn switch(
        self: &Arc<Self>,
        _: &Turn,
        program: Program,
        mut new: Revision,
        mut launch: Launch,
    ) -> Result<()> {
        let old = self.revision();
        let status = self.pause()?;
        let carry_on = |problem| {
            if status == Status::Running {
                self.drive(None);
            }
            problem
        };
        let moves = new.location != old.location;
        let needs_savepoint = status == Status::Running || (moves && launch.start == Start::Latest);
        let (savepoint, way_back) = match self.save_at_rest(None, true) {
            Ok(Some(saved)) => {
                (Some(saved.record.path.clone()), Start::Snapshot(saved.record.path))
            }
            Ok(None) => (None, Start::Fresh),
            Err(problem) if needs_savepoint => {
                return Err(carry_on(
                    problem.within("the job stays as it is, without a savepoint"),
                ));
            }
            // What keeps a job from running may be the very thing that the upgrade mends.
            Err(problem) => {
                self.log(LogLevel::Warn, None, &format!("No savepoint was taken: {problem}"));
                if launch.start == Start::Latest {
                    self.finish_fall_back()?;
                }
                let latest = Location::peek(&stored_address(&old.location)?);
                (None, latest.map_or(Start::Latest, |latest| Start::at(latest.as_ref())))
            }
        };
        if moves && launch.start == Start::Latest {
            launch.start = savepoint.clone().map_or(Start::Latest, Start::Snapshot);
        }
        let rewinds = !moves && launch.start != Start::Latest;
        let start = if rewinds { way_back } else { Start::Latest };
        launch.fallback = Some(Fallback { revision: old.number, start, status });
        if new.number > old.number {
            new.previous_savepoint = savepoint;
        }
        let news = format!("Changing from revision {} to revision {}", old.number, new.number);
        self.save_with(Some(&new.clone()), Some(new), |record| {
            record.launch = Some(launch);
            record.set_status(Status::Running);
        })
        .map_err(carry_on)?;
        self.log(LogLevel::Info, None, &news);

        self.drive(Some(program));
        let state = self.wait_until(|state| {
            !state.driver.is_alive || (!state.is_on_trial() && state.status != Status::Starting)
        });
        let has_passed = !state.driver.fell_back && !state.is_on_trial();
        let undecided = || {
            Problem::conflict("the server is stopping, and tries the revision at its next start")
        };
        let error = (!has_passed).then(|| state.driver.error.clone().unwrap_or_else(undecided));
        drop(state);
        self.note_error(self.prune_savepoints());
        error.map_or(Ok(()), Err)
    }

    /// Ends the driver, and returns what the job would be without that.
    fn pause(&self) -> Result<Status> {
        let was_running = self.halt(Halt::Pause);
        let state = self.wait_until(|state| !state.driver.is_alive);
        let (status, halt) = (state.record.status, state.driver.halt);
        drop(state);
        if !was_running || halt != Some(Halt::Cancel) {
            return Ok(status);
        }
        // The driver may have ended in the belief that it only pauses.
        if status == Status::Running {
            self.save(|record| record.set_status(Status::Stopped))?;
            self.update(|state| state.rest_as(Status::Stopped));
        }
        Err(Problem::conflict("the job was cancelled, and keeps its revision"))
    }
}
