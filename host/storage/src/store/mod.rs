//! The few operations that a back end must offer. All the rules are built on top of them, once.

mod bucket;
mod folder;
mod memory;
mod s3;

use std::fmt::Debug;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

pub use bucket::{Bucket, Object};
pub(crate) use folder::{FolderStore, create_folder};
pub(crate) use memory::MemoryStore;
pub use s3::S3Settings;
pub(crate) use s3::S3Store;

/// A file or a folder in a listing.
#[derive(Debug)]
pub(crate) struct Listed {
    pub(crate) name: String,
    /// A file's size. A folder has none.
    pub(crate) bytes: Option<u64>,
}

/// Files by relative path. A write that fails may have happened all the same.
pub(crate) trait Store: Debug + Send + Sync {
    /// Starts to read a file, or fails with `NotFound`.
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>>;

    /// Writes a file durably, reading `source` to its end. A failure may leave a part of the file.
    fn put(&self, path: &str, source: &mut dyn Read) -> io::Result<()>;

    /// Makes `path` a second name of a local file, durably. Returns `false` where that cannot be.
    fn link(&self, _path: &str, _local: &Path) -> io::Result<bool> {
        Ok(false)
    }

    /// Writes a file durably and atomically, or fails with `AlreadyExists`.
    fn create(&self, path: &str, bytes: &[u8]) -> io::Result<()>;

    /// What is directly in `folder`, which is empty if it does not exist. `""` is the root.
    fn list(&self, folder: &str) -> io::Result<Vec<Listed>>;

    /// Deletes those of the files that exist.
    fn delete(&self, paths: &[String]) -> io::Result<()>;

    /// Removes a folder if it is empty, where folders exist apart from their files.
    fn prune(&self, _folder: &str) -> io::Result<()> {
        Ok(())
    }
}

/// Copies in pieces large enough that system calls cost little.
pub(crate) fn copy(source: impl Read, target: &mut impl Write) -> io::Result<()> {
    io::copy(&mut BufReader::with_capacity(256 << 10, source), target).map(drop)
}
