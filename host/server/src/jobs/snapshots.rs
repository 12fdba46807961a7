//! A job's savepoints, and all else that it could start from.

use rillgate_model::time::format_time;
use rillgate_storage::{Address, Location, Snapshot, SnapshotKind};
use serde::Serialize;
use utoipa::ToSchema;

use super::changes::user_address;
use super::{Job, Jobs, stored_address};
use crate::data_folder::random_name;
use crate::now;
use crate::problem::{Problem, Result};
use crate::store::{BegunSavepoint, LogLevel, Savepoint, SavepointRecord, Start};

const KEPT_AUTOMATIC: usize = 5;

/// A snapshot that a job can start from.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Snapshot)]
pub(crate) struct SnapshotView {
    /// `checkpoint` or `savepoint`.
    #[schema(value_type = String)]
    kind: SnapshotKind,
    /// The id of the checkpoint that it is or copies.
    checkpoint: u64,
    path: String,
    /// Null for a checkpoint that is not in the history.
    taken_at: Option<String>,
}

impl Jobs {
    pub(crate) fn delete_savepoint(&self, job: &Job, id: i64) -> Result<()> {
        let _turn = job.take_turn()?;
        let found = job.savepoints()?.into_iter().find(|savepoint| savepoint.id == id);
        let savepoint = found
            .ok_or_else(|| Problem::not_found(format!("`{}` has no savepoint {id}", job.name)))?;
        if let Some(user) = self.all().iter().find(|job| job.needs(&savepoint)) {
            let problem = Problem::conflict(format!("`{}` would resume from it", user.name));
            return Err(problem.help("wait for that job's next checkpoint"));
        }
        job.discard(&savepoint)
    }
}

impl Job {
    pub(crate) fn savepoints(&self) -> Result<Vec<Savepoint>> {
        self.host.store.savepoints(self.id)
    }

    /// Newest first.
    pub(crate) fn snapshots(&self) -> Result<Vec<SnapshotView>> {
        let mut all = Vec::new();
        let location = stored_address(&self.revision().location)?;
        for (checkpoint, path) in Location::retained(&location)? {
            let known = self.host.store.checkpoint(self.id, checkpoint)?;
            let taken_at = known.map(|detail| detail.entry.triggered_at);
            all.push(SnapshotView { kind: SnapshotKind::Checkpoint, checkpoint, path, taken_at });
        }
        all.extend(self.savepoints()?.into_iter().map(|Savepoint { record, .. }| SnapshotView {
            kind: SnapshotKind::Savepoint,
            checkpoint: record.checkpoint,
            path: record.path,
            taken_at: Some(record.taken_at),
        }));
        let time = |view: &SnapshotView| view.taken_at.as_ref()?.parse::<jiff::Timestamp>().ok();
        all.sort_by_key(|view| std::cmp::Reverse((time(view), view.checkpoint)));
        Ok(all)
    }

    /// Returns once the savepoint is whole.
    pub(crate) fn take_savepoint(&self, path: Option<&str>) -> Result<Savepoint> {
        let to = path.map(user_address).transpose()?;
        if let Some(to) = &to {
            self.host
                .policy
                .confinement
                .check_place(to)
                .map_err(|why| Problem::unusable(why.to_string()))?;
            rillgate_storage::check_savepoint_target(to)?;
        }
        let _turn = self.take_turn()?;
        if self.status().is_at_rest() {
            let none = || Problem::conflict(format!("`{}` has no checkpoint to save", self.name));
            return self.save_at_rest(to, false)?.ok_or_else(none);
        }
        let control = self.running_control()?;
        let to = self.begin_savepoint(to, false)?;
        let saved = control.savepoint(Some(to)).wait();
        self.add_savepoint(&saved.map_err(|why| Problem::conflict(why.to_string()))?, false)
    }

    /// Saves the latest checkpoint of a job that has no driver, if there is one.
    pub(super) fn save_at_rest(
        &self,
        to: Option<Address>,
        automatic: bool,
    ) -> Result<Option<Savepoint>> {
        self.finish_fall_back()?;
        let program = self.host.load(&self.revision(), &self.home)?;
        let to = self.begin_savepoint(to, automatic)?;
        let saved = rillgate_runtime::save_latest(&program, &to);
        let Some(saved) = saved.map_err(|error| error.redact(program.job()))? else {
            return Ok(None);
        };
        self.log(LogLevel::Info, None, &format!("Wrote the savepoint {}", saved.address()));
        self.add_savepoint(&saved, automatic).map(Some)
    }

