//! The input, jobs and readings that several files of tests use.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use crate::support::{Project, component};

/// A project whose job may use `./witness.wasm`.
pub(crate) fn with_witness(job: &str) -> Project {
    let project = Project::new(job);
    let witness = component("host/cli/tests/guests/witness");
    fs::copy(witness, project.path("witness.wasm")).expect("a copy");
    project
}

/// One line per record.
pub(crate) fn lines(records: impl IntoIterator<Item = impl ToString>) -> String {
    records.into_iter().map(|record| record.to_string() + "\n").collect()
}

/// A `--set` flag for each of `settings`.
pub(crate) fn set<'a>(settings: &[&'a str]) -> Vec<&'a str> {
    settings.iter().flat_map(|setting| ["--set", setting]).collect()
}

pub(super) fn integer(value: &Value) -> i64 {
    value.as_i64().unwrap_or_else(|| panic!("{value} is no integer"))
}

/// The `id` of each committed record of a folder, sorted.
pub(crate) fn ids(project: &Project, folder: &str) -> Vec<i64> {
    sorted(project.committed(folder).records().iter().map(|record| integer(&record["id"])))
}

/// Each committed `[id, number]` of a folder, sorted.
pub(crate) fn pairs(project: &Project, folder: &str) -> Vec<(i64, i64)> {
    let records = project.committed(folder).records();
    sorted(records.iter().map(|record| (integer(&record[0]), integer(&record[1]))))
}

pub(super) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

/// The committed records of each subtask of a sink, in the order in which it wrote them.
pub(super) fn by_subtask(project: &Project, folder: &str) -> BTreeMap<usize, Vec<Value>> {
    let entries = fs::read_dir(project.path(folder)).expect("an output folder").flatten();
    let mut subtasks = BTreeMap::<usize, Vec<Value>>::new();
    for name in sorted(entries.map(|entry| entry.file_name().to_string_lossy().into_owned())) {
        let ["part", _, _, subtask, _] = name.split('-').collect::<Vec<_>>()[..] else { continue };
        let text = fs::read_to_string(project.path(folder).join(&name)).expect("a committed file");
        let records = text.lines().map(|line| serde_json::from_str::<Value>(line).expect("JSON"));
        subtasks.entry(subtask.parse().expect("a number")).or_default().extend(records);
    }
    subtasks
}

/// One node's entry in the last report.
pub(super) fn node_report(project: &Project, name: &str) -> Value {
    let report = project.report();
    let mut nodes = report["nodes"].as_array().into_iter().flatten();
    nodes.find(|node| node["name"] == name).expect("the node's entry").clone()
}

/// The `content` of each metadata file in the folder `checkpoints`, which may be in use.
pub(super) fn checkpoints(project: &Project) -> Vec<Value> {
    let entries = fs::read_dir(project.path("checkpoints")).into_iter().flatten().flatten();
    let metadata = entries.filter_map(|entry| fs::read(entry.path().join("metadata.json")).ok());
    let parsed = metadata.filter_map(|json| serde_json::from_slice::<Value>(&json).ok());
    parsed.map(|mut envelope| envelope["content"].take()).collect()
}
