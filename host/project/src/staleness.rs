//! Whether a component is older than its source.

use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::{DirEntry, WalkDir};

use crate::Language;

/// They hold what no user edits, or what no component is built from.
const OTHER_FOLDERS: [&str; 5] = ["target", "node_modules", "venv", "build", "tests"];

/// The files of a folder that was copied are of about one age, in any order.
const COPYING: Duration = Duration::from_secs(1);

/// A project's folder may hold a job's data too.
const MAX_ENTRIES: usize = 10_000;

/// A source file that has changed since `component` was built in its project's folder.
pub fn newer_source(component: &Path) -> Option<PathBuf> {
    let (folder, built) = (component.parent()?, component.metadata().ok()?.modified().ok()?);
    let extensions = Language::of(folder).ok()?.extensions();
    let may_be_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || OTHER_FOLDERS.contains(&&*name))
    };
    let is_newer_source = |path: &PathBuf| {
        path.extension().is_some_and(|found| extensions.iter().any(|known| found == *known))
            && path.metadata().and_then(|file| file.modified()).is_ok_and(|at| at > built + COPYING)
    };
    let entries = WalkDir::new(folder).into_iter().filter_entry(may_be_source).take(MAX_ENTRIES);
    entries.flatten().map(DirEntry::into_path).find(is_newer_source)
}
