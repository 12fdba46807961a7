//! A folder with an operator's source.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Language, ProjectError, embedded};

/// A folder with an operator's source.
#[derive(Debug)]
pub struct Project {
    /// Absolute.
    pub(crate) dir: PathBuf,
    pub(crate) language: Language,
    /// A folder for the tools that all of this user's projects share.
    pub(crate) cache: PathBuf,
}

impl Project {
    /// The project in `dir`. Its build tools go into `cache` or, without one, into the project.
    pub fn open(dir: &Path, cache: Option<PathBuf>) -> Result<Self, ProjectError> {
        let dir = dir.canonicalize().map_err(|error| {
            ProjectError::Refused(format!("cannot read {}: {error}", dir.display()))
        })?;
        if let Some(folder) = dir.parent().filter(|_| dir.is_file()) {
            let (file, folder) = (dir.display(), folder.display());
            let why = format!("{file} is a file; name the operator's folder, such as {folder}");
            return Err(ProjectError::Refused(why));
        }
        let cache = cache.unwrap_or_else(|| dir.join(".rillgate/tools"));
        Ok(Self { language: Language::of(&dir)?, dir, cache })
    }

    /// Builds the component, and returns the name of its file in the project's folder. The tools'
    /// messages go to standard error.
    pub fn build(&self) -> Result<String, ProjectError> {
        let (name, component) = self.language.build(self)?;
        let name = format!("{}.wasm", name.replace('-', "_"));
        // A running job's restart must never find half a file.
        let (path, draft) = (self.dir.join(&name), self.dir.join(format!(".{name}")));
        embedded::write(&draft, &component)?;
        fs::rename(draft, &path).map_err(ProjectError::cannot("write", &path))?;
        Ok(name)
    }

    /// The name of its folder.
    pub fn name(&self) -> String {
        self.dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Its copy of the SDK.
    pub(crate) fn sdk(&self) -> PathBuf {
        self.dir.join(".rillgate/sdk")
    }

    /// The folder with `operator.wit`.
    pub(crate) fn wit(&self) -> PathBuf {
        self.dir.join(".rillgate/wit")
    }

    /// A folder for what a build makes on the way.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.dir.join(".rillgate/build")
    }

    /// Makes [`Self::sdk`], [`Self::wit`] and [`Self::scratch`].
    pub(crate) fn unpack(&self) -> Result<(), ProjectError> {
        embedded::unpack(&embedded::sdk(self.language), &self.sdk())?;
        embedded::unpack(&embedded::wit(), &self.wit())?;
        fs::create_dir_all(self.scratch()).map_err(ProjectError::cannot("make", &self.scratch()))
    }
}
