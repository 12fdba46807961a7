//! The history of a job's checkpoints and restores.

use rillgate_runtime::{CheckpointDetail, CheckpointEntry, CheckpointStatus};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{JobId, Json, Outlasts, Store, execute, record, records, rows};
use crate::now;
use crate::problem::Result;

const KEPT_CHECKPOINTS: u32 = 1000;
const KEPT_RESTORES: u32 = 100;

/// A page of a job's checkpoint history.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = CheckpointHistory)]
pub(crate) struct History {
    counts: CheckpointCounts,
    /// Of the completed checkpoints in the whole history; null if there is none.
    summary: Option<CheckpointSummary>,
    /// Newest first.
    history: Vec<CheckpointEntry>,
    /// The `cursor` of the next page; null on the last.
    next: Option<i64>,
    /// Newest first.
    restores: Vec<Restore>,
}

/// Since the job was deployed.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct CheckpointCounts {
    triggered: u64,
    in_progress: u64,
    pub(crate) completed: u64,
    pub(crate) failed: u64,
    pub(crate) restored: u64,
}

#[derive(Debug, Serialize, ToSchema)]
struct CheckpointSummary {
    duration_ms: Percentiles,
    state_bytes: Percentiles,
    uploaded_bytes: Percentiles,
    in_flight_bytes: Percentiles,
}

/// By nearest rank.
#[derive(Debug, Serialize, ToSchema)]
struct Percentiles {
    min: f64,
    p50: f64,
    p90: f64,
    p99: f64,
    max: f64,
}

/// An attempt that began from a snapshot.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Restore {
    pub(crate) at: String,
    pub(crate) revision: u32,
    /// The id of the checkpoint that the snapshot is or copies.
    pub(crate) checkpoint: u64,
    pub(crate) path: String,
}

impl Percentiles {
    fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<f64> = values.collect();
        sorted.sort_by(f64::total_cmp);
        let min = *sorted.first()?;
        let at = |percent: usize| sorted[(sorted.len() * percent).div_ceil(100) - 1];
        Some(Self { min, p50: at(50), p90: at(90), p99: at(99), max: at(100) })
    }
}

impl Store {
    /// Adds a checkpoint that was just triggered, or notes what became of it.
    pub(crate) fn put_checkpoint(&self, job: JobId, detail: &CheckpointDetail) -> Result<()> {
        self.write(Outlasts::Crash, |db| {
            if detail.entry.status == CheckpointStatus::InProgress {
                let sql = "INSERT INTO checkpoints VALUES (NULL, ?, ?, 'in_progress', 0, 0, 0, 0, 0, '')";
                execute(db, sql, (job, detail.entry.id))?;
                let sql = "DELETE FROM checkpoints WHERE job = ?1 AND sequence <= (SELECT sequence
                           FROM checkpoints WHERE job = ?1 ORDER BY sequence DESC LIMIT 1 OFFSET ?2)";
                execute(db, sql, (job, KEPT_CHECKPOINTS))?;
            }
            update(db, job, detail)
        })
    }

    /// Ends a checkpoint that a crash left in progress. `completed_at` finds it in its location.
    pub(crate) fn end_interrupted_checkpoint(
        &self,
        job: JobId,
        completed_at: impl Fn(u64) -> Option<String>,
    ) -> Result<()> {
        let sql = "SELECT record FROM checkpoints WHERE job = ? AND status = 'in_progress'";
        for mut detail in self.read(|db| records::<CheckpointDetail>(db, sql, [job]))? {
            let CheckpointDetail { entry, explanation, .. } = &mut detail;
            entry.path = completed_at(entry.id);
            if entry.path.is_some() {
                entry.status = CheckpointStatus::Completed;
                *explanation = "The server ended before it could note the figures.".to_owned();
            } else {
                entry.status = CheckpointStatus::Failed;
                entry.failure = Some("the server ended while it was in progress".to_owned());
                *explanation = "The server ended while it was in progress.".to_owned();
            }
            self.write(Outlasts::Crash, |db| update(db, job, &detail))?;
        }
        Ok(())
    }

    pub(crate) fn add_restore(&self, job: JobId, restore: &Restore) -> Result<()> {
        self.write(Outlasts::Crash, |db| {
            execute(db, "INSERT INTO restores (job, record) VALUES (?, ?)", (job, Json(restore)))?;
            execute(db, "UPDATE jobs SET restored = restored + 1 WHERE id = ?", [job])?;
            let sql = "DELETE FROM restores WHERE job = ?1 AND id <=
                       (SELECT id FROM restores WHERE job = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)";
            execute(db, sql, (job, KEPT_RESTORES)).map(drop)
        })
    }

    /// The latest checkpoint with this id.
    pub(crate) fn checkpoint(&self, job: JobId, id: u64) -> Result<Option<CheckpointDetail>> {
        let Ok(id) = i64::try_from(id) else { return Ok(None) };
        let sql = "SELECT record FROM checkpoints WHERE job = ? AND id = ?
                   ORDER BY sequence DESC LIMIT 1";
        let found = self.read(|db| records::<CheckpointDetail>(db, sql, (job, id)))?.pop();
        Ok(found.map(|detail| CheckpointDetail { entry: as_of_now(detail.entry), ..detail }))
    }

    /// The id of the latest completed checkpoint, and when it completed.
    pub(crate) fn last_checkpoint(&self, job: JobId) -> Result<Option<(u64, i64)>> {
        let sql = "SELECT id, changed_at FROM checkpoints WHERE job = ? AND status = 'completed'
                   ORDER BY sequence DESC LIMIT 1";
        Ok(self.read(|db| rows(db, sql, [job], |row| row.try_into()))?.pop())
    }

    pub(crate) fn checkpoint_counts(&self, job: JobId) -> Result<CheckpointCounts> {
        self.read(|db| counts(db, job))
    }

    pub(crate) fn history(&self, job: JobId, cursor: Option<i64>, limit: u32) -> Result<History> {
        self.read(|db| {
            let sql = "SELECT sequence, record FROM checkpoints WHERE job = ? AND sequence <= ?
                       ORDER BY sequence DESC LIMIT ?";
            let values = (job, cursor.unwrap_or(i64::MAX), limit + 1);
            let mut page = rows(db, sql, values, |row| Ok((row.get(0)?, record(row, 1)?)))?;
            let next = page.get(limit as usize).map(|&(sequence, _)| sequence);
            page.truncate(limit as usize);
            let sql = "SELECT record FROM restores WHERE job = ? ORDER BY id DESC";
            Ok(History {
                counts: counts(db, job)?,
                summary: summary(db, job)?,
                history: page.into_iter().map(|(_, entry)| as_of_now(entry)).collect(),
                next,
                restores: records(db, sql, [job])?,
            })
        })
    }
}

