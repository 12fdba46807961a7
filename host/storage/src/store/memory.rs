//! The memory back end: a map with a size limit.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Cursor, ErrorKind, Read};

use bytes::Bytes;
use parking_lot::Mutex;

use super::{Listed, Store};
use crate::error::{Cause, StorageError};
use crate::layout::LOG;

pub(crate) struct MemoryStore {
    limit: u64,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    files: BTreeMap<String, Bytes>,
    used: u64,
}

impl Contents {
    fn remove(&mut self, path: &str) {
        if let Some(bytes) = self.files.remove(path) {
            self.used -= cost(path, &bytes);
        }
    }
}

/// The log is free, because making room takes a log entry.
fn cost(path: &str, bytes: &[u8]) -> u64 {
    if path.starts_with(LOG) { 0 } else { bytes.len() as u64 }
}

impl MemoryStore {
    pub(crate) fn new(limit: u64) -> MemoryStore {
        MemoryStore { limit, contents: Mutex::default() }
    }

    fn insert(&self, contents: &mut Contents, path: &str, bytes: Vec<u8>) -> io::Result<()> {
        contents.remove(path);
        let used = contents.used + cost(path, &bytes);
        if used > self.limit {
            let full = Cause::MemoryFull { limit: self.limit };
            return Err(io::Error::other(StorageError::from(full)));
        }
        contents.used = used;
        contents.files.insert(path.into(), bytes.into_boxed_slice().into());
        Ok(())
    }
}

impl Store for MemoryStore {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        let bytes = self.contents.lock().files.get(path).cloned().ok_or(ErrorKind::NotFound)?;
        Ok(Box::new(Cursor::new(bytes)))
    }

    fn put(&self, path: &str, source: &mut dyn Read) -> io::Result<()> {
        let mut bytes = Vec::new();
        // One byte over the limit is enough to be refused.
        source.take(self.limit.saturating_add(1)).read_to_end(&mut bytes)?;
        self.insert(&mut self.contents.lock(), path, bytes)
    }

    fn create(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        let mut contents = self.contents.lock();
        if contents.files.contains_key(path) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.insert(&mut contents, path, bytes.to_vec())
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Listed>> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let contents = self.contents.lock();
        let mut listed: Vec<Listed> = (contents.files.range(prefix.clone()..))
            .map_while(|(path, bytes)| {
                let rest = path.strip_prefix(&prefix)?;
                Some(match rest.split_once('/') {
                    Some((name, _)) => Listed { name: name.into(), bytes: None },
                    None => Listed { name: rest.into(), bytes: Some(bytes.len() as u64) },
                })
            })
            .collect();
        listed.dedup_by(|a, b| a.name == b.name);
        Ok(listed)
    }

    fn delete(&self, paths: &[String]) -> io::Result<()> {
        let mut contents = self.contents.lock();
        paths.iter().for_each(|path| contents.remove(path));
        Ok(())
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").field("limit", &self.limit).finish_non_exhaustive()
    }
}
