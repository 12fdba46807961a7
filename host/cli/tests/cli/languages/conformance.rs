//! What the conformance operator of every SDK must do.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::toolchain::built;
use super::{cases, commands};
use crate::recovery::rig::was_killed;
use crate::support::Project;

const JOB: &str = r#"
name = "conformance"
checkpoints = { dir = "checkpoints", interval = "100ms" }

[sources]
commands = { type = "file", path = "commands.jsonl", time = { field = "t", format = "millis" } }
rules = { type = "file", path = "rules.jsonl" }
raw = { type = "generator", count = 0 }

[operators.it]
use = "./it.wasm"
on_error = "skip"
limits = { call = "5m" }
inputs.commands = { from = "commands", key = "k" }
inputs.rules = { from = "rules", broadcast = true, preload = true }
inputs.raw = { from = "raw", key = "key" }

[sinks]
out = { type = "file", input = "it", path = "out" }
side = { type = "discard", input = "it.side" }
"#;

fn operator(language: &str) -> PathBuf {
    built(&format!("sdk/{language}/conformance"))
}

fn project_with(commands: &[Value]) -> Project {
    let project = Project::new(JOB);
    let lines = |records: &[Value]| records.iter().map(|it| format!("{it}\n")).collect::<String>();
    project.write("commands.jsonl", lines(commands));
    project.write("rules.jsonl", lines(&commands::rules()));
    project
}

pub(super) fn pass_the_cases(language: &str) {
    cases::pass(operator(language), "sdk/conformance/cases");
}

/// One run per language, each at another parallelism. All but the last are killed.
pub(super) fn survive_kills(languages: &[&str]) {
    let commands = commands::generate(4000);
    let project = project_with(&commands);
    for (run, language) in languages.iter().enumerate() {
        fs::copy(operator(language), project.path("it.wasm")).unwrap();
        let parallelism = format!("parallelism={}", [2, 3, 1][run % 3]);
        if run + 1 == languages.len() {
            project.run(&["--set", &parallelism]).exits(0).says(&["Resum"]);
            break;
        }
        // Slow enough that input is left for the runs to come.
        let flags = ["--set", &parallelism, "--set", "sources.commands.rate=20"];
        let committed = || project.committed("out").lines().count();
        let before = committed();
        let mut process = project.start(&flags);
        process.wait_for("it commits replies", |_| committed() > before + 25);
        was_killed(process.kill());
    }
    assert_eq!(by_key(project.committed("out").records()), by_key(commands::replies(&commands)));
    let failing = commands.iter().filter(|command| command["op"] == "fail").count();
    assert_eq!(project.report()["since_start"]["errors"], failing);
}

fn by_key(replies: Vec<Value>) -> BTreeMap<String, Vec<Value>> {
    let mut keys: BTreeMap<_, Vec<_>> = BTreeMap::new();
    replies
        .into_iter()
        .for_each(|reply| keys.entry(reply["key"].to_string()).or_default().push(reply));
    keys
}

/// More bytes leave the guest than its memory may hold, in far more calls than it takes for a
/// garbage collector to start.
pub(super) fn soak(language: &str) {
    const RECORDS: usize = 70_000;
    let text = "x".repeat(4000);
    let command = |n| json!({ "op": "side", "k": n % 100, "t": n, "text": text });
    let project = project_with(&Vec::from_iter((0..RECORDS).map(command)));
    fs::copy(operator(language), project.path("it.wasm")).unwrap();
    let ended = project.run(&["--verbose", "--set", "parallelism=1"]);

    let discards = ended.exits(0).stderr.lines().filter(|line| line.contains("discarded"));
    let (leaks, traps): (Vec<_>, Vec<_>) = discards.partition(|line| line.contains("has crept"));
    assert_eq!(traps, [""; 0]);
    // componentize-py leaks what leaves the guest, and the host must step in before the limit.
    assert_eq!(!leaks.is_empty(), language == "python", "{leaks:?}");
    let report = project.report();
    assert_eq!([&report["records_out"], &report["errors"]], [RECORDS, 0]);
}
