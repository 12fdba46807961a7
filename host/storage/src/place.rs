//! A store at an address, with errors that name files as users know them.

use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;

use crate::address::Address;
use crate::envelope;
use crate::error::{Cause, Result, StorageError};
use crate::layout::{self, DATA, Origin};
use crate::store::{FolderStore, Listed, MemoryStore, S3Settings, S3Store, Store, copy};

/// A checkpoint location or a savepoint's folder.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) address: Address,
    pub(crate) store: Arc<dyn Store>,
    /// For reaching the other places that this one leads to.
    pub(crate) settings: Arc<S3Settings>,
}

impl Place {
    /// Reads and writes nothing yet.
    pub(crate) fn new(address: &Address, settings: &S3Settings) -> Result<Place> {
        let address = address.canonical();
        let store: Arc<dyn Store> = match &address {
            Address::Folder(folder) => Arc::new(FolderStore::new(folder.clone())),
            Address::Memory { limit } => Arc::new(MemoryStore::new(*limit)),
            Address::S3 { bucket, prefix } => Arc::new(
                S3Store::new(bucket, prefix, settings)
                    .map_err(|error| StorageError::io("use", &address, error))?,
            ),
        };
        Ok(Place { address, store, settings: Arc::new(settings.clone()) })
    }

    pub(crate) fn is_same(&self, other: &Place) -> bool {
        match self.address {
            Address::Memory { .. } => Arc::ptr_eq(&self.store, &other.store),
            _ => self.address == other.address,
        }
    }

    /// The full name of `path`.
    pub(crate) fn show(&self, path: &str) -> String {
        match (&self.address, path) {
            (address, "") => address.to_string(),
            (Address::Memory { .. }, _) => format!("memory/{path}"),
            (address, _) => address.join(path).to_string(),
        }
    }

    pub(crate) fn open(&self, path: &str) -> Result<Box<dyn Read + '_>> {
        self.store.open(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Cause::Missing { file: self.show(path) }.into(),
            _ => StorageError::io("read", self.show(path), error),
        })
    }

    /// Reads an envelope's bytes, or just enough of them to show that it is too large.
    pub(crate) fn read(&self, path: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (self.open(path)?.take(envelope::MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| StorageError::io("read", self.show(path), error))?;
        Ok(bytes)
    }

    pub(crate) fn put(&self, path: &str, source: &mut dyn Read) -> Result<()> {
        self.store.put(path, source).map_err(|e| StorageError::io("write", self.show(path), e))
    }

    /// [`Place::put`] for a local file that will not change, which a folder on the same file system
    /// need not copy. `source` reads that file, and is read to its end in either case.
    pub(crate) fn link_or_put(
        &self,
        path: &str,
        local: &Path,
        source: &mut dyn Read,
    ) -> Result<()> {
        let stored = self.store.link(path, local).and_then(|linked| match linked {
            true => copy(source, &mut io::sink()),
            false => self.store.put(path, source),
        });
        stored.map_err(|error| StorageError::io("write", self.show(path), error))
    }

    /// Creates a file, or returns what it already holds if that is not `bytes`.
    pub(crate) fn create(&self, path: &str, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        let failed = |error| StorageError::io("write", self.show(path), error);
        match self.store.create(path, bytes) {
            Ok(()) => Ok(None),
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(failed(error)),
            Err(_) => match self.read(path) {
                // A request that was retried can meet its own first try.
                Ok(found) => Ok((found != bytes).then_some(found)),
                Err(error) if error.is_missing() => {
                    Err(failed(io::Error::other("it met another request for that name")))
                }
                Err(error) => Err(error),
            },
        }
    }

    pub(crate) fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        self.store.list(folder).map_err(|error| StorageError::io("list", self.show(folder), error))
    }

    /// The ids of the `chk-N` folders, ascending.
    pub(crate) fn checkpoint_folders(&self) -> Result<Vec<u64>> {
        let folders = self.list("")?.into_iter().filter(|listed| listed.bytes.is_none());
        let mut ids: Vec<u64> =
            folders.filter_map(|folder| layout::parse_checkpoint_folder(&folder.name)).collect();
        ids.sort_unstable();
        Ok(ids)
    }

    /// The paths of Rillgate's own data files.
    pub(crate) fn data_files(&self) -> Result<Vec<(String, Origin)>> {
        let files = self.list(DATA)?.into_iter().filter(|listed| listed.bytes.is_some());
        let parse =
            |file: Listed| Some((format!("{DATA}/{}", file.name), Origin::parse(&file.name)?));
        Ok(files.filter_map(parse).collect())
    }

    pub(crate) fn delete(&self, paths: &[String]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        self.store.delete(paths).map_err(|e| StorageError::io("delete files in", &self.address, e))
    }

    pub(crate) fn prune(&self, folder: &str) -> Result<()> {
        self.store.prune(folder).map_err(|e| StorageError::io("remove", self.show(folder), e))
    }
}