/// One that is in progress gets its duration so far.
fn as_of_now(mut entry: CheckpointEntry) -> CheckpointEntry {
    let triggered = entry.triggered_at.parse::<jiff::Timestamp>();
    if let (CheckpointStatus::InProgress, Ok(triggered)) = (entry.status, triggered) {
        entry.duration_ms = (now() - triggered.as_millisecond()).max(0) as f64;
    }
    entry
}

/// Rewrites the latest entry with the checkpoint's id, and counts its end once.
fn update(db: &Connection, job: JobId, detail: &CheckpointDetail) -> rusqlite::Result<()> {
    let entry = &detail.entry;
    let status = match entry.status {
        CheckpointStatus::InProgress => "in_progress",
        CheckpointStatus::Completed => "completed",
        CheckpointStatus::Failed => "failed",
    };
    let sql = "SELECT sequence, status FROM checkpoints WHERE job = ? AND id = ?
               ORDER BY sequence DESC LIMIT 1";
    let found: Vec<(i64, String)> = rows(db, sql, (job, entry.id), |row| row.try_into())?;
    let Some((sequence, before)) = found.first() else { return Ok(()) };
    if before != status {
        let sql = "UPDATE jobs SET completed = completed + (?1 = 'completed'),
                   failed = failed + (?1 = 'failed') WHERE id = ?2";
        execute(db, sql, (status, job))?;
    }
    let sql = "UPDATE checkpoints SET status = ?, changed_at = ?, duration_ms = ?, state_bytes = ?,
               uploaded_bytes = ?, in_flight_bytes = ?, record = ? WHERE sequence = ?";
    let CheckpointEntry { duration_ms, state_bytes, uploaded_bytes, in_flight_bytes, .. } = entry;
    let record = Json(detail);
    let values = (
        status,
        now(),
        duration_ms,
        state_bytes,
        uploaded_bytes,
        in_flight_bytes,
        record,
        sequence,
    );
    execute(db, sql, values).map(drop)
}

/// One checkpoint runs at a time, so only the latest can be in progress.
fn counts(db: &Connection, job: JobId) -> rusqlite::Result<CheckpointCounts> {
    let sql = "SELECT completed, failed, restored,
               (SELECT count(*) FROM (SELECT status FROM checkpoints WHERE job = ?1
                ORDER BY sequence DESC LIMIT 1) WHERE status = 'in_progress')
               FROM jobs WHERE id = ?1";
    let found: Vec<(u64, u64, u64, u64)> = rows(db, sql, [job], |row| row.try_into())?;
    let (completed, failed, restored, in_progress) = found.first().copied().unwrap_or_default();
    let triggered = completed + failed + in_progress;
    Ok(CheckpointCounts { triggered, in_progress, completed, failed, restored })
}

fn summary(db: &Connection, job: JobId) -> rusqlite::Result<Option<CheckpointSummary>> {
    // A checkpoint whose figures a crash has lost has no duration.
    let sql = "SELECT duration_ms, state_bytes, uploaded_bytes, in_flight_bytes FROM checkpoints
               WHERE job = ? AND status = 'completed' AND duration_ms > 0";
    let read = |row: &rusqlite::Row| Ok([row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?]);
    let completed: Vec<[f64; 4]> = rows(db, sql, [job], read)?;
    let column = |index: usize| Percentiles::of(completed.iter().map(|row| row[index]));
    Ok(column(0).and_then(|duration_ms| {
        Some(CheckpointSummary {
            duration_ms,
            state_bytes: column(1)?,
            uploaded_bytes: column(2)?,
            in_flight_bytes: column(3)?,
        })
    }))
}