    /// Lists a savepoint that a crash kept from being listed, or deletes it if it is not whole.
    pub(super) fn settle_begun_savepoint(&self) -> Result<()> {
        let Some(begun) = self.state.lock().record.begun_savepoint.clone() else { return Ok(()) };
        if let Some(saved) = rillgate_storage::salvage_savepoint(&stored_address(&begun.path)?)?
            && self.savepoints()?.iter().all(|listed| listed.record.path != saved.address())
        {
            let record = describe(&saved, begun.revision, begun.began_at, begun.automatic);
            self.host.store.add_savepoint(self.id, record)?;
        }
        self.save(|record| record.begun_savepoint = None)
    }

    /// Deletes old automatic savepoints, but never the one that a rollback would take.
    pub(super) fn prune_savepoints(&self) -> Result<()> {
        let for_rollback = self.revision().previous_savepoint.clone();
        let automatic = self.savepoints()?.into_iter().filter(|kept| kept.record.automatic);
        let old = automatic.skip(KEPT_AUTOMATIC);
        self.discard_unneeded(old.filter(|old| Some(&old.record.path) != for_rollback.as_ref()))
    }

    /// Deletes those of `savepoints` that no job would resume from.
    pub(super) fn discard_unneeded(
        &self,
        savepoints: impl Iterator<Item = Savepoint>,
    ) -> Result<()> {
        let jobs = self.host.store.jobs()?;
        let mut unneeded = savepoints.filter(|it| !jobs.iter().any(|(.., job)| job.needs(it)));
        unneeded.try_for_each(|savepoint| self.discard(&savepoint))
    }

    fn needs(&self, savepoint: &Savepoint) -> bool {
        self.state.lock().record.needs(savepoint)
    }

    fn discard(&self, savepoint: &Savepoint) -> Result<()> {
        rillgate_storage::delete_savepoint(&stored_address(&savepoint.record.path)?)?;
        self.host.store.delete_savepoint(savepoint.id)
    }

    /// Where to write. An address of the server's own choice is stored first, since after a crash
    /// nobody else would know of it.
    fn begin_savepoint(&self, given: Option<Address>, automatic: bool) -> Result<Address> {
        self.note_error(self.settle_begun_savepoint());
        if let Some(given) = given {
            return Ok(given);
        }
        let to = self.new_savepoint_address()?;
        let (path, revision) = (to.to_string(), self.revision().number);
        let begun = BegunSavepoint { path, revision, began_at: now(), automatic };
        self.save(|record| record.begun_savepoint = Some(begun))?;
        Ok(to)
    }

    fn add_savepoint(&self, saved: &Snapshot, automatic: bool) -> Result<Savepoint> {
        let record = describe(saved, self.revision().number, now(), automatic);
        let listed = self.host.store.add_savepoint(self.id, record)?;
        self.note_error(self.save(|record| record.begun_savepoint = None));
        Ok(listed)
    }

    /// Beside the job's checkpoints or, if those would go with the job, in the server's own folder.
    fn new_savepoint_address(&self) -> Result<Address> {
        let location = stored_address(&self.revision().location)?;
        let folder = match location == self.host.home_location(&self.home) {
            true => Address::Folder(self.host.folder.savepoints()),
            false => location.join("savepoints"),
        };
        let name = random_name::<6>().map_err(|error| Problem::internal(error.to_string()))?;
        Ok(folder.join(&format!("savepoint-{name}")))
    }
}

fn describe(saved: &Snapshot, revision: u32, taken_at: i64, automatic: bool) -> SavepointRecord {
    SavepointRecord {
        path: saved.address(),
        checkpoint: saved.id(),
        revision,
        taken_at: format_time(taken_at),
        bytes: saved.files().iter().map(|file| file.bytes).sum(),
        automatic,
    }
}

impl crate::store::JobRecord {
    /// Whether the job has started from `savepoint`, or may fall back to it, and has no checkpoint
    /// of its own yet.
    fn needs(&self, savepoint: &Savepoint) -> bool {
        let wanted = Start::Snapshot(savepoint.record.path.clone());
        self.launch.as_ref().is_some_and(|launch| {
            let fallback = launch.fallback.as_ref().map(|fallback| &fallback.start);
            [Some(&launch.start), launch.began.as_ref(), fallback].contains(&Some(&wanted))
        })
    }
}
