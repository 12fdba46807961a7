//! The files that a `path` stands for: one file, all in a folder, or those that a glob matches.
//!
//! Each file is named relative to a base folder, which is the part of the path before any
//! wildcard. So the names stay the same when the data is moved.

mod folder;
mod pattern;
mod prefix;

use std::path::{Path, PathBuf};

use rillgate_model::Failure;
use rillgate_model::settings::{JobError, Setting};

use self::folder::Folder;
use self::prefix::Prefix;
use crate::Confinement;
use crate::format::{Facts, Input};

/// The most files of one source.
const MAX_FILES: usize = 200_000;

/// A source's `path`.
pub(super) enum Location {
    Local(Folder),
    S3(Prefix),
}

#[derive(Debug, Clone)]
pub(super) struct Listed {
    pub(super) name: String,
    pub(super) facts: Facts,
}

impl Location {
    pub(super) fn read(setting: &Setting, within: &Confinement) -> Result<Self, JobError> {
        match setting.text()?.contains("://") {
            true => Prefix::read(setting, within).map(Self::S3),
            false => Folder::read(setting, within).map(Self::Local),
        }
    }

    pub(super) fn is_local(&self) -> bool {
        matches!(self, Self::Local(_))
    }

    /// With its wildcards.
    pub(super) fn path(&self) -> PathBuf {
        match self {
            Self::Local(folder) => folder.path(),
            Self::S3(prefix) => prefix.path(),
        }
    }

    /// The files, in the order of their names.
    pub(super) fn list(&self) -> Result<Vec<Listed>, Failure> {
        match self {
            Self::Local(folder) => folder.list(),
            Self::S3(prefix) => prefix.list(),
        }
    }

    /// The wanted files in one `folder` below the base, listed or not. Nothing is renamed on S3,
    /// so there it is none.
    pub(super) fn neighbours(
        &self,
        folder: &Path,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Listed>, Failure> {
        match self {
            Self::Local(local) => local.neighbours(folder, is_wanted),
            Self::S3(_) => Ok(Vec::new()),
        }
    }

    /// The whole path of a file that has been listed.
    pub(super) fn path_of(&self, name: &str) -> PathBuf {
        match self {
            Self::Local(folder) => folder.path_of(name),
            Self::S3(prefix) => prefix.path_of(name),
        }
    }

    /// None if the file is no longer there.
    pub(super) fn open(&self, name: &str) -> Result<Option<Input>, Failure> {
        match self {
            Self::Local(folder) => folder.open(name),
            Self::S3(prefix) => prefix.open(name),
        }
    }

    /// Whether [`Self::list`] would have `file`, if that were there.
    pub(super) fn would_list(&self, file: &Path) -> bool {
        match self {
            Self::Local(folder) => !file.starts_with("s3:") && folder.would_list(file),
            Self::S3(prefix) => prefix.would_list(file),
        }
    }

    /// Why there is no file.
    pub(super) fn explain_none(&self) -> String {
        match self {
            Self::Local(folder) => folder.explain_none(),
            Self::S3(prefix) => format!("no object matches {}", prefix.path().display()),
        }
    }
}

fn check_count(base: &Path, files: usize) -> Result<(), Failure> {
    if files <= MAX_FILES {
        return Ok(());
    }
    Err(Failure::permanent(format!("{} has over {MAX_FILES} files, the limit", base.display())))
}
