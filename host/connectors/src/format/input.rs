//! The bytes of one file, on this machine or on S3.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::{Buf, Bytes};
use rillgate_model::Failure;
use rillgate_storage::{Bucket, Object};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// How much of a file's start is held. On S3, one request then fetches most small objects.
const FILE_START_BYTES: usize = 1 << 10;
const OBJECT_START_BYTES: usize = 64 << 10;
/// Requests grow up to this size.
const REQUEST_BYTES: u64 = 4 << 20;

/// What a listing tells of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Facts {
    pub(crate) length: u64,
    /// Stays when a file is renamed or written to, and changes when it is replaced.
    pub(crate) identity: u64,
    /// In nanoseconds since the epoch; 0 on S3.
    pub(crate) modified: u64,
}

impl Facts {
    pub(crate) fn of_file(metadata: &Metadata) -> Self {
        // A new file often gets the inode of one that was just removed.
        let born = metadata.created().map_or(0, nanos);
        Self {
            length: metadata.len(),
            identity: xxh3_64_with_seed(&born.to_le_bytes(), metadata.ino()),
            modified: metadata.modified().map_or(0, nanos),
        }
    }

    pub(crate) fn of_object(object: &Object) -> Self {
        let etag = xxh3_64(object.etag.as_deref().unwrap_or_default().as_bytes());
        let identity = xxh3_64_with_seed(object.key.as_bytes(), etag);
        Self { length: object.bytes, identity, modified: 0 }
    }

    /// Changes when the file is written to or replaced.
    pub(crate) fn version(&self) -> u64 {
        let numbers = [self.length, self.modified].map(u64::to_le_bytes);
        xxh3_64_with_seed(numbers.as_flattened(), self.identity)
    }

    /// The time since the last write. A clock that is far ahead counts as one far behind.
    pub(crate) fn age(&self) -> Duration {
        Duration::from_nanos(nanos(SystemTime::now()).abs_diff(self.modified))
    }
}

