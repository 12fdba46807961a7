//! A folder's owner holds a file lock, which the system releases however the process ends.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;
use std::{process, thread};

use crate::error::{Cause, Result, StorageError};
use crate::layout::LOCK;
use crate::store::create_folder;

/// A killed process keeps its lock until the system has torn it down, so a refusal takes a moment.
const TRIES: u32 = 100;
const PAUSE: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub(crate) struct FolderLock(File);

impl FolderLock {
    /// Locks `folder`, and makes it first if need be.
    pub(crate) fn acquire(folder: &Path) -> Result<FolderLock> {
        let path = folder.join(LOCK);
        let failed = |error: io::Error| StorageError::io("lock", path.display(), error);
        std::path::absolute(folder)
            .and_then(|folder| create_folder(&folder))
            .map_err(|error| StorageError::io("create", folder.display(), error))?;
        let mut file = File::options().append(true).create(true).open(&path).map_err(failed)?;
        for _ in 0..TRIES {
            match file.try_lock() {
                Ok(()) => {
                    // The process id only makes the refusal more helpful.
                    let _ = file.set_len(0).and_then(|()| writeln!(file, "{}", process::id()));
                    return Ok(FolderLock(file));
                }
                Err(TryLockError::WouldBlock) => thread::sleep(PAUSE),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
        let id = fs::read_to_string(&path).ok().and_then(|text| text.trim().parse::<u32>().ok());
        let owner = id.map_or("another process".into(), |id| format!("process {id}"));
        Err(Cause::Owned { location: folder.display().to_string(), owner }.into())
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being spawned shares the descriptor.
        let _ = self.0.unlock();
    }
}
