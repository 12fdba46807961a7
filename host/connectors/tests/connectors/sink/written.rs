//! Records that are taken through a sink, and the files that come of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rillgate_model::Records;

use crate::support::*;

/// The visible files below a folder, by their paths within it.
pub(super) fn visible(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().into_string().unwrap();
        if name.starts_with(['.', '_']) {
            continue;
        }
        if entry.path().is_dir() {
            let below = visible(&entry.path()).into_iter();
            files.extend(below.map(|(path, contents)| (format!("{name}/{path}"), contents)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// The text of each visible file below `out`, in the order of their paths.
pub(super) fn texts_in(project: &Project) -> Vec<String> {
    let files = visible(&project.path("out")).into_values();
    files.map(|contents| String::from_utf8(contents).unwrap()).collect()
}

pub(super) struct Written {
    pub(super) files: BTreeMap<String, Vec<u8>>,
    /// Why each rejected record was rejected.
    pub(super) rejects: Vec<String>,
}

impl Written {
    /// What one commit of `values` gives, with these settings and `path = 'out'`.
    pub(super) fn of(settings: &str, values: &[&str]) -> Self {
        Self::of_records(settings, &records(values))
    }

    pub(super) fn of_records(settings: &str, records: &Records) -> Self {
        let project = Project::new();
        let sink = project.sink(&format!("path = 'out'\n{settings}"));
        sink.recover("job", 1, &[]).unwrap();
        let mut writer = sink.writer(seat("job", 1, 0)).unwrap();
        let rejects = writer.write(records).unwrap().into_iter().map(|r| r.cause).collect();
        let pending = Vec::from_iter(writer.prepare().unwrap());
        sink.make_durable(&pending).unwrap();
        sink.commit(&pending).unwrap();
        Self { files: visible(&project.path("out")), rejects }
    }

    /// The only file.
    #[track_caller]
    pub(super) fn file(&self) -> &[u8] {
        assert_eq!(self.files.len(), 1, "{:?} {:?}", self.files.keys(), self.rejects);
        self.files.values().next().unwrap()
    }

    #[track_caller]
    pub(super) fn text(&self) -> &str {
        str::from_utf8(self.file()).unwrap()
    }

    /// The folder of each file.
    pub(super) fn folders(&self) -> Vec<&str> {
        self.files.keys().map(|path| path.rsplit_once('/').unwrap().0).collect()
    }

    /// Asserts that there is one reject for each of `causes`, which says so.
    #[track_caller]
    pub(super) fn rejected(&self, causes: &[&str]) -> &Self {
        assert_eq!(self.rejects.len(), causes.len(), "{:?}", self.rejects);
        self.rejects.iter().zip(causes).for_each(|(found, cause)| assert_says(found, &[cause]));
        self
    }
}
