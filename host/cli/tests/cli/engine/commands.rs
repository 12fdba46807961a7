//! What `run`, `check` and `build` print, write and exit with.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::fixtures::{ids, integer, lines, node_report, pairs, set, sorted};
use super::numbering::{self, CRAWL, RECORDS};
use crate::support::{Process, Project, repository};

const NUMBERS: &str = r#"
name = "numbers"
parallelism = 3
checkpoints.interval = "50ms"
sources.numbers = { type = "generator", keys = 10 }
sinks.out = { type = "file", input = "numbers", path = "out" }
"#;

#[test]
fn the_report_counts_records_and_describes_each_checkpoint() {
    let project = numbering::project();
    let ended = project.run(&[]);
    ended.exits(0).says(&["Starting `numbering` anew", "finished", "6,000 records in, 6,000 out"]);

    let report = project.report();
    assert_eq!(report["status"], "finished");
    let counts = ["records_in", "records_out", "late", "errors", "restarts"];
    assert_eq!(counts.map(|name| integer(&report[name])), [RECORDS, RECORDS, 0, 0, 0]);
    let checkpoints = report["checkpoints"].as_array().unwrap();
    assert!(checkpoints.is_sorted_by(|a, b| integer(&a["id"]) < integer(&b["id"])));
    let last = checkpoints.last().unwrap();
    assert_eq!([&last["status"], &last["kind"]], ["completed", "final"]);
    assert_eq!([&last["unaligned"], &last["failure"]], [&json!(false), &Value::Null]);
    assert!(last["triggered_at"].as_str().unwrap().ends_with('Z'));
    assert!(last["duration_ms"].as_f64() > Some(0.0));
    let uploaded: i64 = checkpoints.iter().map(|entry| integer(&entry["uploaded_bytes"])).sum();
    assert!((1..=uploaded).contains(&integer(&last["state_bytes"])), "{report}");
    assert_eq!(last["in_flight_bytes"], 0);
    assert!(project.path(last["path"].as_str().unwrap()).join("metadata.json").is_file());
}

#[test]
fn a_bad_job_has_a_report_too() {
    let project = Project::new("name = 'nothing'");
    project.run(&[]).exits(2);
    assert_eq!(project.report()["status"], "failed");
    assert!(project.report()["failure"].as_str().unwrap().contains("the job has no source"));
}

#[test]
fn bad_arguments_exit_with_2() {
    let project = numbering::project();
    let cases: [(&[&str], &str); 6] = [
        (&["run"], "<JOB>"),
        (&["run", "other.toml"], "other.toml"),
        (&["run", "witness.wasm"], "witness.wasm"),
        (&["run", "job.toml", "--frsh"], "--fresh"),
        (&["run", "job.toml", "--from", "nowhere"], "nowhere"),
        (&["run", "job.toml", "--report", "."], "the report"),
    ];
    for (arguments, named) in cases {
        project.rillgate(arguments).exits(2).says(&[named]);
    }
    assert!(!project.path("out").exists());
}

#[test]
fn a_bounded_job_that_is_stopped_exits_with_3() {
    let project = numbering::project();
    numbering::stop_early(&project);
    let report = project.report();
    assert_eq!(report["status"], "stopped");
    assert_eq!(report["records_in"], project.committed("out").lines().count());
}

#[test]
fn an_endless_job_that_is_stopped_exits_with_0_and_has_kept_to_its_rate() {
    let project = Project::new(NUMBERS);
    let mut process = project.start(&set(&["sources.numbers.rate=1000"]));
    process.wait_for("there is output", |_| project.committed("out").lines().count() >= 500);
    process.stop().exits(0).says(&["Stopping with a checkpoint", "`numbers` stopped"]);

    let report = project.report();
    let ids = BTreeSet::from_iter(ids(&project, "out"));
    assert_eq!((&report["status"], &report["records_in"]), (&json!("stopped"), &json!(ids.len())));
    // The rate is one a millisecond for all three subtasks together, and each may lead by a read.
    assert!(ids.len() as f64 <= report["duration_ms"].as_f64().unwrap() + 50.0, "{report}");
}

#[test]
fn the_stdout_sink_prints_whole_lines_and_nothing_else() {
    let project = Project::new(NUMBERS);
    let settings =
        ["sources.numbers.count=20000", "sinks.out={ type = 'stdout', input = 'numbers' }"];
    let ended = project.run(&set(&settings));
    let records = ended.exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap());
    let printed = records.map(|record: Value| (integer(&record["id"]), integer(&record["key"])));
    assert_eq!(sorted(printed), Vec::from_iter((0..20_000).map(|id| (id, id % 10))));
}

#[test]
fn the_discard_sink_counts_and_writes_nothing() {
    let project = Project::new(NUMBERS);
    let settings =
        ["sources.numbers.count=777", "sinks.out={ type = 'discard', input = 'numbers' }"];
    assert_eq!(project.run(&set(&settings)).exits(0).stdout, "");
    assert_eq!(node_report(&project, "out")["records_out"], 777);
    assert!(!project.path("out").exists());
}

