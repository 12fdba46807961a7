//! State that comes and goes.

use super::fixtures::{checkpoints, integer, node_report};
use crate::support::Project;

const SESSIONS: i64 = 60_000;

/// Each visit is a session of its own. The heartbeat keeps checkpoints coming after the last.
const JOB: &str = r#"
name = "sessions"
parallelism = 2
checkpoints = { dir = "checkpoints", interval = "200ms" }
state.memory = "2MiB"
sources.heartbeat = { type = "generator", rate = 1 }
sinks.out = { type = "discard", input = ["sessions", "heartbeat"] }

[sources.visits]
type = "generator"
count = 60000
time = { field = "ts", max_delay = "0s" }

[operators.sessions]
use = "window"
input = "visits"
key = "id"
config = { gap = "20s", aggregates.visits = "count()" }
"#;

#[test]
fn after_many_short_sessions_state_returns_to_empty() {
    let project = Project::new(JOB);
    let mut process = project.start(&[]);
    process.wait_for("a checkpoint has all sessions behind it, and no rows", |_| {
        checkpoints(&project).iter().any(|checkpoint| {
            let mut nodes = checkpoint["body"]["nodes"].as_array().unwrap().iter();
            let mut files = checkpoint["files"].as_array().unwrap().iter();
            nodes
                .any(|node| node["name"] == "sessions" && node["counts"]["records_out"] == SESSIONS)
                && files.all(|file| !file["path"].as_str().unwrap().ends_with(".sst"))
        })
    });
    process.stop().exits(0);

    let sessions = node_report(&project, "sessions");
    assert_eq!([&sessions["records_out"], &sessions["late"]], [SESSIONS, 0]);
    let report = project.report();
    let entries = report["checkpoints"].as_array().unwrap();
    let sizes = Vec::from_iter(entries.iter().map(|entry| integer(&entry["state_bytes"])));
    let (&largest, &last) = (sizes.iter().max().unwrap(), sizes.last().unwrap());
    assert!(largest > last, "no session was ever stored: {sizes:?}");
    project.rillgate(&["check", "job.toml"]).exits(0);
}
