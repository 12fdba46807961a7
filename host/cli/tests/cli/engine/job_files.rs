//! The forms of a job file, `--set`, secrets, and what is said of mistakes.

use serde_json::json;

use super::fixtures::{ids, lines, set, with_witness};
use super::numbering;
use crate::support::Project;

const JOB: &str = r#"name = "delays"

[sources.flights]
type = "file"
path = "flights.csv"
types = { delay = "int" }
time = { field = "hour" }

[operators.hourly]
use = "window"
input = "flights"
key = "origin"

[operators.hourly.config]
size = "1h"
aggregates = { worst = "max(delay)" }

[sinks.out]
type = "stdout"
input = "hourly"
"#;

fn flights(job: &str) -> Project {
    let project = with_witness(job);
    project.write("flights.csv", "origin,hour,delay\nJFK,2013-02-08 10:00,4\n");
    project
}

/// What `run` and `check` both say of a bad job.
#[track_caller]
fn refusal(job: &str, settings: &[&str]) -> String {
    let project = flights(job);
    let [run, check] = ["run", "check"].map(|command| {
        let ended = project.rillgate(&[&[command, "job.toml"], &set(settings)[..]].concat());
        assert_eq!(ended.exits(2).stdout, "");
        ended.stderr
    });
    assert_eq!(run, check);
    assert!(!project.path(".rillgate").exists());
    let folder = project.path("").canonicalize().expect("the project's folder");
    run.replace(&folder.display().to_string(), "PROJECT")
}

#[track_caller]
fn refusals(edits: &[(&str, &str)]) -> String {
    let refuse = |(right, wrong): &(&str, &str)| refusal(&JOB.replacen(right, wrong, 1), &[]);
    lines(edits.iter().map(refuse))
}

#[test]
fn a_slip_of_the_pen_is_shown_at_its_line_with_the_nearest_word() {
    insta::assert_snapshot!(refusals(&[
        ("types =", "tpyes ="),
        ("[sinks.out]", "[sink.out]"),
        ("\"window\"", "\"windwo\""),
        ("input = \"flights\"", "input = \"flight\""),
        ("input = \"hourly\"", "input = \"hourly.lat\""),
        ("size =", "sise ="),
        ("max(", "maks("),
        ("{ delay =", "{ dealy ="),
    ]));
}

#[test]
fn a_bad_value_is_shown_at_its_line() {
    insta::assert_snapshot!(refusals(&[
        ("\"flights.csv\"", "\"flights.csv"),
        ("\"flights.csv\"", "\"flihgts.csv\""),
        ("\"1h\"", "3600"),
        ("\n\n", "\nparallelism = 0\n"),
        ("key = \"origin\"", "key = { env = \"KEY\" }"),
    ]));
}

#[test]
fn a_graph_that_cannot_run_is_shown_at_its_node() {
    insta::assert_snapshot!(refusals(&[
        ("input = \"flights\"", "input = [\"flights\", \"hourly\"]"),
        ("key = \"origin\"", "on_error = \"dead-letter\""),
        ("time = { field = \"hour\" }\n", ""),
        ("\n\n", "\nkey_groups = 2\nparallelism = 3\n\n"),
    ]));
}

#[test]
fn a_mistake_in_a_flag_is_shown_in_the_flag() {
    let flags = ["parallelism", "checkpoints.intervall=1s", "checkpoints.interval=5"];
    insta::assert_snapshot!(lines(flags.map(|flag| refusal(JOB, &[flag]))));
}

#[test]
fn a_line_that_is_unfit_for_a_terminal_is_named_and_not_quoted() {
    let long = format!("nulls = ['{}'] }}", "x".repeat(70_000));
    for line in [&long, "\u{1b}[2J = 1"] {
        let said = refusal(&JOB.replacen("time =", &format!("{line}\ntime ="), 1), &[]);
        assert!(said.contains("job.toml:7: this is not valid TOML"), "{said}");
        assert_eq!(said.lines().count(), 1, "{said}");
    }
}

