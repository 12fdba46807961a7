//! Writes what a run reports into its job's status, history and log.

use std::sync::{Arc, Weak};

use rillgate_model::Failure;
use rillgate_model::time::format_time;
use rillgate_runtime::{CheckpointDetail, CheckpointEntry, CheckpointStatus, Level, Observer};
use rillgate_storage::Snapshot;

use super::Job;
use crate::now;
use crate::store::{Restore, Start, Status};

/// It does not keep its job alive, as the job keeps the run's figures, and they keep this.
pub(crate) struct Recorder(Weak<Job>);

impl Recorder {
    pub(crate) fn of(job: &Arc<Job>) -> Arc<Self> {
        Arc::new(Self(Arc::downgrade(job)))
    }
}

impl Observer for Recorder {
    fn log(&self, level: Level, node: Option<&str>, message: &str) {
        self.0.upgrade().inspect(|job| job.log(level.into(), node, message));
    }

    fn attempt_began(&self, restored: Option<&Snapshot>) -> Result<(), Failure> {
        let Some(job) = self.0.upgrade() else { return Ok(()) };
        let launch = job.state.lock().record.launch.clone();
        // Or a crash would rewind the job once more, and repeat what it has committed since.
        if launch.is_some_and(|launch| launch.began.is_none()) {
            let began = Start::at(restored);
            job.save(|record| {
                record.launch.iter_mut().for_each(|l| l.began = Some(began.clone()))
            })?;
        }
        job.update(|state| state.driver.has_begun = true);
        if let Some(snapshot) = restored {
            let restore = Restore {
                at: format_time(now()),
                revision: job.revision().number,
                checkpoint: snapshot.id(),
                path: snapshot.address(),
            };
            job.note_error(job.host.store.add_restore(job.id, &restore));
        }
        Ok(())
    }

    fn running(&self) {
        let Some(job) = self.0.upgrade() else { return };
        job.update(|state| {
            state.driver.is_failing = false;
            if state.driver.halt.is_none() {
                state.set_status(Status::Running);
            }
        });
    }

    fn restarting(&self, failure: &str) {
        let Some(job) = self.0.upgrade() else { return };
        let state = job.state.lock();
        match &state.control {
            // The revision before is a better way out than a restart.
            Some(control) if state.is_on_trial() => control.stop(false),
            _ => {
                drop(state);
                job.note_restart(failure);
            }
        }
    }

    fn checkpoint_changed(&self, checkpoint: &CheckpointDetail) {
        let Some(job) = self.0.upgrade() else { return };
        job.note_error(job.host.store.put_checkpoint(job.id, checkpoint));
        let CheckpointEntry { id, status, .. } = checkpoint.entry;
        let completed = job.update(|state| {
            if status == CheckpointStatus::InProgress {
                state.pending_checkpoint = Some(id);
                return None;
            }
            // A savepoint's entry changes once more when its copy is done, which is no news here.
            state.pending_checkpoint.take_if(|pending| *pending == id)?;
            if status == CheckpointStatus::Failed {
                return None;
            }
            state.last_checkpoint = Some((id, now()));
            Some(state.record.launch.is_some())
        });
        let Some(ends_launch) = completed else { return };
        if ends_launch {
            job.note_error(job.save(|record| record.launch = None));
        }
        job.note_error(job.save_figures());
    }
}

impl Job {
    pub(super) fn note_restart(&self, failure: &str) {
        self.note_error(self.save(|record| {
            record.restarts += 1;
            record.note_failure(failure);
        }));
        self.update(|state| {
            state.driver.is_failing = true;
            if state.driver.halt.is_none() {
                state.set_status(Status::Restarting);
            }
        });
    }
}
