//! The folder back end. A file is durable once it and every new folder above it are synced.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::{Listed, Store, copy};
use crate::layout::UNFINISHED;

#[derive(Debug)]
pub(crate) struct FolderStore {
    root: PathBuf,
}

impl FolderStore {
    /// `root` is absolute, and need not exist before the first write.
    pub(crate) fn new(root: PathBuf) -> FolderStore {
        FolderStore { root }
    }
}

impl Store for FolderStore {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(File::open(self.root.join(path))?))
    }

    fn put(&self, path: &str, source: &mut dyn Read) -> io::Result<()> {
        let path = self.root.join(path);
        write_synced(&path, source)?;
        sync_parent(&path)
    }

    fn link(&self, path: &str, local: &Path) -> io::Result<bool> {
        let path = self.root.join(path);
        path.parent().map_or(Ok(()), create_folder)?;
        // The usual cause is another file system. Any other will show again in the copy.
        if fs::hard_link(local, &path).is_err() {
            return Ok(false);
        }
        File::open(&path)?.sync_all()?;
        sync_parent(&path).map(|()| true)
    }

    fn create(&self, path: &str, mut bytes: &[u8]) -> io::Result<()> {
        let unfinished = self.root.join(format!("{path}{UNFINISHED}"));
        let path = self.root.join(path);
        // The location's lock keeps other writers out between this look and the rename.
        if path.try_exists()? {
            return Err(ErrorKind::AlreadyExists.into());
        }
        write_synced(&unfinished, &mut bytes)?;
        fs::rename(&unfinished, &path)?;
        sync_parent(&path)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Listed>> {
        let mut listed = Vec::new();
        for entry in if_present(fs::read_dir(self.root.join(folder)))?.into_iter().flatten() {
            let entry = entry?;
            // What has just been deleted stays in the list, or a reader could find the log empty
            // at the moment when one entry replaces another.
            let bytes = match if_present(fs::metadata(entry.path()))? {
                Some(metadata) => metadata.is_file().then_some(metadata.len()),
                None => None,
            };
            listed.push(Listed { name: entry.file_name().to_string_lossy().into(), bytes });
        }
        Ok(listed)
    }

    fn delete(&self, paths: &[String]) -> io::Result<()> {
        paths
            .iter()
            .try_for_each(|path| if_present(fs::remove_file(self.root.join(path))).map(drop))
    }

    fn prune(&self, folder: &str) -> io::Result<()> {
        match if_present(fs::remove_dir(self.root.join(folder))) {
            Err(error) if error.kind() != ErrorKind::DirectoryNotEmpty => Err(error),
            _ => Ok(()),
        }
    }
}

/// Makes an absolute folder and those above it, durably.
pub(crate) fn create_folder(folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    folder.parent().map_or(Ok(()), create_folder)?;
    match fs::create_dir(folder) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        Err(_) if !folder.is_dir() => Err(ErrorKind::NotADirectory.into()),
        _ => sync_parent(folder),
    }
}

fn write_synced(path: &Path, source: &mut dyn Read) -> io::Result<()> {
    path.parent().map_or(Ok(()), create_folder)?;
    let mut file = File::create(path)?;
    copy(source, &mut file)?;
    file.sync_all()
}

fn sync_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), |parent| File::open(parent)?.sync_all())
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
