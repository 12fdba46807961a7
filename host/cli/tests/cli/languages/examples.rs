//! Each example passes its cases, and its job writes what its folder `expected` holds.

use std::fs;

use serde_json::Value;

use super::cases;
use super::toolchain::built;
use crate::support::{Project, comparable, repository};

fn run(name: &str) {
    let folder = format!("examples/{name}");
    cases::pass(built(&folder), &format!("{folder}/tests"));

    let (project, folder) = (Project::empty(), repository(&folder));
    let job = folder.join("job.toml").display().to_string();
    let files = fs::read_dir(folder.join("expected")).unwrap().map(|file| file.unwrap().path());
    let files: Vec<_> = files.collect();
    let sinks: Vec<_> =
        files.iter().map(|file| file.file_stem().unwrap().to_str().unwrap()).collect();
    assert!(!sinks.is_empty());
    let paths = Vec::from_iter(sinks.iter().map(|sink| format!("--set=sinks.{sink}.path={sink}")));
    let mut arguments = vec!["run", &job, "--set=checkpoints.dir=checkpoints"];
    arguments.extend(paths.iter().map(String::as_str));
    project.rillgate(&arguments).exits(0);
    for (file, sink) in files.iter().zip(sinks) {
        let (expected, written) = (fs::read_to_string(file).unwrap(), project.committed(sink));
        assert_eq!(sorted(written.lines()), sorted(expected.lines()), "{sink}");
    }
}

/// A dead letter is compared by its record, as its place and its error hold paths.
fn sorted<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    comparable(lines.map(|line| {
        let mut record: Value = line.parse().unwrap();
        if record["error"].is_string() { record["record"].take() } else { record }
    }))
}

#[test]
fn card_fraud_in_python() {
    run("fraud");
}

#[test]
fn click_sessions_in_typescript() {
    run("click-sessions");
}

#[test]
fn silent_sensors_in_go() {
    run("silent-sensors");
}

#[test]
fn a_log_parser_in_c() {
    run("log-parser");
}

#[test]
fn an_operator_from_the_wit_alone() {
    run("wit-alone");
}
