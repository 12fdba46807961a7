//! A job on a cluster, as Flink's REST API shows it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::thread;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::Cluster;
use crate::support::{Answer, wait_until};

/// Each answer costs the JobManager some milliseconds.
const POLL: Duration = Duration::from_millis(250);

/// It is cancelled when dropped.
pub(crate) struct FlinkJob<'a> {
    cluster: &'a Cluster,
    path: String,
}

impl<'a> FlinkJob<'a> {
    pub(super) fn new(cluster: &'a Cluster, id: &str) -> Self {
        Self { cluster, path: format!("/jobs/{id}") }
    }

    pub(crate) fn read(&self, route: &str) -> Value {
        self.cluster.read(&format!("{}{route}", self.path))
    }

    fn state(&self) -> String {
        self.read("/status")["status"].as_str().unwrap_or_default().to_owned()
    }

    /// Waits for `condition`, and fails the test if the job ends first.
    #[track_caller]
    pub(crate) fn wait_for(&self, what: &str, mut condition: impl FnMut() -> bool) {
        wait_until(what, || {
            thread::sleep(POLL);
            let (state, holds) = (self.state(), condition());
            let has_ended = ["FINISHED", "FAILED", "CANCELED"].contains(&state.as_str());
            assert!(holds || !has_ended, "the job was {state} before {what}");
            holds
        });
    }

    #[track_caller]
    pub(crate) fn reaches(&self, state: &str) -> &Self {
        self.wait_for(&format!("it is {state}"), || self.state() == state);
        self
    }

    /// Waits for its end, and returns what its nodes have counted.
    #[track_caller]
    pub(crate) fn finishes(&self) -> BTreeMap<String, u64> {
        let mut counts = self.reaches("FINISHED").read("/accumulators");
        let count = |entry: &Value| (text(&entry["name"]), text(&entry["value"]).parse().unwrap());
        items(counts["user-task-accumulators"].take()).iter().map(count).collect()
    }

    /// Waits for its failure, which must be its first and must name each of `parts`.
    #[track_caller]
    pub(crate) fn fails_with(&self, parts: &[&str]) {
        let failures = self.reaches("FAILED").failures();
        assert_eq!(failures.len(), 1);
        for part in parts {
            assert!(failures[0].contains(part), "it did not say {part:?}");
        }
    }

    pub(crate) fn failures(&self) -> Vec<String> {
        let entries = items(self.read("/exceptions")["exceptionHistory"]["entries"].take());
        entries.iter().map(|entry| text(&entry["stacktrace"])).collect()
    }

    /// Waits until it has completed `count` checkpoints more than now.
    #[track_caller]
    pub(crate) fn advances(&self, count: u64) -> &Self {
        let completed = || self.read("/checkpoints")["counts"]["completed"].as_u64().unwrap_or(0);
        let wanted = completed() + count;
        self.wait_for("it completes checkpoints", || completed() >= wanted);
        self
    }

    /// The TaskManagers that run its subtasks.
    pub(crate) fn hosts(&self) -> BTreeSet<String> {
        let vertices = items(self.read("")["vertices"].take());
        let subtasks = vertices.iter().flat_map(|vertex| {
            items(self.read(&format!("/vertices/{}", text(&vertex["id"])))["subtasks"].take())
        });
        subtasks.map(|subtask| text(&subtask["taskmanager-id"])).collect()
    }

    /// Stops it with a savepoint in `folder`, and returns that. If it `drains`, its time ends.
    #[track_caller]
    pub(crate) fn stop(&self, folder: &Path, drains: bool) -> String {
        // A subtask that has no more to read declines a savepoint while it closes, which takes a
        // checkpoint.
        self.advances(3);
        let request = self.cluster.request(Method::POST, &format!("{}/stop", self.path));
        let body = json!({ "drain": drains, "targetDirectory": folder });
        let id = text(&Answer::to(request.json(&body)).is(202).json()["request-id"]);
        let outcome = || self.read(&format!("/savepoints/{id}"))["operation"].take();
        self.wait_for("it has a savepoint", || !outcome().is_null());
        assert!(outcome()["location"].is_string(), "{:.3000}", outcome().to_string());
        self.reaches("FINISHED");
        text(&outcome()["location"])
    }

    pub(crate) fn cancel(&self) -> &Self {
        self.cluster.request(Method::PATCH, &self.path).send().ok();
        self
    }
}

impl Drop for FlinkJob<'_> {
    fn drop(&mut self) {
        if thread::panicking() && self.cluster.request(Method::GET, "/").send().is_ok() {
            self.failures().iter().rev().take(2).for_each(|failure| eprintln!("{failure}"));
        }
        self.cancel();
    }
}

fn items(array: Value) -> Vec<Value> {
    serde_json::from_value(array).unwrap_or_default()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).to_owned()
}
