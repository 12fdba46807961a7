//! Output as a consumer sees it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

/// The contents of a folder's committed files, by name.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Committed(BTreeMap<String, String>);

impl Committed {
    pub(crate) fn read(folder: &Path) -> Self {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        let files = names.filter(|name| !name.starts_with(['.', '_'])).map(|name| {
            let text = fs::read_to_string(folder.join(&name)).expect("a committed file");
            (name, text)
        });
        Self(files.collect())
    }

    /// In the order of the files' names, which is by attempt, then subtask, then time.
    pub(crate) fn lines(&self) -> impl Iterator<Item = &str> {
        self.0.values().flat_map(|text| text.lines())
    }

    pub(crate) fn records(&self) -> Vec<Value> {
        self.lines().map(|line| serde_json::from_str(line).expect("a line of JSON")).collect()
    }

    /// Without the files of `earlier`, which must be unchanged.
    pub(crate) fn since(mut self, earlier: &Self) -> Self {
        self.assert_extends(earlier);
        self.0.retain(|name, _| !earlier.0.contains_key(name));
        self
    }

    /// Asserts that every file of `earlier` is still here, unchanged.
    pub(crate) fn assert_extends(&self, earlier: &Self) {
        for (name, text) in &earlier.0 {
            assert!(self.0.get(name) == Some(text), "the committed file {name} has changed");
        }
    }
}

/// Records in a form in which neither their order nor that of their members counts.
pub(crate) fn comparable(records: impl IntoIterator<Item = Value>) -> Vec<String> {
    let text = |mut record: Value| {
        record.sort_all_objects();
        record.to_string()
    };
    let mut lines = Vec::from_iter(records.into_iter().map(text));
    lines.sort();
    lines
}
