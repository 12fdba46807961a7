//! A snapshot's data files, which are measured as they stream in and checked as they stream out.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::error::{Result, StorageError};

/// A data file of a snapshot. It is the same in a checkpoint and in a savepoint made from it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StoredFile {
    /// The path, relative to the checkpoint location or to the savepoint.
    pub path: String,
    /// The size.
    pub bytes: u64,
    /// The 64-bit XXH3 hash, as 16 hexadecimal digits.
    pub checksum: String,
}

impl StoredFile {
    /// Whether these are the file's contents.
    pub fn holds(&self, contents: &[u8]) -> bool {
        self.bytes == contents.len() as u64 && self.checksum == checksum_text(xxh3_64(contents))
    }

    /// Fails, naming `shown`, unless `bytes` is this file's size.
    pub(crate) fn check_size(&self, shown: &str, bytes: u64) -> Result<()> {
        let why = match self.bytes {
            expected if bytes < expected => {
                format!("it is truncated to {bytes} of {expected} bytes")
            }
            expected if bytes > expected => format!("it is longer than its {expected} bytes"),
            _ => return Ok(()),
        };
        Err(StorageError::corrupt(shown, why))
    }
}

pub(crate) fn checksum_text(hash: u64) -> String {
    format!("{hash:016x}")
}

/// Counts and hashes what is read through it.
///
/// Its errors carry a [`StorageError`] that names the source, so that a failed copy does not blame
/// its target.
pub(crate) struct Measured<R> {
    source: R,
    shown: String,
    bytes: u64,
    hash: Xxh3Default,
    expected: Option<StoredFile>,
}

impl Measured<File> {
    pub(crate) fn open(local: &Path) -> Result<Self> {
        let shown = local.display().to_string();
        let file = File::open(local).map_err(|error| StorageError::io("read", &shown, error))?;
        Ok(Measured::new(file, shown))
    }
}

impl<R> Measured<R> {
    pub(crate) fn new(source: R, shown: String) -> Self {
        Measured { source, shown, bytes: 0, hash: Xxh3Default::new(), expected: None }
    }

    /// Makes the reader fail at its end unless it has read exactly `file`.
    pub(crate) fn expecting(self, file: &StoredFile) -> Self {
        Measured { expected: Some(file.clone()), ..self }
    }

    pub(crate) fn stored_at(self, path: String) -> StoredFile {
        StoredFile { path, bytes: self.bytes, checksum: checksum_text(self.hash.digest()) }
    }

    fn check(&self, at_end: bool) -> Result<()> {
        let Some(expected) = &self.expected else { return Ok(()) };
        if at_end || self.bytes > expected.bytes {
            expected.check_size(&self.shown, self.bytes)?;
            if checksum_text(self.hash.digest()) != expected.checksum {
                return Err(StorageError::corrupt(&self.shown, "its checksum does not match"));
            }
        }
        Ok(())
    }
}

impl<R: Read> Read for Measured<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted => error,
            _ => io::Error::other(StorageError::io("read", &self.shown, error)),
        })?;
        self.bytes += count as u64;
        self.hash.update(&buffer[..count]);
        self.check(count == 0 && !buffer.is_empty()).map_err(io::Error::other)?;
        Ok(count)
    }
}
