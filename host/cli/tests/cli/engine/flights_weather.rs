//! The flights-weather example against DuckDB.

use std::fs;

use serde_json::{Value, json};

use super::fixtures::set;
use crate::support::{Project, python, repository};

const CHECK: &str = "examples/flights-weather/check.py";

#[test]
fn the_whole_year_joined_with_its_weather_equals_duckdb() {
    let job = fs::read_to_string(repository("examples/flights-weather/job.toml")).unwrap();
    let project = Project::new(&job);
    python(CHECK, &[&"data", &project.path("")]);

    project.run(&set(&["parallelism=2", "sources.flights.path=flights.csv"])).exits(0);

    let report = project.report();
    assert_eq!([&report["records_out"], &report["late"], &report["errors"]], [336_776, 0, 0]);
    let [flights, weather, out] =
        ["flights.csv", "weather.csv", "data/out"].map(|name| project.path(name));
    let verdict = python(CHECK, &[&"output", &flights, &weather, &out]);
    assert_eq!(
        serde_json::from_str::<Value>(&verdict).unwrap(),
        json!({ "ok": true, "expected": 336_776, "without_weather": 1556, "missing": 0, "extra": 0 })
    );
}
