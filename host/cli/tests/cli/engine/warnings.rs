//! Slips that fail no record, and so would go unnoticed.

use super::fixtures::set;
use super::numbering;
use crate::support::Project;

const WORST: &str = r#"
name = "worst"
checkpoints.dir = "checkpoints"
sources.flights = { type = "file", path = "in", types.delay = "int", time.field = "time" }
sinks.out = { type = "file", input = "hourly", path = "out" }

[operators.hourly]
use = "window"
input = "flights"
key = "origin"
config = { size = "1h", aggregates.worst = "max(delay)" }
"#;
const FLIGHTS: &str = "origin,time,delay\nJFK,2013-02-07 10:00,93\nJFK,2013-02-07 11:00,120\n";

fn flights() -> Project {
    let project = Project::new(WORST);
    project.write("in/a.csv", FLIGHTS);
    project
}

#[test]
fn check_finds_misspelt_fields_in_the_first_records() {
    let project = flights();
    let check = |setting| project.rillgate(&["check", "job.toml", "--set", setting]);
    assert_eq!(check("parallelism=1").exits(0).stderr, "");
    check("operators.hourly.key=orign").exits(0).says(&["`orign`", "did you mean `origin`?"]);
    check("sources.flights.time.field=tme").exits(2).says(&["`tme`", "did you mean `time`?"]);
}

#[test]
fn the_greatest_of_numbers_that_are_text_gets_a_warning() {
    let project = flights();
    assert!(!project.run(&[]).exits(0).stderr.contains("warning"));
    let untyped = project.run(&["--fresh", "--set", "sources.flights.types={}"]);
    untyped.exits(0).says(&["max(delay) compares the text \"93\"", "`types`"]);
}

#[test]
fn a_finished_job_names_new_input_and_changed_settings() {
    let project = flights();
    project.run(&[]).exits(0);
    assert!(!project.run(&[]).exits(0).stderr.contains("warning"));
    project.write("in/b.csv", FLIGHTS);
    let again = project.run(&set(&["sinks.out.path=elsewhere"]));
    again.exits(0).says(&["already finished", "stays unread: `b.csv`", "then: `sinks.out.path`"]);
}

#[test]
fn a_finished_job_with_another_window_is_pointed_to_fresh() {
    let project = flights();
    project.run(&[]).exits(0);
    let daily = set(&["operators.hourly.config.size=1d", "sinks.out.path=daily"]);
    let refused = project.run(&daily);
    assert!(!refused.exits(2).says(&["only --fresh"]).stderr.contains("migration"));
    project.run(&[&daily[..], &["--fresh"]].concat()).exits(0);
    assert_eq!(project.committed("daily").records()[0]["worst"], 120);
}

#[test]
fn another_jobs_checkpoints_are_taken_only_on_request() {
    let project = numbering::project();
    numbering::stop_early(&project);
    let refused = project.run(&set(&["name=copy"]));
    refused.exits(2).says(&["holds the checkpoints of the job `numbering`"]);
    let latest = refused.stderr.split("--from ").nth(1).unwrap().trim();
    project.run(&["--set", "name=copy", "--from", latest]).exits(0);
    assert_eq!(super::fixtures::pairs(&project, "out"), numbering::expected(None));
}

#[test]
fn a_mistyped_checkpoint_gets_the_names_of_those_that_exist() {
    let project = flights();
    project.run(&set(&["checkpoints.interval=1h"])).exits(0);
    let refused = project.run(&["--from", "checkpoints/chk-7"]);
    refused.exits(2).says(&["there is no checkpoint", "chk-7", "has chk-1"]);
}
