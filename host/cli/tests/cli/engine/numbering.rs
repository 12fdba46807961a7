//! A job with state that numbers each key's records of `in.jsonl`, and the right answer for it.

use serde_json::json;

use super::fixtures::{lines, pairs, with_witness};
use crate::support::Project;

pub(super) const JOB: &str = r#"
name = "numbering"
parallelism = 2
checkpoints = { dir = "checkpoints", interval = "50ms" }
sources.events = { type = "file", path = "in.jsonl" }
sinks.out = { type = "file", input = "number", path = "out" }

[operators.number]
use = "./witness.wasm"
input = "events"
key = "key"
config = { role = "number", obeys = "command" }
"#;

/// The line that a test may spoil. Under [`CRAWL`] no run lives to read it.
pub(crate) const FAR_LINE: i64 = 5_000;
pub(crate) const RECORDS: i64 = 6_000;
pub(super) const CRAWL: [&str; 2] = ["--set", "sources.events.rate=10"];
const KEYS: i64 = 7;

/// The record on a line of the input, whose `id` is the line's number.
pub(crate) fn record(id: i64, command: Option<&str>) -> String {
    json!({ "id": id, "key": id % KEYS, "command": command }).to_string()
}

pub(crate) fn project() -> Project {
    let project = with_witness(JOB);
    mend(&project);
    project
}

/// Writes the input with `text` on its far line.
pub(crate) fn spoil(project: &Project, text: &str) {
    let line = |id| if id == FAR_LINE { text.to_owned() } else { record(id, None) };
    project.write("in.jsonl", lines((1..=RECORDS).map(line)));
}

pub(super) fn mend(project: &Project) {
    spoil(project, &record(FAR_LINE, None));
}

/// Leaves a checkpoint that has state and committed output, from well before the far line.
pub(super) fn stop_early(project: &Project) {
    let mut process = project.start(&CRAWL);
    process.wait_for("output is committed", |_| project.committed("out").lines().count() > 0);
    process.stop().exits(3);
}

/// Resumes the job, and asserts that its whole output is that of an undisturbed run.
#[track_caller]
pub(super) fn assert_resumes(project: &Project, flags: &[&str]) {
    let before = project.committed("out");
    project.run(flags).exits(0).says(&["Resuming `numbering` from"]);
    project.committed("out").assert_extends(&before);
    assert_eq!(pairs(project, "out"), expected(None));
}

/// The output if the record with the id `without` takes no effect.
pub(crate) fn expected(without: Option<i64>) -> Vec<(i64, i64)> {
    let mut counts = [0; KEYS as usize];
    let number = |id| {
        counts[(id % KEYS) as usize] += 1;
        (id, counts[(id % KEYS) as usize])
    };
    (1..=RECORDS).filter(|&id| Some(id) != without).map(number).collect()
}
