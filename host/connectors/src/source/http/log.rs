//! The durable log of one source: a SQLite database, whose tables are a stored format.

use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use rillgate_model::{Failure, Records};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Row, TransactionBehavior};

use super::settings::Settings;
use super::{Offset, Receipt, Refusal};

const VERSION: u32 = 1;

/// With `synchronous = FULL`, a commit returns only once it would outlast a power cut.
const PRAGMAS: &str =
    "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 67108864";

/// A request whose records are sound.
pub(super) struct Entry {
    /// Their buffer holds them as JSON lines.
    pub(super) records: Records,
    pub(super) key: Option<Key>,
}

pub(super) struct Key {
    pub(super) text: String,
    pub(super) digest: [u8; 16],
}

/// Whose a log is, and how far it reaches.
pub(super) struct Head {
    pub(super) job: String,
    pub(super) source: String,
    pub(super) opened_at: i64,
    /// The first byte that is still kept.
    pub(super) first_byte: u64,
    /// Where the latest checkpoint stands.
    pub(super) covered: Offset,
    pub(super) end: Offset,
}

/// One connection to a log.
pub(super) struct Log {
    path: PathBuf,
    database: Connection,
}

impl Log {
    /// Makes a log of an empty file.
    pub(super) fn create(path: &Path) -> Result<Self, Failure> {
        let mut log = Self::connect(path)?;
        log.read(|database| database.execute_batch("PRAGMA journal_mode = WAL"))?;
        log.write(|database| {
            database.execute_batch(include_str!("schema-1.sql"))?;
            database.pragma_update(None, "user_version", VERSION)
        })?;
        Ok(log)
    }

