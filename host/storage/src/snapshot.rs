//! Reading a checkpoint or a savepoint. Nothing here writes to it, or needs to own it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::address::Address;
use crate::envelope::{seal, unseal};
use crate::error::{Cause, Result, StorageError};
use crate::file::{Measured, StoredFile};
use crate::layout::{self, DATA, LOG, METADATA};
use crate::place::Place;
use crate::resume::{is_retained, no_such_checkpoint, with_way_out};
use crate::store::{S3Settings, copy};

/// The two kinds of snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SnapshotKind {
    /// Shares files with the other checkpoints of its location, and is collected in time.
    Checkpoint,
    /// Holds all its files, can be moved, and is never collected.
    Savepoint,
}

/// The content of a metadata file.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Metadata {
    pub(crate) id: u64,
    pub(crate) kind: SnapshotKind,
    pub(crate) files: Vec<StoredFile>,
    pub(crate) body: Value,
}

impl Metadata {
    fn decode(file: &str, bytes: &[u8]) -> Result<(Metadata, String)> {
        let (mut metadata, checksum) = unseal::<Metadata>(file, bytes)?;
        if let Some(bad) = metadata.files.iter().find(|f| layout::data_name(&f.path).is_none()) {
            let why = format!("it lists {:?}, which is not a data file of a snapshot", bad.path);
            return Err(StorageError::corrupt(file, why));
        }
        metadata.files.sort_unstable();
        Ok((metadata, checksum))
    }
}

/// A completed checkpoint or a savepoint. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// What the files' paths are relative to.
    root: Place,
    metadata: Arc<Metadata>,
    checksum: String,
}

impl Snapshot {
    /// Opens a `chk-N` folder or a savepoint, and checks its metadata.
    pub fn open(address: &Address) -> Result<Snapshot> {
        Snapshot::open_with(address, &S3Settings::from_env())
    }

    /// [`Snapshot::open`], with S3 settings that do not come from the environment.
    pub(crate) fn open_with(address: &Address, settings: &S3Settings) -> Result<Snapshot> {
        let folder = Place::new(address, settings)?;
        let checkpoint = folder
            .address
            .split()
            .and_then(|(location, name)| Some((location, layout::parse_checkpoint_folder(name)?)));
        let location = checkpoint.as_ref().map(|(location, _)| Place::new(location, settings));
        let checkpoint = location.transpose()?.zip(checkpoint.map(|(_, id)| id));

        let file = folder.show(METADATA);
        let decoded = folder.read(METADATA).and_then(|bytes| Metadata::decode(&file, &bytes));
        let (metadata, checksum) = decoded.map_err(|error| match &checkpoint {
            Some((location, id)) if error.is_missing() && !is_retained(location, *id) => {
                no_such_checkpoint(location, *id)
            }
            Some((location, id)) => with_way_out(error, location, *id),
            None => explain_absence(error, &folder),
        })?;
        let root = match (metadata.kind, checkpoint) {
            (SnapshotKind::Savepoint, _) => folder,
            (SnapshotKind::Checkpoint, Some((location, id))) if id == metadata.id => location,
            (SnapshotKind::Checkpoint, _) => return Err(misplaced(&file, metadata.id)),
        };
        Ok(Snapshot { root, metadata: Arc::new(metadata), checksum })
    }

    /// Reads checkpoint `id` of `location`.
    pub(crate) fn load(location: &Place, id: u64) -> Result<Snapshot> {
        let path = layout::checkpoint_metadata(id);
        let file = location.show(&path);
        let (metadata, checksum) = Metadata::decode(&file, &location.read(&path)?)?;
        if (metadata.kind, metadata.id) != (SnapshotKind::Checkpoint, id) {
            return Err(StorageError::corrupt(&file, "it describes another snapshot"));
        }
        Ok(Snapshot { root: location.clone(), metadata: Arc::new(metadata), checksum })
    }

    /// Writes the metadata at `path`, once the files are durable.
    pub(crate) fn create(root: &Place, path: &str, metadata: &Metadata) -> Result<Snapshot> {
        let file = root.show(path);
        let bytes = seal(&file, metadata)?;
        // Some JSON, such as a very deep body, can be written but not read.
        let (metadata, checksum) = Metadata::decode(&file, &bytes).map_err(|error| {
            StorageError::refused(format!("the snapshot would not be readable: {error}"))
        })?;
        if root.create(path, &bytes)?.is_some() {
            return Err(StorageError::refused(format!("{file} already exists")));
        }
        Ok(Snapshot { root: root.clone(), metadata: Arc::new(metadata), checksum })
    }

    /// The checkpoint's id. A savepoint has that of the checkpoint that it copies.
    pub fn id(&self) -> u64 {
        self.metadata.id
    }

    /// Whether this is a checkpoint or a savepoint.
    pub fn kind(&self) -> SnapshotKind {
        self.metadata.kind
    }

    /// Where it is, as `--from` takes it.
    pub fn address(&self) -> String {
        match self.kind() {
            SnapshotKind::Checkpoint => self.root.show(&layout::checkpoint_folder(self.id())),
            SnapshotKind::Savepoint => self.root.show(""),
        }
    }

