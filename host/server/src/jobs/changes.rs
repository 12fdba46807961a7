//! Starting, stopping and cancelling a job.

use std::path::Path;
use std::sync::Arc;

use rillgate_runtime::{CheckpointDetail, Control};
use rillgate_storage::Address;

use super::job::Halt;
use super::{Host, Job, driver, stored_address};
use crate::problem::{Problem, Result};
use crate::store::{Launch, Start, Status};

/// What a job is to start from.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct StartOptions {
    pub(crate) from: Option<String>,
    pub(crate) fresh: bool,
    pub(crate) drop_state: Vec<String>,
}

impl StartOptions {
    pub(super) fn launch(&self, host: &Host, home: Option<&str>) -> Result<Launch> {
        let start = match &self.from {
            _ if self.fresh && (self.from.is_some() || !self.drop_state.is_empty()) => {
                return Err(Problem::bad_request("`fresh` excludes `from` and `drop_state`"));
            }
            None if self.fresh => Start::Fresh,
            None => Start::Latest,
            Some(text) => {
                let address = user_address(text)?;
                if !is_within_reach(&address, host, home) {
                    host.policy
                        .confinement
                        .check_place(&address)
                        .map_err(|why| Problem::unusable(why.to_string()))?;
                }
                Start::Snapshot(address.canonical().to_string())
            }
        };
        Ok(Launch { start, drop_state: self.drop_state.clone(), ..Launch::default() })
    }
}

/// Among the server's own data, a job may start from its own checkpoints and any savepoint.
fn is_within_reach(snapshot: &Address, host: &Host, home: Option<&str>) -> bool {
    let Address::Folder(folder) = snapshot else { return false };
    let real = folder.canonicalize().ok().filter(|_| folder.is_absolute());
    real.as_deref().and_then(Path::parent).is_some_and(|parent| {
        parent == host.folder.savepoints()
            || home.is_some_and(|home| host.home_location(home) == Address::Folder(parent.into()))
    })
}

/// Reads an address in a request.
pub(super) fn user_address(text: &str) -> Result<Address> {
    stored_address(text).map_err(|problem| Problem::unusable(problem.detail))
}

impl Job {
    /// Returns once the job runs or has ended. If it cannot begin, it stays as it was.
    pub(crate) fn start(self: &Arc<Self>, options: &StartOptions) -> Result<()> {
        let _turn = self.take_turn()?;
        let is_plain = *options == StartOptions::default();
        drop(self.wait_until(|state| state.status != Status::Stopping || !state.driver.is_alive));
        let status = self.status();
        if !status.is_at_rest() {
            let problem = Problem::conflict(format!("`{}` is {}", self.name, status.word()));
            return if is_plain { Ok(()) } else { Err(problem.help("stop it first")) };
        }
        if options.from.is_none() && !options.fresh {
            self.finish_fall_back()?;
        }
        let before = self.state.lock().record.clone();
        let program = self.host.load(&self.revision(), &self.home)?;
        let launch = match is_plain {
            true => before.launch.clone(),
            false => {
                let launch = options.launch(&self.host, Some(&self.home))?;
                driver::check(&program, &launch)?;
                Some(launch)
            }
        };
        self.save(|record| {
            record.launch = launch;
            record.set_status(Status::Running);
        })?;
        self.drive_until_begun(program).or_else(|problem| {
            if !self.state.lock().driver.fell_back {
                self.save(|record| *record = before)?;
                self.update(|state| state.rest_as(status));
            }
            Err(problem)
        })
    }

    /// Returns once the job has stopped with a checkpoint.
    pub(crate) fn stop(&self, drain: bool) -> Result<()> {
        let _turn = self.take_turn()?;
        if !self.halt(Halt::Stop { drain }) {
            return Ok(());
        }
        let state = self.wait_until(|state| !state.driver.is_alive);
        match (&state.record.last_failure, state.status) {
            (Some(failure), Status::Failed) => Err(Problem::conflict(format!(
                "`{}` failed before it could stop: {}",
                self.name, failure.message
            ))),
            _ => Ok(()),
        }
    }

    /// Returns once the job has stopped where it is.
    pub(crate) fn cancel(&self) -> Result<()> {
        // A request that is stuck on the job has the turn, and this ends it.
        self.state.lock().waiting_cancels += 1;
        self.halt(Halt::Cancel);
        let turn = self.take_turn();
        self.state.lock().waiting_cancels -= 1;
        let _turn = turn?;
        self.halt(Halt::Cancel);
        drop(self.wait_until(|state| !state.driver.is_alive));
        Ok(())
    }

    /// Takes a checkpoint, and returns once it has completed.
    pub(crate) fn checkpoint(&self) -> Result<CheckpointDetail> {
        let id = self.running_control()?.checkpoint().wait();
        let id = id.map_err(|why| Problem::conflict(why.to_string()))?;
        let detail = self.find_checkpoint(id)?;
        match &detail.entry.failure {
            Some(failure) => Err(Problem::conflict(format!("checkpoint {id} failed: {failure}"))),
            None => Ok(detail),
        }
    }

    pub(crate) fn find_checkpoint(&self, id: u64) -> Result<CheckpointDetail> {
        self.host.store.checkpoint(self.id, id)?.ok_or_else(|| {
            Problem::not_found(format!("the history of `{}` has no checkpoint {id}", self.name))
        })
    }

    pub(super) fn ask_to_pause(&self) {
        self.halt(Halt::Pause);
    }

    pub(super) fn running_control(&self) -> Result<Control> {
        let state = self.state.lock();
        state.running().ok_or_else(|| {
            Problem::conflict(format!("`{}` is {}", self.name, state.status.word()))
                .help("this needs a running job")
        })
    }

    /// Asks the driver to end, and says whether there is one. Only a cancel overrules another wish.
    pub(super) fn halt(&self, halt: Halt) -> bool {
        self.update(|state| {
            if state.driver.is_alive && (state.driver.halt.is_none() || halt == Halt::Cancel) {
                state.driver.halt = Some(halt);
                state.control.iter().for_each(|control| halt.tell(control));
                state.set_status(Status::Stopping);
            }
            state.driver.is_alive
        })
    }
}