    /// None if a crash has left the file before it became a log.
    pub(super) fn open(path: &Path) -> Result<Option<Self>, Failure> {
        let log = Self::connect(path)?;
        match log.read(|db| db.pragma_query_value(None, "user_version", |row| row.get(0)))? {
            0 => Ok(None),
            VERSION => Ok(Some(log)),
            newer => Err(Failure::permanent(format!(
                "{} has format version {newer}, and this Rillgate reads up to version {VERSION}; \
                 use a newer Rillgate",
                path.display()
            ))),
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn id(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(super) fn head(&self) -> Result<Head, Failure> {
        let sql =
            "SELECT job, source, opened_at, head.records, head.bytes, marks.records, marks.bytes,
                       (SELECT end_byte - length(lines) FROM requests ORDER BY end_byte LIMIT 1)
                   FROM head, marks ORDER BY number DESC LIMIT 1";
        let head = |row: &Row| {
            let (end, covered) = (offset(row, 3)?, offset(row, 5)?);
            let first_byte = row.get::<_, Option<u64>>(7)?.unwrap_or(end.bytes);
            let (job, source, opened_at) = (row.get(0)?, row.get(1)?, row.get(2)?);
            Ok(Head { job, source, opened_at, first_byte, covered, end })
        };
        self.read(|database| database.query_row(sql, [], head))
    }

    /// Notes that `source` of `job` goes on from `at`, and so abandons any later checkpoint.
    ///
    /// This also syncs what a killed process wrote last, before a retry is told that it is safe.
    pub(super) fn resume(&mut self, job: &str, source: &str, at: Offset) -> Result<(), Failure> {
        self.write(|database| {
            let sql = "UPDATE head SET job = ?, source = ?, opened_at = max(opened_at + 1, ?)";
            database.execute(sql, (job, source, now()))?;
            database.execute("DELETE FROM marks WHERE bytes >= ?", [at.bytes])?;
            add_mark(database, at)
        })
    }

    /// Adds entries in one commit, for as long as the log ends before the byte `full_at`. Returns
    /// what became of each, and the new end.
    pub(super) fn append(
        &mut self,
        entries: &[Entry],
        full_at: u64,
    ) -> Result<(Vec<Result<Receipt, Refusal>>, Offset), Failure> {
        self.write(|database| {
            let mut head = database.prepare_cached("SELECT records, bytes FROM head")?;
            let before = head.query_row([], |row| offset(row, 0))?;
            let mut end = before;
            let outcomes = entries.iter().map(|entry| add(database, entry, &mut end, full_at));
            let outcomes = outcomes.collect::<rusqlite::Result<_>>()?;
            if end != before {
                let sql = "UPDATE head SET records = ?, bytes = ?";
                database.prepare_cached(sql)?.execute((end.records, end.bytes))?;
            }
            Ok((outcomes, end))
        })
    }

    /// Notes a checkpoint, and deletes what neither the latest `marks` nor the settings keep.
    pub(super) fn mark(
        &mut self,
        at: Offset,
        marks: usize,
        settings: &Settings,
    ) -> Result<(), Failure> {
        self.write(|database| {
            add_mark(database, at)?;
            let sql = "DELETE FROM marks WHERE number <= (SELECT max(number) FROM marks) - ?";
            database.execute(sql, [marks])?;
            let sql =
                "DELETE FROM requests WHERE end_byte <= min(?, (SELECT min(bytes) FROM marks))";
            database.execute(sql, [at.bytes.saturating_sub(settings.keep_records)])?;
            let expired = now() - millis(settings.keep_keys);
            database.execute("DELETE FROM keys WHERE taken_at < ?", [expired]).map(drop)
        })
    }

    /// The lines from the byte `from` on, in whole requests until there are `enough` bytes.
    pub(super) fn lines(&self, from: u64, enough: usize) -> Result<Vec<u8>, Failure> {
        let sql = "SELECT end_byte, lines FROM requests WHERE end_byte > ? ORDER BY end_byte";
        let lines = self.read(|database| {
            let mut query = database.prepare_cached(sql)?;
            let (mut rows, mut lines) = (query.query([from])?, Vec::new());
            while lines.len() < enough
                && let Some(row) = rows.next()?
            {
                let wanted = row.get::<_, u64>(0)? - from - lines.len() as u64;
                let stored = row.get_ref(1)?.as_blob()?;
                let Some(skipped) = stored.len().checked_sub(wanted as usize) else { break };
                lines.extend_from_slice(&stored[skipped..]);
            }
            Ok(lines)
        })?;
        if lines.last() != Some(&b'\n') {
            let path = self.path.display();
            return Err(Failure::permanent(format!("{path} is damaged: it lacks byte {from}")));
        }
        Ok(lines)
    }

    fn connect(path: &Path) -> Result<Self, Failure> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let database = Connection::open_with_flags(path, flags).map_err(|e| failure(path, &e))?;
        let log = Self { path: path.to_owned(), database };
        log.read(|database| database.execute_batch(PRAGMAS))?;
        Ok(log)
    }

    fn read<T>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Failure> {
        read(&self.database).map_err(|error| failure(&self.path, &error))
    }

    fn write<T>(
        &mut self,
        change: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Failure> {
        let transaction = self.database.transaction_with_behavior(TransactionBehavior::Immediate);
        let written = transaction.and_then(|transaction| {
            let result = change(&transaction)?;
            transaction.commit().map(|()| result)
        });
        written.map_err(|error| failure(&self.path, &error))
    }
}

fn add(
    database: &Connection,
    Entry { records, key }: &Entry,
    end: &mut Offset,
    full_at: u64,
) -> rusqlite::Result<Result<Receipt, Refusal>> {
    let receipt = |is_duplicate| Ok(Receipt { records: records.len(), is_duplicate });
    if let Some(Key { text, digest }) = key {
        let mut query = database.prepare_cached("SELECT digest = ? FROM keys WHERE key = ?")?;
        if let Some(is_same) = query.query_row((&digest[..], text), |row| row.get(0)).optional()? {
            return Ok(if is_same { receipt(true) } else { Err(Refusal::KeyReused) });
        }
    }
    if end.bytes >= full_at {
        return Ok(Err(Refusal::Backlog));
    }
    if let Some(Key { text, digest }) = key {
        let sql = "INSERT INTO keys (key, digest, taken_at) VALUES (?, ?, ?)";
        database.prepare_cached(sql)?.execute((text, &digest[..], now()))?;
    }
    if !records.is_empty() {
        end.records += records.len() as u64;
        end.bytes += records.buffer().len() as u64;
        let sql = "INSERT INTO requests (end_byte, lines) VALUES (?, ?)";
        database.prepare_cached(sql)?.execute((end.bytes, records.buffer()))?;
    }
    Ok(receipt(false))
}

fn add_mark(database: &Connection, at: Offset) -> rusqlite::Result<()> {
    let sql = "INSERT INTO marks (records, bytes) VALUES (?, ?)";
    database.execute(sql, (at.records, at.bytes)).map(drop)
}

fn offset(row: &Row, column: usize) -> rusqlite::Result<Offset> {
    Ok(Offset { records: row.get(column)?, bytes: row.get(column + 1)? })
}

fn failure(path: &Path, error: &rusqlite::Error) -> Failure {
    let message = format!("cannot use the log of requests {}: {error}", path.display());
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::SystemIoFailure) => Failure::transient(message),
        _ => Failure::permanent(message),
    }
}

fn now() -> i64 {
    UNIX_EPOCH.elapsed().map_or(0, millis)
}

fn millis(duration: Duration) -> i64 {
    duration.as_millis() as i64
}
