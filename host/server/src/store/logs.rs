//! Jobs' logs.

use rillgate_model::time::format_time;
use rillgate_runtime::Level;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{JobId, Outlasts, Store, execute, rows};
use crate::now;
use crate::problem::Result;

/// The two are bounded apart, so that no talkative operator pushes a failure out.
const KEPT_HOST_LINES: u32 = 1000;
const KEPT_OPERATOR_LINES: u32 = 5000;

/// How much a line matters. Its number is stored.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LogLevel {
    Debug = 0,
    Info = 1,
    Warn = 2,
    Error = 3,
}

/// A line of a job's log.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct LogLine {
    /// Grows with each line.
    id: i64,
    at: String,
    level: LogLevel,
    /// The operator that wrote it; null for the host.
    node: Option<String>,
    message: String,
}

pub(crate) struct LogFilter {
    pub(crate) after: Option<i64>,
    pub(crate) before: Option<i64>,
    pub(crate) least: LogLevel,
    pub(crate) node: Option<String>,
    pub(crate) limit: u32,
}

impl From<Level> for LogLevel {
    fn from(level: Level) -> Self {
        match level {
            Level::Debug => Self::Debug,
            Level::Info => Self::Info,
            Level::Warn => Self::Warn,
            Level::Error => Self::Error,
        }
    }
}

impl Store {
    pub(crate) fn log(
        &self,
        job: JobId,
        level: LogLevel,
        node: Option<&str>,
        message: &str,
    ) -> Result<()> {
        let sql = "INSERT INTO logs (job, at, level, node, message) VALUES (?, ?, ?, ?, ?)";
        let values = (job, now(), level as u8, node, message);
        self.write(Outlasts::Crash, |db| execute(db, sql, values).map(drop))
    }

    /// Deletes the lines past the bounds.
    pub(crate) fn trim_log(&self, job: JobId) -> Result<()> {
        let sql = "DELETE FROM logs WHERE job = ?1 AND (node IS NULL) = ?2 AND id <= (SELECT id
                   FROM logs WHERE job = ?1 AND (node IS NULL) = ?2 ORDER BY id DESC LIMIT 1 OFFSET ?3)";
        self.write(Outlasts::Crash, |db| {
            execute(db, sql, (job, true, KEPT_HOST_LINES))?;
            execute(db, sql, (job, false, KEPT_OPERATOR_LINES)).map(drop)
        })
    }

    /// Oldest first: the first lines after `filter.after`, or else the last lines.
    pub(crate) fn log_lines(&self, job: JobId, filter: &LogFilter) -> Result<Vec<LogLine>> {
        let LogFilter { after, before, least, node, limit } = filter;
        let sql = format!(
            "SELECT id, at, level, node, message FROM logs WHERE job = ?1 AND id > ?2 AND id < ?3
             AND level >= ?4 AND (?5 IS NULL OR node = ?5) ORDER BY id {} LIMIT ?6",
            if after.is_some() { "ASC" } else { "DESC" }
        );
        let read = |row: &rusqlite::Row| {
            Ok(LogLine {
                id: row.get(0)?,
                at: format_time(row.get(1)?),
                level: match row.get::<_, u8>(2)? {
                    0 => LogLevel::Debug,
                    1 => LogLevel::Info,
                    2 => LogLevel::Warn,
                    _ => LogLevel::Error,
                },
                node: row.get(3)?,
                message: row.get(4)?,
            })
        };
        let values =
            (job, after.unwrap_or(0), before.unwrap_or(i64::MAX), *least as u8, node, limit);
        let mut lines = self.read(|db| rows(db, &sql, values, read))?;
        lines.sort_by_key(|line| line.id);
        Ok(lines)
    }
}
