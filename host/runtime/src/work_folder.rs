//! Scratch space for an attempt's databases and spools. Nothing in it outlasts the attempt.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rillgate_model::Failure;
use tempfile::TempDir;

const PREFIX: &str = "rillgate-work-";
const LOCK: &str = "in-use";

/// A folder that is removed when dropped or, after a crash, by the next one made beside it.
pub(crate) struct WorkFolder {
    folder: TempDir,
    _lock: File,
}

impl WorkFolder {
    pub(crate) fn create(parent: &Path) -> Result<Self, Failure> {
        Self::try_create(parent).map_err(|error| {
            Failure::io(format!("cannot make a working folder in {}", parent.display()), &error)
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The place for the database of one subtask.
    pub(crate) fn for_subtask(&self, node: usize, subtask: usize) -> PathBuf {
        self.folder.path().join(format!("{node}-{subtask}"))
    }

    fn try_create(parent: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent)?;
        for entry in fs::read_dir(parent)?.flatten() {
            let abandoned =
                || File::open(entry.path().join(LOCK)).is_ok_and(|f| f.try_lock().is_ok());
            if entry.file_name().to_string_lossy().starts_with(PREFIX) && abandoned() {
                // It may be another user's, and then it stays.
                fs::remove_dir_all(entry.path()).ok();
            }
        }
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        // The file gets its name only once it is locked, so that nobody finds it free.
        let lock = tempfile::NamedTempFile::new_in(folder.path())?;
        lock.as_file().lock()?;
        let lock = lock.persist(folder.path().join(LOCK))?;
        Ok(Self { folder, _lock: lock })
    }
}
