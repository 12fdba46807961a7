//! Files on this machine.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rillgate_model::Failure;
use rillgate_model::settings::{JobError, Setting};

use super::pattern::{is_pattern, leads_to, parse, takes};
use super::{Listed, check_count};
use crate::Confinement;
use crate::format::input::cannot_read;
use crate::format::{Facts, Input};

pub(crate) struct Folder {
    /// The job's own folder, in whose name no character is a wildcard.
    folder: PathBuf,
    written: PathBuf,
    within: Confinement,
}

impl Folder {
    pub(super) fn read(setting: &Setting, within: &Confinement) -> Result<Self, JobError> {
        setting.path()?;
        let folder = setting.spot().document.folder.clone();
        let location = Self { folder, written: setting.text()?.into(), within: within.clone() };
        within.check(&location.path()).map_err(|failure| setting.error(failure.to_string()))?;
        Ok(location)
    }

    pub(super) fn path(&self) -> PathBuf {
        self.folder.join(&self.written)
    }

    pub(super) fn path_of(&self, name: &str) -> PathBuf {
        self.resolve().0.join(name)
    }

    pub(super) fn open(&self, name: &str) -> Result<Option<Input>, Failure> {
        let path = self.path_of(name);
        self.within.check(&path)?;
        Input::file(path)
    }

    /// The base folder, and the steps from there. What exists as it is written is no pattern.
    fn resolve(&self) -> (PathBuf, Vec<String>) {
        let mut base = self.folder.clone();
        let mut steps = self.written.iter().map(|step| step.to_string_lossy()).peekable();
        while let Some(step) = steps.next_if(|step| base.join(&**step).is_dir()) {
            base.push(&*step);
        }
        (base, steps.map(String::from).collect())
    }

    pub(super) fn list(&self) -> Result<Vec<Listed>, Failure> {
        let (base, steps) = self.resolve();
        let mut search = Search { base: &base, within: &self.within, found: BTreeMap::new() };
        search.visit(Path::new(""), &steps)?;
        let listed = |(file, facts): (PathBuf, Facts)| {
            let name = file.into_os_string().into_string().map_err(|name| {
                let path = base.join(name);
                Failure::permanent(format!(
                    "the name of {} is not UTF-8; rename it",
                    path.display()
                ))
            })?;
            Ok(Listed { name, facts })
        };
        search.found.into_iter().map(listed).collect()
    }

    pub(super) fn neighbours(
        &self,
        folder: &Path,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Listed>, Failure> {
        let path = Path::new(".").join(self.resolve().0).join(folder);
        self.within.check(&path)?;
        let entries = match fs::read_dir(&path) {
            Ok(entries) => entries,
            // A file can be read in a folder that cannot be listed.
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) =>
            {
                return Ok(Vec::new());
            }
            Err(error) => return Err(cannot_read(&path, &error)),
        };
        let listed = |entry: fs::DirEntry| {
            let name = folder.join(entry.file_name()).into_os_string().into_string().ok();
            let name = name.filter(|name| is_wanted(name))?;
            // This follows no link, so it cannot lead out of the folder.
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(Listed { name, facts: Facts::of_file(&metadata) })
        };
        Ok(entries.flatten().filter_map(listed).collect())
    }

    pub(super) fn would_list(&self, file: &Path) -> bool {
        let (base, steps) = self.resolve();
        real(file).strip_prefix(real(&base)).is_ok_and(|name| leads_to(&steps, name))
    }

    pub(super) fn explain_none(&self) -> String {
        let path = self.path();
        if path.is_dir() {
            format!("the folder {} has no files to read", path.display())
        } else if is_pattern(&self.written.to_string_lossy()) {
            format!("no file matches {}", path.display())
        } else {
            format!("there is no file or folder {}", path.display())
        }
    }
}

struct Search<'a> {
    base: &'a Path,
    within: &'a Confinement,
    found: BTreeMap<PathBuf, Facts>,
}

impl Search<'_> {
    /// Adds the files that `steps` lead to from `name`. A folder stands for all that is in it.
    fn visit(&mut self, name: &Path, steps: &[String]) -> Result<(), Failure> {
        let path = Path::new(".").join(self.base).join(name);
        self.within.check(&path)?;
        let unreadable = |error: io::Error| cannot_read(&self.base.join(name), &error);
        let metadata = match fs::metadata(&path) {
            Ok(metadata) => metadata,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(unreadable(error)),
            Err(error) if steps.is_empty() && path.is_symlink() => return Err(unreadable(error)),
            Err(_) => return Ok(()),
        };
        if !metadata.is_dir() {
            return if steps.is_empty() { self.add(name, &metadata) } else { Ok(()) };
        }
        let (step, rest) = steps.split_first().map_or(("*", steps), |(step, rest)| (step, rest));
        if !is_pattern(step) || !steps.is_empty() && path.join(step).exists() {
            return self.visit(&name.join(step), rest);
        }
        let pattern = parse(step)?;
        let entries = fs::read_dir(&path).and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()
        });
        let entries = match entries {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            entries => entries.map_err(unreadable)?,
        };
        let any_depth = step == "**";
        if any_depth {
            self.visit(name, rest)?;
        }
        for entry in entries {
            if takes(&pattern, &entry.to_string_lossy()) {
                self.visit(&name.join(&entry), if any_depth { steps } else { rest })?;
            }
        }
        Ok(())
    }

    fn add(&mut self, name: &Path, metadata: &fs::Metadata) -> Result<(), Failure> {
        if !metadata.is_file() {
            return Err(Failure::permanent(format!(
                "{} is a pipe or a device, which cannot be read again after a restart; save its \
                 data in a file",
                self.base.join(name).display()
            )));
        }
        self.found.insert(name.to_owned(), Facts::of_file(metadata));
        check_count(self.base, self.found.len())
    }
}

/// `path` without links and `..`, as far as it exists.
fn real(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|known| {
        Some(Path::new(".").join(known).canonicalize().ok()?.join(path.strip_prefix(known).ok()?))
    });
    resolved.unwrap_or_else(|| path.to_owned())
}