    /// What the caller gave to [`Attempt::complete`](crate::Attempt::complete).
    pub fn body(&self) -> &Value {
        &self.metadata.body
    }

    /// Every file that the snapshot needs, once, in order of path.
    pub fn files(&self) -> &[StoredFile] {
        &self.metadata.files
    }

    /// Reads one of [`Snapshot::files`], and verifies its size and checksum.
    pub fn read(&self, file: &StoredFile) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy_to(file, &mut bytes, "memory").map_err(|error| self.explain(error))?;
        Ok(bytes)
    }

    /// Copies one of [`Snapshot::files`] to a local file and verifies it. A bad copy is removed.
    pub fn download(&self, file: &StoredFile, to: &Path) -> Result<()> {
        let shown = to.display().to_string();
        let mut target = File::create(to).map_err(|e| StorageError::io("write", &shown, e))?;
        self.copy_to(file, &mut target, &shown).map_err(|error| {
            // The first error says more than this one would.
            let _ = fs::remove_file(to);
            self.explain(error)
        })
    }

    /// Verifies the size and checksum of one of [`Snapshot::files`].
    pub fn verify_file(&self, file: &StoredFile) -> Result<()> {
        self.copy_to(file, &mut io::sink(), "nowhere").map_err(|error| self.explain(error))
    }

    /// Reads every file, and verifies its size and checksum.
    pub fn verify(&self) -> Result<()> {
        self.check_contents().map_err(|error| self.explain(error))
    }

    pub(crate) fn root(&self) -> &Place {
        &self.root
    }

    /// The checksum of the metadata, which identifies the snapshot wherever it is.
    pub(crate) fn checksum(&self) -> &str {
        &self.checksum
    }

    pub(crate) fn is_checkpoint_of(&self, location: &Place) -> bool {
        self.kind() == SnapshotKind::Checkpoint && self.root.is_same(location)
    }

    pub(crate) fn lists(&self, file: &StoredFile) -> bool {
        self.files().binary_search(file).is_ok()
    }

    /// A reader that fails at its end if the file is not as it was stored.
    pub(crate) fn open_file(&self, file: &StoredFile) -> Result<impl Read> {
        if !self.lists(file) {
            let why = format!("{} does not list the file {:?}", self.address(), file.path);
            return Err(StorageError::refused(why));
        }
        Ok(Measured::new(self.root.open(&file.path)?, self.root.show(&file.path)).expecting(file))
    }

    /// Finds missing and truncated files with one listing.
    pub(crate) fn check_sizes(&self) -> Result<()> {
        let sizes: HashMap<String, Option<u64>> =
            self.root.list(DATA)?.into_iter().map(|file| (file.name, file.bytes)).collect();
        self.files().iter().try_for_each(|file| {
            let shown = self.root.show(&file.path);
            match layout::data_name(&file.path).and_then(|name| *sizes.get(name)?) {
                Some(bytes) => file.check_size(&shown, bytes),
                None => Err(Cause::Missing { file: shown }.into()),
            }
        })
    }

    pub(crate) fn check_contents(&self) -> Result<()> {
        self.files().iter().try_for_each(|file| self.copy_to(file, &mut io::sink(), "nowhere"))
    }

    /// Adds the way out to an error in one of the files.
    pub(crate) fn explain(&self, error: StorageError) -> StorageError {
        match self.kind() {
            SnapshotKind::Checkpoint => with_way_out(error, &self.root, self.id()),
            SnapshotKind::Savepoint => error,
        }
    }

    fn copy_to(&self, file: &StoredFile, target: &mut impl Write, shown: &str) -> Result<()> {
        copy(self.open_file(file)?, target).map_err(|e| StorageError::io("write", shown, e))
    }
}

fn misplaced(file: &str, id: u64) -> StorageError {
    let why = format!("it describes checkpoint {id}, but its folder is not named chk-{id}");
    StorageError::corrupt(file, why)
        .advise("A checkpoint moves only with its whole location; a savepoint moves alone")
}

/// Says what the user probably gave in place of a snapshot.
fn explain_absence(error: StorageError, folder: &Place) -> StorageError {
    let address = &folder.address;
    let hint = "give a chk-N folder or a savepoint's folder";
    let why = match address {
        Address::Memory { .. } => "checkpoints in memory end with their process".into(),
        Address::Folder(path) if path.is_file() => format!("{address} is a file; {hint}"),
        _ if !error.is_missing() => return error,
        _ => match folder.checkpoint_folders().unwrap_or_default().last() {
            Some(&id) => format!(
                "{address} is a checkpoint location; give one of its checkpoints, such as {}",
                folder.show(&layout::checkpoint_folder(id))
            ),
            None if folder.list(LOG).is_ok_and(|entries| !entries.is_empty()) => {
                format!("{address} is a checkpoint location that holds no checkpoint")
            }
            None => return error.advise(&format!("There is no snapshot at {address}; {hint}")),
        },
    };
    StorageError::refused(why)
}