#[test]
fn an_empty_input_finishes_with_no_output() {
    let project = numbering::project();
    project.write("in.jsonl", "");
    project.run(&[]).exits(0).says(&["0 records in, 0 out"]);
    assert_eq!(pairs(&project, "out"), []);
}

#[test]
fn an_operators_log_names_it_and_shows_debug_lines_on_request() {
    let project = numbering::project();
    project.write("in.jsonl", lines([numbering::record(1, Some("say"))]));
    let ended = project.run(&set(&["operators.number.config.quotes=hello"]));
    ended.exits(0).says(&["[number] told to say \"hello\"\n", "[number] warning: beware\n"]);
    assert!(!ended.stderr.contains("in confidence"));
    project.run(&["--fresh", "--verbose"]).exits(0).says(&["[number] in confidence\n"]);
}

#[test]
fn a_finished_job_writes_nothing_again_and_says_why() {
    let project = numbering::project();
    project.run(&[]).exits(0);
    let committed = project.committed("out");

    project.run(&[]).exits(0).says(&["`numbering` has already finished", "--fresh"]);
    assert_eq!(project.committed("out"), committed);
    let report = project.report();
    assert_eq!(report["status"], "finished");
    assert_eq!([&report["records_in"], &report["since_start"]["records_in"]], [0, RECORDS]);

    project.run(&["--fresh"]).exits(0).says(&["sink `out` already holds output", "repeat"]);
    project.committed("out").assert_extends(&committed);
    let twice = numbering::expected(None).into_iter().flat_map(|pair| [pair, pair]);
    assert_eq!(pairs(&project, "out"), Vec::from_iter(twice));
}

#[test]
fn a_second_process_is_refused_and_the_first_goes_on() {
    let project = numbering::project();
    let mut first = project.start(&CRAWL);
    first.wait_for("it has begun", |process| process.log().contains("Starting"));

    for flags in [&[][..], &["--fresh"]] {
        project.run(flags).exits(1).says(&["checkpoints", "in use by process"]);
    }

    let before = project.committed("out").lines().count();
    first.wait_for("it commits more", |_| project.committed("out").lines().count() > before);
    first.stop().exits(3);
    numbering::assert_resumes(&project, &[]);
}

#[test]
fn check_runs_nothing_and_names_the_checkpoint_that_fits() {
    let project = numbering::project();
    let ended = project.rillgate(&["check", "job.toml"]);
    assert_eq!(ended.exits(0).stdout, "`numbering` is a valid job of 3 nodes\n");
    assert!(!project.path("out").exists() && !project.path("checkpoints").exists());

    numbering::stop_early(&project);
    let ended = project.rillgate(&["check", "job.toml"]);
    assert!(ended.exits(0).stdout.contains("/checkpoints/chk-"), "{}", ended.stdout);
    numbering::assert_resumes(&project, &[]);
}

/// `rillgate build` with the environment of the tests, in which it finds Cargo.
fn build(project: &Project, folder: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rillgate"));
    command.args(["build", folder]).current_dir(project.path("")).env("CARGO_NET_OFFLINE", "true");
    command.env(
        "CARGO_TARGET_DIR",
        Path::new(env!("CARGO_TARGET_TMPDIR")).parent().expect("a folder"),
    );
    command
}

#[test]
fn build_makes_a_component_that_runs_and_shows_the_compilers_errors() {
    let project = Project::new(NUMBERS);
    let manifest = format!(
        "package = {{ name = 'first-ten', edition = '2024' }}\n\
         dependencies.rillgate-sdk.path = {:?}\n\
         [workspace]",
        repository("sdk/rust")
    );
    let source = "
        use rillgate_sdk::*;
        struct FirstTen(FieldId);
        impl Operator for FirstTen {
            type Input = Unread;
            fn open(setup: &mut Setup<Self>) -> Result<Self> { Ok(Self(setup.input().field(\"id\"))) }
            fn process(&self, cx: &Context, _: Unread) -> Result<()> {
                if let Field::Int(..10) = cx.field(self.0)? { cx.forward() } else { Ok(()) }
            }
        }
        export!(FirstTen);";
    project.write("first/Cargo.toml", manifest);
    project.write("first/Cargo.lock", fs::read(repository("Cargo.lock")).unwrap());
    project.write("first/src/lib.rs", source.replace("forward", "froward"));
    Process::spawn(build(&project, "first")).wait().exits(1).says(&["src/lib.rs:8", "froward"]);

    project.write("first/src/lib.rs", source);
    let ended = Process::spawn(build(&project, "first")).wait();
    assert!(ended.exits(0).stdout.starts_with("Built first/first_ten.wasm"), "{}", ended.stdout);

    let operator = "operators.first={ use = 'first/first_ten.wasm', input = 'numbers' }";
    project.run(&set(&[operator, "sinks.out.input=first", "sources.numbers.count=99"])).exits(0);
    assert_eq!(ids(&project, "out"), Vec::from_iter(0..10));
}

#[test]
fn build_of_a_folder_without_a_package_is_a_bad_argument() {
    let project = Project::new("");
    Process::spawn(build(&project, ".")).wait().exits(2).says(&["Cargo.toml"]);
    Process::spawn(build(&project, "nowhere")).wait().exits(2).says(&["nowhere"]);
}
