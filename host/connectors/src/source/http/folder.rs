//! The folder that holds logs. Each is named by its random id, and so outlasts a renaming.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rillgate_model::Failure;

use super::Position;
use super::log::{Head, Log};

const EXTENSION: &str = "db";
const ID_LENGTH: usize = 16;

/// A log with accepted records that no checkpoint covers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnreadLog {
    /// Its file.
    pub path: PathBuf,
    /// The job that last opened it.
    pub job: String,
    /// That job's source.
    pub source: String,
    /// The number of such records.
    pub records: u64,
}

/// The logs in `folder` whose loss would lose records that a client was told are safe.
pub fn unread_logs(folder: &Path) -> Result<Vec<UnreadLog>, Failure> {
    let unread = logs(folder)?.into_iter().map(|(log, Head { job, source, covered, end, .. })| {
        let records = end.records.saturating_sub(covered.records);
        UnreadLog { path: log.path().to_owned(), job, source, records }
    });
    Ok(unread.filter(|log| log.records > 0).collect())
}

/// The log of a stored position, if it still holds all that follows.
pub(super) fn log_at(folder: &Path, position: &Position, source: &str) -> Result<Log, Failure> {
    let refusal = |why: String| {
        Failure::permanent(format!(
            "{why}. To go on with the rest of the snapshot and only the requests that no \
             checkpoint has covered, add --drop-state {source}"
        ))
    };
    let (id, at) = (&position.log, position.offset);
    let is_wanted = |file: &PathBuf| file.file_stem().is_some_and(|stem| stem == id.as_str());
    let file = files(folder)?.into_iter().find(is_wanted);
    let Some(log) = file.map(|file| Log::open(&file)).transpose()?.flatten() else {
        return Err(refusal(format!(
            "the requests that it accepted after the snapshot are in {id}.{EXTENSION}, which is \
             not in {}; set `dir` to the folder that holds it",
            folder.display()
        )));
    };
    let (head, path) = (log.head()?, log.path().display());
    if at.bytes < head.first_byte {
        return Err(refusal(format!(
            "{path} no longer holds the records that followed the snapshot, as they are further \
             back than `keep_records`; start from a newer snapshot"
        )));
    }
    if at.bytes > head.end.bytes {
        return Err(refusal(format!(
            "{path} ends at record {}, and the snapshot has read {}; put back the newer copy of \
             that file",
            head.end.records, at.records
        )));
    }
    Ok(log)
}

/// The log that `source` of `job` opened last, or else a new one.
pub(super) fn log_of(folder: &Path, job: &str, source: &str) -> Result<Log, Failure> {
    let own =
        logs(folder)?.into_iter().filter(|(_, head)| head.job == job && head.source == source);
    match own.max_by_key(|(_, head)| head.opened_at) {
        Some((log, _)) => Ok(log),
        None => Log::create(&new_file(folder).map_err(|error| unusable(folder, &error))?),
    }
}

/// Keeps every other job and process from a log, until the file is closed.
pub(super) fn lock(log: &Log) -> Result<File, Failure> {
    // SQLite would lose its own locks if the database's file were closed here.
    let path = log.path().with_extension("lock");
    let file = File::create(&path).map_err(|error| unusable(&path, &error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        // With checkpoints on S3, the process that was taken over holds it until it finds out.
        Err(TryLockError::WouldBlock) => Err(Failure::outage(format!(
            "another job or process is using the log of requests {}",
            log.path().display()
        ))),
        Err(TryLockError::Error(error)) => Err(unusable(&path, &error)),
    }
}

fn logs(folder: &Path) -> Result<Vec<(Log, Head)>, Failure> {
    let logs = files(folder)?.into_iter().filter_map(|file| Log::open(&file).transpose());
    logs.map(|log| log.and_then(|log| log.head().map(|head| (log, head)))).collect()
}

fn files(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let listed = fs::read_dir(folder).and_then(|entries| {
        entries.map(|entry| entry.map(|entry| entry.path())).collect::<io::Result<Vec<_>>>()
    });
    let is_log = |file: &PathBuf| {
        file.extension().is_some_and(|extension| extension == EXTENSION)
            && file.file_stem().is_some_and(|id| id.len() == ID_LENGTH)
    };
    match listed {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(unusable(folder, &error)),
        Ok(files) => Ok(files.into_iter().filter(is_log).collect()),
    }
}

/// An empty file that only this user can read, and whose whole path outlasts a power cut.
fn new_file(folder: &Path) -> io::Result<PathBuf> {
    let missing = folder.ancestors().take_while(|folder| !folder.exists()).count();
    fs::create_dir_all(folder)?;
    let suffix = format!(".{EXTENSION}");
    let mut names = tempfile::Builder::new();
    let file = names.prefix("").rand_bytes(ID_LENGTH).suffix(&suffix).tempfile_in(folder)?;
    let (_, path) = file.keep()?;
    folder.ancestors().take(missing + 1).try_for_each(|folder| File::open(folder)?.sync_all())?;
    Ok(path)
}

fn unusable(path: &Path, error: &io::Error) -> Failure {
    Failure::io(format!("cannot use {} for the log of requests", path.display()), error)
}
