//! A savepoint of a job that is not running.

use rillgate_storage::{Address, Location, Snapshot, Start};

use super::{RunError, start};
use crate::Program;
use crate::attempt::write_savepoint;

/// Commits the output of the job's latest checkpoint, and copies that checkpoint to `to`.
/// Returns none if the job has no checkpoint.
pub fn save_latest(program: &Program, to: &Address) -> Result<Option<Snapshot>, RunError> {
    if Location::peek(&program.checkpoints)?.is_none() {
        return Ok(None);
    }
    let location = Location::acquire(&program.checkpoints)?;
    let attempt = location.begin_attempt(Start::Latest)?;
    let Some(latest) = attempt.restored() else { return Ok(None) };
    if let Some(failure) = start::commit_owed(program, latest).into_iter().next() {
        return Err(failure.into());
    }
    Ok(Some(write_savepoint(&attempt, latest, to)?))
}
