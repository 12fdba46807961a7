//! The server's own folder. No name that a user chose is part of any path in it.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rillgate_model::Failure;

/// Owned by this process until it is dropped.
pub(crate) struct DataFolder {
    root: PathBuf,
    _lock: File,
}

impl DataFolder {
    pub(crate) fn open(path: &Path) -> Result<Self, Failure> {
        let failed = |error| Failure::io(format!("cannot use {} for data", path.display()), &error);
        DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(failed)?;
        let root = path.canonicalize().map_err(failed)?;
        let lock = File::create(root.join("lock")).map_err(failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Failure::permanent(format!(
                "another server is using {}; stop it, or give this one its own --data",
                root.display()
            )),
            TryLockError::Error(error) => failed(error),
        })?;
        let folder = Self { root, _lock: lock };
        fs::create_dir_all(folder.components()).map_err(failed)?;
        Ok(folder)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.root.join("server.db")
    }

    /// Components, each named for its digest.
    pub(crate) fn components(&self) -> PathBuf {
        self.root.join("components")
    }

    /// Machine code, which may be deleted at any time.
    pub(crate) fn compiled(&self) -> PathBuf {
        self.root.join("compiled")
    }

    /// One folder per job, named by [`random_name`]. It goes when its job is deleted.
    pub(crate) fn homes(&self) -> PathBuf {
        self.root.join("jobs")
    }

    /// The savepoints of jobs whose checkpoints are in their home. They outlast the job.
    pub(crate) fn savepoints(&self) -> PathBuf {
        self.root.join("savepoints")
    }

    pub(crate) fn token_file(&self) -> PathBuf {
        self.root.join("token")
    }

    /// The stored token, which the first call makes.
    pub(crate) fn token(&self) -> Result<String, Failure> {
        let path = self.token_file();
        let stored = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                random_name::<32>().and_then(|new| write_whole(&path, new.as_bytes()).map(|()| new))
            }
            stored => stored.map(|text| text.trim().to_owned()),
        };
        stored.map_err(|error| Failure::io(format!("cannot use {}", path.display()), &error))
    }
}

/// So many random bytes, in hexadecimal.
pub(crate) fn random_name<const BYTES: usize>() -> io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}

/// Writes a file that only this user can read. It is durable, and appears whole or not at all.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    File::open(folder)?.sync_all()
}
