//! A local folder as a target. Files wait in the sink's own folder until a receipt lists them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use rillgate_model::Failure;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_128;

use super::receipt::Receipt;
use super::target::{OWN_FOLDER, Target};
use crate::Confinement;
use crate::sink::file::direct::Folder;
use crate::sink::file::part::Part;
use crate::sink::file::{cannot, if_found};

/// The ending of drafts and hidden files, which no reader's glob for output matches.
const PENDING: &str = ".pending";

pub(super) struct FolderTarget {
    path: PathBuf,
    within: Confinement,
}

impl FolderTarget {
    pub(super) fn new(path: &Path, within: &Confinement) -> Self {
        Self { path: path.to_owned(), within: within.clone() }
    }

    fn own(&self, name: &str) -> Result<PathBuf, Failure> {
        let path = self.path.join(OWN_FOLDER).join(name);
        self.within.check(&path).map(|()| path)
    }

    fn own_names(&self) -> Result<Vec<String>, Failure> {
        let folder = self.own("")?;
        let entries = if_found(fs::read_dir(&folder)).map_err(cannot("read", &folder))?;
        let names = entries.into_iter().flatten().flatten().map(|entry| entry.file_name());
        Ok(names.filter_map(|name| name.into_string().ok()).collect())
    }

    fn hidden(&self, stem: &str, path: &str) -> Result<PathBuf, Failure> {
        self.own(&format!("{stem}.{:032x}{PENDING}", xxh3_128(path.as_bytes())))
    }
}

impl Target for FolderTarget {
    fn describe(&self, name: &str) -> String {
        self.path.join(OWN_FOLDER).join(name).display().to_string()
    }

    fn load(&self, name: &str) -> Result<Option<Vec<u8>>, Failure> {
        let path = self.own(name)?;
        if_found(fs::read(&path)).map_err(cannot("read", &path))
    }

    fn save(&self, stem: &str, name: &str, contents: &[u8]) -> Result<(), Failure> {
        let (folder, path) = (self.own("")?, self.own(name)?);
        let mut draft = self.draft(stem, &folder)?;
        draft.write_all(contents).map_err(cannot("write", &path))?;
        Folder(&folder).sync()?;
        keep(draft, &path)?;
        Folder(&folder).sync()
    }

    fn has_output(&self) -> Result<bool, Failure> {
        Ok(holds_a_part(&self.path))
    }

    fn has_receipts(&self) -> Result<bool, Failure> {
        Ok(self.own_names()?.iter().any(|name| name.ends_with(Receipt::ENDING)))
    }

    fn draft(&self, stem: &str, _: &Path) -> Result<NamedTempFile, Failure> {
        let (folder, prefix) = (self.own("")?, format!("{stem}."));
        Folder(&folder).create()?;
        // Not as a temporary file is made, since only its owner could read that.
        let create = |path: &Path| File::create_new(path);
        let draft =
            tempfile::Builder::new().prefix(&prefix).suffix(PENDING).make_in(&folder, create);
        draft.map_err(cannot("write a file in", &folder))
    }

    fn deliver(&self, stem: &str, draft: NamedTempFile, path: &str) -> Result<(), Failure> {
        keep(draft, &self.hidden(stem, path)?)
    }

    fn reveal(&self, stem: &str, paths: &[String]) -> Result<(), Failure> {
        let mut changed = BTreeSet::new();
        for path in paths {
            let (hidden, visible) = (self.hidden(stem, path)?, self.path.join(path));
            if !hidden.try_exists().map_err(cannot("read", &hidden))? {
                continue;
            }
            self.within.check(&visible)?;
            let folder = visible.parent().unwrap_or(&self.path);
            Folder(folder).create()?;
            // A file of this name holds the same records.
            let moved = if visible.exists() {
                fs::remove_file(&hidden)
            } else {
                fs::rename(&hidden, &visible)
            };
            moved.map_err(cannot("publish", &visible))?;
            changed.insert(folder.to_owned());
        }
        changed.iter().try_for_each(|folder| Folder(folder).sync())
    }

    fn leftovers(&self) -> Result<Vec<(String, PathBuf)>, Failure> {
        let folder = self.own("")?;
        let leftover = |name: &String| {
            Some((name.strip_suffix(PENDING)?.split_once('.')?.0.to_owned(), folder.join(name)))
        };
        Ok(self.own_names()?.iter().filter_map(leftover).collect())
    }
}

/// Gives a draft a name of its own, once its contents are durable.
fn keep(draft: NamedTempFile, path: &Path) -> Result<(), Failure> {
    let kept = draft.as_file().sync_data().and_then(|()| Ok(draft.persist(path)?));
    kept.map(drop).map_err(cannot("write", path))
}

fn holds_a_part(folder: &Path) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_partition = name.contains('=') && entry.file_type().is_ok_and(|kind| kind.is_dir());
        Part::parse(&name).is_some() || is_partition && holds_a_part(&entry.path())
    })
}
