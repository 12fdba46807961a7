//! Jobs and their revisions.

use std::collections::BTreeMap;

use rillgate_runtime::Figures;
use rillgate_storage::Snapshot;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{BegunSavepoint, JobId, Json, Outlasts, Store, execute, record, records, rows};
use crate::problem::Result;

const KEPT_REVISIONS: u32 = 100;

/// Where a job is in its life.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = JobStatus)]
pub(crate) enum Status {
    Starting,
    Running,
    Restarting,
    Stopping,
    Stopped,
    Finished,
    Failed,
}

/// All that the server must know of a job to go on with it after a crash.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct JobRecord {
    /// The name of its folder among the server's data.
    pub(crate) home: String,
    pub(crate) created_at: i64,
    pub(crate) revision: u32,
    /// `Running` for any job that is not at rest, and so is resumed.
    pub(crate) status: Status,
    pub(crate) status_since: i64,
    pub(crate) launch: Option<Launch>,
    pub(crate) begun_savepoint: Option<BegunSavepoint>,
    pub(crate) restarts: u32,
    pub(crate) last_failure: Option<LastFailure>,
    /// As they last were, for showing a job that does not run.
    pub(crate) figures: Figures,
}

/// What a start was told. It holds until the job has a checkpoint of its own.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub(crate) start: Start,
    pub(crate) drop_state: Vec<String>,
    /// Once the location has recorded the start: what it then resumed from. If it resumes from
    /// anything else, the job has a checkpoint of its own, though a crash may have hidden the news.
    pub(crate) began: Option<Start>,
    /// Where the job returns to if it fails. A revision with one is on trial.
    pub(crate) fallback: Option<Fallback>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Start {
    #[default]
    Latest,
    Fresh,
    Snapshot(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fallback {
    pub(crate) revision: u32,
    pub(crate) start: Start,
    pub(crate) status: Status,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub(crate) struct LastFailure {
    pub(crate) at: String,
    pub(crate) message: String,
}

/// One definition of a job, with the very components that it runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Revision {
    pub(crate) number: u32,
    pub(crate) created_at: i64,
    pub(crate) definition: String,
    /// By node. Stock operators are part of the binary, and have no pin.
    pub(crate) components: BTreeMap<String, Pin>,
    /// The address of its checkpoints.
    pub(crate) location: String,
    /// The revision that it replaced, and the savepoint taken as that ended.
    pub(crate) previous: Option<u32>,
    pub(crate) previous_savepoint: Option<String>,
    /// Why it was rolled back.
    pub(crate) failure: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Pin {
    /// `name@version`, or the path that it was read from.
    pub(crate) label: String,
    /// The uploaded operator that it is a version of.
    pub(crate) operator: Option<String>,
    pub(crate) sha256: String,
}

impl Start {
    /// From this very snapshot, or from nothing.
    pub(crate) fn at(snapshot: Option<&Snapshot>) -> Self {
        snapshot.map_or(Self::Fresh, |snapshot| Self::Snapshot(snapshot.address()))
    }
}

impl Status {
    pub(crate) fn is_at_rest(self) -> bool {
        matches!(self, Self::Stopped | Self::Finished | Self::Failed)
    }

    pub(crate) fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Store {
    pub(crate) fn jobs(&self) -> Result<Vec<(JobId, String, JobRecord)>> {
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1)?, record(row, 2)?));
        self.read(|db| rows(db, "SELECT id, name, record FROM jobs", [], read))
    }

    pub(crate) fn add_job(&self, name: &str, job: &JobRecord, first: &Revision) -> Result<JobId> {
        self.write(Outlasts::PowerCut, |db| {
            execute(db, "INSERT INTO jobs (name, record) VALUES (?, ?)", (name, Json(job)))?;
            let id = db.last_insert_rowid();
            put_revision(db, id, first).map(|()| id)
        })
    }

    /// Stores a job's record and, in the same step, a new or changed revision.
    pub(crate) fn update_job(
        &self,
        id: JobId,
        job: &JobRecord,
        revision: Option<&Revision>,
    ) -> Result<()> {
        self.write(Outlasts::PowerCut, |db| {
            put_job(db, id, job)?;
            revision.map_or(Ok(()), |revision| put_revision(db, id, revision))
        })
    }

    /// Stores a record in which only the figures are new.
    pub(crate) fn update_figures(&self, id: JobId, job: &JobRecord) -> Result<()> {
        self.write(Outlasts::Crash, |db| put_job(db, id, job))
    }

    pub(crate) fn delete_job(&self, id: JobId) -> Result<()> {
        let sql = "DELETE FROM jobs WHERE id = ?";
        self.write(Outlasts::PowerCut, |db| execute(db, sql, [id]).map(drop))
    }

    /// Newest first.
    pub(crate) fn revisions(&self, job: JobId) -> Result<Vec<Revision>> {
        let sql = "SELECT record FROM revisions WHERE job = ? ORDER BY number DESC";
        self.read(|db| records(db, sql, [job]))
    }

    pub(crate) fn revision(&self, job: JobId, number: u32) -> Result<Option<Revision>> {
        let sql = "SELECT record FROM revisions WHERE job = ? AND number = ?";
        Ok(self.read(|db| records(db, sql, (job, number)))?.pop())
    }
}

fn put_job(db: &Connection, id: JobId, job: &JobRecord) -> rusqlite::Result<()> {
    execute(db, "UPDATE jobs SET record = ? WHERE id = ?", (Json(job), id)).map(drop)
}

/// Old revisions go, but never this one, nor the two that a rollback leads back to.
fn put_revision(db: &Connection, job: JobId, revision: &Revision) -> rusqlite::Result<()> {
    let sql = "INSERT OR REPLACE INTO revisions (job, number, record) VALUES (?, ?, ?)";
    execute(db, sql, (job, revision.number, Json(revision)))?;
    let sql = "DELETE FROM revisions WHERE job = ?1 AND number <= ?2 - ?4 AND number IS NOT ?3
               AND number IS NOT
                   (SELECT record ->> 'previous' FROM revisions WHERE job = ?1 AND number = ?3)";
    execute(db, sql, (job, revision.number, revision.previous, KEPT_REVISIONS)).map(drop)
}
