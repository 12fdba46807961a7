//! The flights example against DuckDB.

use std::fs;

use serde_json::{Value, json};

use super::fixtures::set;
use crate::support::{Project, component, python, repository};

const ORACLE: &str = "examples/flights/oracle.py";

fn example(job: &str) -> Project {
    Project::new(&fs::read_to_string(repository("examples/flights").join(job)).expect("a job"))
}

#[test]
fn hourly_windows_over_the_whole_year_equal_duckdb() {
    let project = example("hourly.toml");
    python(ORACLE, &[&"data", &project.path("")]);

    project.run(&set(&["parallelism=2"])).exits(0);

    let report = project.report();
    assert_eq!([&report["records_in"], &report["late"], &report["errors"]], [336_776, 0, 0]);
    let verdict =
        python(ORACLE, &[&"hourly", &project.path("flights.csv"), &project.path("data/out")]);
    assert_eq!(
        serde_json::from_str::<Value>(&verdict).unwrap(),
        json!({ "ok": true, "expected": report["records_out"], "missing": 0, "extra": 0 })
    );
}

#[test]
fn the_demo_prints_duckdbs_answer_each_time() {
    let project = example("job.toml");
    let flights = repository("examples/flights/flights.csv");
    project.write("flights.csv", fs::read(&flights).unwrap());
    let operator = component("examples/flights/disruptions");
    project.write("disruptions/disruptions.wasm", fs::read(operator).unwrap());

    for _ in 0..2 {
        let ended = project.run(&[]);
        ended.exits(0).says(&["Starting `flights` anew", "5,197 records in"]);
        assert!(!ended.stderr.contains("warning"), "{}", ended.stderr);
        project.write("printed.txt", &ended.stdout);
        python(ORACLE, &[&"demo", &flights, &project.path("printed.txt")]);
    }
}
