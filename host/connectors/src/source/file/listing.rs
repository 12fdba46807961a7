//! The files that a `path` stands for: one file, all in a folder, or those that a glob matches.
//!
//! Each file is named relative to a base folder, which is the part of the path before any
//! wildcard. So the names stay the same when the data is moved.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use glob::Pattern;
use rillgate_model::Failure;
use rillgate_model::settings::{JobError, Setting};

use crate::Confinement;

/// The most files of one source.
const MAX_FILES: usize = 200_000;

/// A source's `path`.
pub(super) struct Location {
    /// The job's own folder, in whose name no character is a wildcard.
    folder: PathBuf,
    written: PathBuf,
    within: Confinement,
}

impl Location {
    pub(super) fn read(setting: &Setting, within: &Confinement) -> Result<Self, JobError> {
        setting.path()?;
        if setting.text()?.contains("://") {
            return Err(setting.error("a file source reads local files only"));
        }
        let folder = setting.spot().document.folder.clone();
        let location = Self { folder, written: setting.text()?.into(), within: within.clone() };
        within.check(&location.path()).map_err(|failure| setting.error(failure.to_string()))?;
        Ok(location)
    }

    pub(super) fn path(&self) -> PathBuf {
        self.folder.join(&self.written)
    }

    /// The path of a file that [`Self::list`] has named.
    pub(super) fn file(&self, name: &str) -> Result<PathBuf, Failure> {
        let path = self.resolve().0.join(name);
        self.within.check(&path).map(|()| path)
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

    /// The base folder, and the names of the files in reading order.
    pub(super) fn list(&self) -> Result<(PathBuf, Vec<String>), Failure> {
        let (base, steps) = self.resolve();
        let mut search = Search { base: &base, within: &self.within, found: BTreeSet::new() };
        search.visit(Path::new(""), &steps)?;
        let name = |file: PathBuf| {
            file.into_os_string().into_string().map_err(|name| {
                let path = base.join(name);
                Failure::permanent(format!(
                    "the name of {} is not UTF-8; rename it",
                    path.display()
                ))
            })
        };
        let names = search.found.into_iter().map(name).collect::<Result<_, _>>()?;
        Ok((base, names))
    }

    /// Whether [`Self::list`] would have `file`, if that were there.
    pub(super) fn would_list(&self, file: &Path) -> bool {
        let (base, steps) = self.resolve();
        real(file).strip_prefix(real(&base)).is_ok_and(|name| {
            leads_to(&steps, &Vec::from_iter(name.iter().map(|part| part.to_string_lossy())))
        })
    }

    /// Why there is no file.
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
    found: BTreeSet<PathBuf>,
}

impl Search<'_> {
    /// Adds the files that `steps` lead to from `name`. A folder stands for all that is in it.
    fn visit(&mut self, name: &Path, steps: &[String]) -> Result<(), Failure> {
        let path = Path::new(".").join(self.base).join(name);
        self.within.check(&path)?;
        let unreadable = |error: io::Error| {
            Failure::io(format_args!("cannot read {}", self.base.join(name).display()), &error)
        };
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
        let pattern = Pattern::new(step).map_err(|error| {
            Failure::permanent(format!("`{step}` names no file, and is no glob: {}", error.msg))
        })?;
        let entries = fs::read_dir(&path).and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()
        });
        let entries = entries.map_err(unreadable)?;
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
        self.found.insert(name.to_owned());
        if self.found.len() > MAX_FILES {
            let base = self.base.display();
            return Err(Failure::permanent(format!(
                "{base} has over {MAX_FILES} files, the limit"
            )));
        }
        Ok(())
    }
}

/// Whether a search by `steps` reaches the file whose name has these `parts`.
fn leads_to(steps: &[String], parts: &[Cow<str>]) -> bool {
    match (steps, parts) {
        ([], _) => !parts.iter().any(|part| is_hidden(part)),
        (_, []) => false,
        ([step, rest @ ..], [part, deeper @ ..]) if step == "**" => {
            leads_to(rest, parts) || !is_hidden(part) && leads_to(steps, deeper)
        }
        ([step, rest @ ..], [part, deeper @ ..]) => {
            let matches = Pattern::new(step).is_ok_and(|pattern| takes(&pattern, part));
            (step == part || matches) && leads_to(rest, deeper)
        }
    }
}

/// `path` without links and `..`, as far as it exists.
fn real(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|known| {
        Some(Path::new(".").join(known).canonicalize().ok()?.join(path.strip_prefix(known).ok()?))
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

/// Only a pattern that starts as a hidden name does takes one.
fn takes(pattern: &Pattern, name: &str) -> bool {
    (!is_hidden(name) || is_hidden(pattern.as_str())) && pattern.matches(name)
}

fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '_'])
}
