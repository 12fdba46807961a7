//! The savepoints that the server has taken of a job.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{JobId, Json, Outlasts, Store, execute, record, rows};
use crate::problem::Result;

/// A savepoint.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Savepoint {
    pub(crate) id: i64,
    #[serde(flatten)]
    pub(crate) record: SavepointRecord,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub(crate) struct SavepointRecord {
    /// Where it is, as `from` takes it.
    pub(crate) path: String,
    /// The id of the checkpoint that it copies.
    pub(crate) checkpoint: u64,
    pub(crate) revision: u32,
    pub(crate) taken_at: String,
    pub(crate) bytes: u64,
    /// Whether an upgrade or a rollback took it. The server deletes all but the newest of those.
    pub(crate) automatic: bool,
}

/// A savepoint that may be on disk, whole or in part, though it is not listed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct BegunSavepoint {
    pub(crate) path: String,
    pub(crate) revision: u32,
    pub(crate) began_at: i64,
    pub(crate) automatic: bool,
}

impl Store {
    pub(crate) fn add_savepoint(&self, job: JobId, record: SavepointRecord) -> Result<Savepoint> {
        self.write(Outlasts::PowerCut, |db| {
            let sql = "INSERT INTO savepoints (job, record) VALUES (?, ?)";
            execute(db, sql, (job, Json(&record)))?;
            Ok(Savepoint { id: db.last_insert_rowid(), record })
        })
    }

    /// Newest first.
    pub(crate) fn savepoints(&self, job: JobId) -> Result<Vec<Savepoint>> {
        let sql = "SELECT id, record FROM savepoints WHERE job = ? ORDER BY id DESC";
        let read = |row: &rusqlite::Row| Ok(Savepoint { id: row.get(0)?, record: record(row, 1)? });
        self.read(|db| rows(db, sql, [job], read))
    }

    pub(crate) fn delete_savepoint(&self, id: i64) -> Result<()> {
        let sql = "DELETE FROM savepoints WHERE id = ?";
        self.write(Outlasts::PowerCut, |db| execute(db, sql, [id]).map(drop))
    }
}
