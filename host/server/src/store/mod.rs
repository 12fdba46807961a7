//! The server's database, in SQLite. Its tables and the records in them are a stored format.

mod checkpoints;
mod jobs;
mod logs;
mod operators;
mod relocate;
mod savepoints;

pub(crate) use checkpoints::{CheckpointCounts, History, Restore};
pub(crate) use jobs::{Fallback, JobRecord, LastFailure, Launch, Pin, Revision, Start, Status};
pub(crate) use logs::{LogFilter, LogLevel, LogLine};
pub(crate) use operators::{Described, InputOutline, Outline, StateOutline, Upload, Version};
use parking_lot::Mutex;
use rillgate_model::Failure;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, Params, Row, ToSql, Transaction};
pub(crate) use savepoints::{BegunSavepoint, Savepoint, SavepointRecord};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::data_folder::DataFolder;
use crate::problem::Result;

/// Step `n` leads from format version `n` to the next.
const MIGRATIONS: [&str; 1] = [include_str!("schema-1.sql")];

/// A job's number in the database. It is never used twice.
pub(crate) type JobId = i64;

pub(crate) struct Store {
    writer: Mutex<Connection>,
    /// Its own connection, so that no read waits for a write to reach the disk.
    reader: Mutex<Connection>,
}

/// What a write must outlast.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outlasts {
    /// Enough for history and logs, and it costs no wait for the disk.
    Crash,
    PowerCut,
}

impl Store {
    pub(crate) fn open(folder: &DataFolder) -> Result<Self, Failure> {
        let path = &folder.database();
        let failed = |error| Failure::permanent(format!("cannot open {}: {error}", path.display()));
        let mut writer = Connection::open(path).map_err(failed)?;
        let version = writer.pragma_query_value(None, "user_version", |row| row.get(0));
        let version: usize = version.map_err(failed)?;
        if version > MIGRATIONS.len() {
            return Err(Failure::permanent(format!(
                "{} has format version {version}, and this Rillgate reads up to version {}; use a \
                 newer Rillgate",
                path.display(),
                MIGRATIONS.len()
            )));
        }
        migrate(&mut writer, version).map_err(failed)?;
        relocate::relocate(&mut writer, folder.root()).map_err(failed)?;
        let reader = Connection::open(path).map_err(failed)?;
        Ok(Self { writer: Mutex::new(writer), reader: Mutex::new(reader) })
    }

    fn write<T>(
        &self,
        outlasts: Outlasts,
        change: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let mut writer = self.writer.lock();
        let sync = if outlasts == Outlasts::PowerCut { "FULL" } else { "NORMAL" };
        writer.pragma_update(None, "synchronous", sync)?;
        let transaction = writer.transaction()?;
        let result = change(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }

    /// All queries of `read` see one moment.
    fn read<T>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        Ok(read(&*self.reader.lock().transaction()?)?)
    }
}

fn migrate(connection: &mut Connection, version: usize) -> rusqlite::Result<()> {
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")?;
    let transaction = connection.transaction()?;
    MIGRATIONS[version..].iter().try_for_each(|step| transaction.execute_batch(step))?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len())?;
    transaction.commit()
}

fn execute(database: &Connection, sql: &str, values: impl Params) -> rusqlite::Result<usize> {
    database.prepare_cached(sql)?.execute(values)
}

fn rows<T>(
    database: &Connection,
    sql: &str,
    values: impl Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    database.prepare_cached(sql)?.query_map(values, read)?.collect()
}

/// The result of a query for one column of JSON.
fn records<T: DeserializeOwned>(
    database: &Connection,
    sql: &str,
    values: impl Params,
) -> rusqlite::Result<Vec<T>> {
    rows(database, sql, values, |row| record(row, 0))
}

fn record<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    row.get(column).map(|Json(value)| value)
}

/// A value in a column of JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text?.into_sql(to)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}
