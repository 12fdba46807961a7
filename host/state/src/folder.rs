//! Working folders, which hold nothing that must last.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rillgate_model::Failure;

/// A folder that is removed with all its content when this is dropped.
pub(crate) struct Folder(PathBuf);

impl Folder {
    /// Creates the folder, in place of any that a killed process left.
    pub(crate) fn create(path: PathBuf) -> Result<Self, Failure> {
        let cleared = match fs::remove_dir_all(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other,
        };
        cleared.and_then(|()| fs::create_dir_all(&path)).map_err(|error| {
            Failure::io(format_args!("cannot create the state folder {}", path.display()), &error)
        })?;
        Ok(Self(path))
    }

    /// Takes charge of a folder that someone else creates.
    pub(crate) fn claim(path: PathBuf) -> Self {
        Self(path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // There is nobody to tell, and the next user of this path clears it first.
        let _ = fs::remove_dir_all(&self.0);
    }
}