#[test]
fn a_job_file_may_be_saved_as_windows_does() {
    let job = JOB.replace("delays", "verspätet").replace('\n', "\r\n");
    let project = flights("");
    let marked = format!("\u{feff}{job}");
    let utf16 = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
    for contents in [marked.into_bytes(), utf16] {
        project.write("job.toml", contents);
        let ended = project.rillgate(&["check", "job.toml"]);
        assert_eq!(ended.exits(0).stdout, "`verspätet` is a valid job of 3 nodes\n");
    }

    project.write("job.toml", Vec::from_iter(job.chars().map(|latin1| latin1 as u8)));
    project.run(&[]).exits(2).says(&["line 1 of job.toml is not UTF-8"]);
}

#[test]
fn a_job_may_be_json() {
    let job = json!({
        "name": "numbers",
        "sources": { "numbers": { "type": "generator", "count": 5 } },
        "sinks": { "out": { "type": "file", "input": "numbers", "path": "out" } },
    });
    let project = Project::new("");
    project.write("job.json", format!("{job:#}").replace("count", "cuont"));
    let ended = project.rillgate(&["run", "job.json"]);
    ended.exits(2).says(&["job.json:6:", "did you mean `count`?"]);

    project.write("job.json", format!("// Five numbers\n{job:#}"));
    project.rillgate(&["run", "job.json"]).exits(2).says(&["job.json:1:", "not valid JSON"]);

    project.write("job.json", format!("{job:#}"));
    project.rillgate(&["run", "job.json"]).exits(0);
    assert_eq!(ids(&project, "out"), [0, 1, 2, 3, 4]);
}

#[test]
fn paths_are_relative_to_the_job_file_or_in_a_flag_to_the_current_folder() {
    let project = Project::new("");
    let job = r#"
name = "paths"
sources.events = { type = "file", path = "in.jsonl" }
sinks.first = { type = "file", input = "events", path = "first" }
sinks.second = { type = "file", input = "events", path = "unused" }
"#;
    project.write("jobs/job.toml", job);
    project.write("jobs/in.jsonl", lines([json!({ "id": 1 })]));
    project.rillgate(&["run", "jobs/job.toml", "--set", "sinks.second.path=second"]).exits(0);

    assert_eq!([ids(&project, "jobs/first"), ids(&project, "second")], [[1], [1]]);
    assert!(project.path("jobs/.rillgate/jobs/paths/chk-1").is_dir());
    assert!(!project.path("jobs/unused").exists());
}

#[test]
fn a_job_that_would_read_its_own_files_is_refused() {
    let cases = [
        ("data", "sinks.out.path=data", true),
        ("data", "sinks.out.path=data/new/out", true),
        ("data", "sinks.out.path=link/../data/out", true),
        ("link", "sinks.out.path=data/out", true),
        ("data/*", "sinks.out.path=data/out", true),
        ("data/*.jsonl", "sinks.out.path=data", true),
        ("**/*.jsonl", "sinks.out.path=out", true),
        ("data", "checkpoints.dir=data/checkpoints", true),
        ("data", "sinks.out.path=data/_out", false),
        ("data", "sinks.out.path=data-out", false),
        ("data/in.jsonl", "sinks.out.path=data", false),
        ("data/*.jsonl", "sinks.out.path=data/out", false),
        ("data/**/in*.jsonl", "sinks.out.path=data/out", false),
    ];
    let project = with_witness(numbering::JOB);
    project.write("data/in.jsonl", "");
    std::os::unix::fs::symlink("data", project.path("link")).unwrap();
    for (input, setting, is_refused) in cases {
        let input = format!("sources.events.path={input}");
        let ended = project.rillgate(&["check", "job.toml", "--set", &input, "--set", setting]);
        let said = ended.stderr.contains("source `events` would read the ");
        assert_eq!(said, is_refused, "{input} and {setting}: {}", ended.stderr);
        ended.exits(if is_refused { 2 } else { 0 });
    }

    let input = "--set=sources.events.path=data";
    let ended = project.rillgate(&["run", "job.toml", input, "--report", "data/report.json"]);
    ended.exits(2).says(&["would read the report as input"]);
    assert!(!project.path("data/report.json").exists());
}

#[test]
fn a_flag_takes_plain_text_where_the_job_wants_text() {
    let project = numbering::project();
    project.run(&set(&["sinks.out.path=2024", "checkpoints.dir=2024-01-31"])).exits(0);
    assert_eq!(project.committed("2024").lines().count(), numbering::RECORDS as usize);
    assert!(project.path("2024-01-31/log").is_dir());
}
