//! What a job's checkpoint folder holds.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;

use super::{Rig, between};
use crate::support::Process;

impl Rig {
    /// The newest entry of the job's log, unless a running job has just replaced it.
    fn log_entry(&self) -> Option<Value> {
        let entries = self.names_in("checkpoints/log").into_iter();
        let newest = entries.filter(|name| name.ends_with(".json")).max()?;
        let entry = fs::read(self.path(&format!("checkpoints/log/{newest}"))).ok()?;
        Some(serde_json::from_slice::<Value>(&entry).ok()?["content"].take())
    }

    /// The id of the checkpoint that the job would resume from.
    pub(crate) fn head(&self) -> Option<u64> {
        self.log_entry()?["head"]["id"].as_u64()
    }

    /// Pauses `process` in the middle of checkpoints until one has passed its `timeout`, and
    /// returns that one's id.
    pub(crate) fn time_out_a_checkpoint(&self, process: &mut Process, timeout: Duration) -> u64 {
        let failed = |process: &Process| {
            let log = process.log();
            let line = log.lines().find(|line| line.contains("longer than `checkpoints.timeout`"));
            between(line?, "checkpoint ", " failed")?.parse().ok()
        };
        let mut paused_in = None;
        process.wait_for("a checkpoint times out", |process| {
            let pending = self.log_entry().filter(|entry| entry["last_id"] != entry["head"]["id"]);
            let id = pending.and_then(|entry| entry["last_id"].as_u64());
            if id > paused_in && failed(process).is_none() {
                paused_in = id;
                process.signal(Signal::STOP);
                thread::sleep(timeout + Duration::from_millis(10));
                process.signal(Signal::CONT);
            }
            failed(process).is_some()
        });
        failed(process).expect("an id")
    }

    #[track_caller]
    pub(crate) fn head_path(&self) -> String {
        format!("checkpoints/chk-{}", self.head().expect("a checkpoint"))
    }

    /// The numbers of the `chk-N` folders, in order.
    pub(crate) fn retained(&self) -> Vec<u64> {
        let id = |name: &String| name.strip_prefix("chk-")?.parse().ok();
        let mut ids: Vec<u64> = self.names_in("checkpoints").iter().filter_map(id).collect();
        ids.sort_unstable();
        ids
    }

    #[track_caller]
    pub(crate) fn inspect(&self, arguments: &str) -> Value {
        let ended = self.rillgate(&format!("inspect --json {arguments}"));
        serde_json::from_str(&ended.exits(0).stdout).expect("JSON")
    }

    #[track_caller]
    pub(crate) fn inspect_head(&self) -> Value {
        self.inspect(&self.head_path())
    }

    /// The checkpoints with this status in the last report.
    pub(crate) fn reported(&self, status: &str) -> Vec<Value> {
        let report = self.report();
        let entries = report["checkpoints"].as_array().expect("a list").iter();
        entries.filter(|entry| entry["status"] == status).cloned().collect()
    }
}

/// One node of a snapshot, a report or a checkpoint's figures.
#[track_caller]
pub(crate) fn node<'a>(whole: &'a Value, name: &str) -> &'a Value {
    let mut nodes = whole["nodes"].as_array().expect("a list of nodes").iter();
    nodes.find(|node| node["name"] == name).expect("a node of that name")
}

#[track_caller]
pub(crate) fn number(value: &Value) -> u64 {
    value.as_u64().expect("a whole number")
}

/// The ids that the generator `numbers` had made by an inspected snapshot, in order.
pub(crate) fn ids_read(snapshot: &Value) -> Vec<u64> {
    let splits = node(snapshot, "numbers")["splits"].as_array().expect("a list of splits");
    let of_split = |split: &Value| {
        let [next, stride] = ["next", "stride"].map(|name| number(&split["position"][name]));
        (next % stride..next).step_by(stride as usize)
    };
    let mut ids: Vec<u64> = splits.iter().flat_map(of_split).collect();
    ids.sort_unstable();
    ids
}

/// The size of each file below `folder`. Those that vanish meanwhile are left out.
pub(crate) fn files_in(folder: &Path) -> BTreeMap<PathBuf, u64> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.metadata() {
            Ok(found) if found.is_dir() => files.extend(files_in(&entry.path())),
            found => files.extend(found.map(|found| (entry.path(), found.len()))),
        }
    }
    files
}