pub(crate) fn nanos(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

/// An open file.
#[derive(Clone)]
pub(crate) struct Input {
    path: PathBuf,
    facts: Facts,
    medium: Medium,
    start: Bytes,
}

#[derive(Clone)]
enum Medium {
    File(Arc<File>),
    Object(Arc<Bucket>, Object),
}

impl Input {
    /// None if there is no such file.
    pub(crate) fn file(path: PathBuf) -> Result<Option<Self>, Failure> {
        match File::open(&path).and_then(|file| Ok((file.metadata()?, file))) {
            Ok((metadata, file)) => {
                Self::new(path, Facts::of_file(&metadata), Medium::File(Arc::new(file))).map(Some)
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(cannot_read(&path, &error)),
        }
    }

    /// `path` is the object's address.
    pub(crate) fn object(
        path: PathBuf,
        bucket: Arc<Bucket>,
        object: Object,
    ) -> Result<Self, Failure> {
        Self::new(path, Facts::of_object(&object), Medium::Object(bucket, object))
    }

    fn new(path: PathBuf, facts: Facts, medium: Medium) -> Result<Self, Failure> {
        let mut input = Self { path, facts, medium, start: Bytes::new() };
        let wanted = if input.is_local() { FILE_START_BYTES } else { OBJECT_START_BYTES };
        input.start = input.read_at(0, wanted)?;
        Ok(input)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// As they were when it was opened.
    pub(crate) fn facts(&self) -> Facts {
        self.facts
    }

    /// As they are now. An object never changes.
    pub(crate) fn current_facts(&self) -> Result<Facts, Failure> {
        let Medium::File(file) = &self.medium else { return Ok(self.facts) };
        let metadata = file.metadata().map_err(|error| cannot_read(&self.path, &error))?;
        Ok(Facts::of_file(&metadata))
    }

    pub(crate) fn length(&self) -> u64 {
        self.facts.length
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(self.medium, Medium::File(_))
    }

    /// Its first bytes.
    pub(crate) fn start(&self) -> &[u8] {
        &self.start
    }

    /// Gives fewer than `length` bytes only at the file's end.
    pub(crate) fn read_at(&self, offset: u64, length: usize) -> Result<Bytes, Failure> {
        let range = offset..offset.saturating_add(length as u64).min(self.length());
        match &self.medium {
            _ if range.is_empty() => Ok(Bytes::new()),
            _ if range.end <= self.start.len() as u64 => {
                Ok(self.start.slice(range.start as usize..range.end as usize))
            }
            Medium::File(file) => self.read_file(file, offset, (range.end - offset) as usize),
            Medium::Object(bucket, object) => {
                bucket.read_range(object, range).map_err(|error| s3_failure(&self.path, &error))
            }
        }
    }

    fn read_file(&self, file: &File, offset: u64, length: usize) -> Result<Bytes, Failure> {
        let (mut bytes, mut filled) = (vec![0; length], 0);
        while filled < bytes.len() {
            match file.read_at(&mut bytes[filled..], offset + filled as u64) {
                Ok(0) => bytes.truncate(filled),
                Ok(read) => filled += read,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(cannot_read(&self.path, &error)),
            }
        }
        Ok(bytes.into())
    }

    /// Its bytes from `offset` on. An earlier stream of this file must not be read again.
    pub(super) fn stream(&self, offset: u64) -> Result<Box<dyn Read + Send>, Failure> {
        let Medium::File(file) = &self.medium else {
            let part = self.start.slice(offset.min(self.start.len() as u64) as usize..);
            let (next, request) = (offset + part.len() as u64, OBJECT_START_BYTES as u64);
            return Ok(Box::new(Download { input: self.clone(), part, next, request }));
        };
        let mut file = file.clone();
        file.seek(SeekFrom::Start(offset)).map_err(|error| cannot_read(&self.path, &error))?;
        Ok(Box::new(file))
    }

    /// Fails if the file has been cut or overwritten since it was opened, or no longer holds
    /// `bytes` at `offset`. S3 itself refuses to read on in an object that was replaced.
    pub(crate) fn check_unchanged(&self, offset: u64, bytes: &[u8]) -> Result<(), Failure> {
        let Medium::File(file) = &self.medium else { return Ok(()) };
        let is_same = self.read_file(file, offset, bytes.len())? == bytes
            && self.read_file(file, 0, self.start.len())? == self.start;
        let length = self.current_facts()?.length;
        if length < self.length() {
            return Err(Failure::permanent(format!(
                "{} was truncated from {} to {length} bytes while it was being read",
                self.path.display(),
                self.length()
            )));
        }
        if is_same { Ok(()) } else { Err(replaced(&self.path)) }
    }
}

/// An object, fetched in parts that grow. Its errors hold a [`Failure`].
struct Download {
    input: Input,
    part: Bytes,
    next: u64,
    request: u64,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.part.is_empty() {
            self.request = REQUEST_BYTES.min(self.request * 4);
            let part = self.input.read_at(self.next, self.request as usize);
            self.part = part.map_err(io::Error::other)?;
            self.next += self.part.len() as u64;
        }
        (&mut self.part).reader().read(buffer)
    }
}

/// A restart finds out whether what had been read is still the same.
fn replaced(path: &Path) -> Failure {
    Failure::transient(format!("{} was changed while it was being read", path.display()))
}

pub(crate) fn cannot_read(path: &Path, error: &io::Error) -> Failure {
    Failure::io(format_args!("cannot read {}", path.display()), error)
}

pub(crate) fn s3_failure(address: &Path, error: &io::Error) -> Failure {
    let message = format!("cannot read {}: {error}", address.display());
    match error.kind() {
        ErrorKind::Other => Failure::outage(message),
        ErrorKind::StaleNetworkFileHandle => replaced(address),
        _ => Failure::permanent(message),
    }
}
