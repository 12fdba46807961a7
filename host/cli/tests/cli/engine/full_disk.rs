//! Running out of disk or files. A limit on file size stands in for a full disk, as it needs no
//! rights.

use std::process::Command;

use super::fixtures::{checkpoints, integer, pairs, set, sorted, with_witness};
use super::numbering;
use crate::support::{Ended, Process, Project};

/// Runs `command` from a shell that first does `prelude`.
fn run_after(prelude: &str, command: &Command) -> Ended {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(format!(r#"{prelude} && exec "$@""#)).arg("sh");
    shell.arg(command.get_program()).args(command.get_args());
    shell.current_dir(command.get_current_dir().expect("the project's folder")).env_clear();
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Process::spawn(shell).wait()
}

/// Runs the job with no file allowed to pass `kib`. The image of a guest's memory is a file too.
fn run_with_room(project: &Project, kib: u32, settings: &[&str]) -> Ended {
    run_after(&format!("ulimit -f {}", 2 * kib), &project.run_command(&set(settings)))
}

#[test]
fn an_operator_is_not_blamed_for_what_the_system_refuses_the_host() {
    let ended = run_with_room(&numbering::project(), 2, &[]);
    ended.exits(2).says(&["the host could not make an instance", "File too large"]);
}

#[test]
fn a_sink_without_room_fails_the_job_and_its_checkpoint_still_serves() {
    let project = numbering::project();
    numbering::stop_early(&project);
    let committed = project.committed("out");

    let more_output = "sinks.out.input=['number', 'events']";
    let ended = run_with_room(&project, 100, &[more_output, "checkpoints.interval=1h"]);
    ended.exits(1).says(&["sink `out`", "/out/.part-", "File too large"]);
    assert_eq!(project.committed("out"), committed);

    numbering::assert_resumes(&project, &[]);
}

#[test]
fn a_low_soft_limit_on_open_files_does_not_hold_a_job_back() {
    let project = numbering::project();
    let command = project.run_command(&set(&["parallelism=16", "restart.strategy=none"]));
    run_after("ulimit -S -n 32", &command).exits(0);
    assert_eq!(pairs(&project, "out"), numbering::expected(None));
}

#[test]
fn standard_output_on_a_full_device_fails_the_job() {
    let project = numbering::project();
    let command = project.run_command(&set(&["sinks.out={ type = 'stdout', input = 'number' }"]));
    let ended = run_after("exec >/dev/full", &command);
    ended.exits(1).says(&["sink `out`", "standard output", "No space left on device"]);
}

#[test]
fn checkpoints_without_room_fail_the_job_and_the_last_one_still_serves() {
    let project = numbering::project();
    numbering::stop_early(&project);
    let committed = project.committed("out");

    // The definition is part of each checkpoint, and only this makes one too large.
    let padding = format!("operators.number.config.quotes={}", "x".repeat(120 << 10));
    let ended = run_with_room(&project, 100, &[&padding, "checkpoints.tolerable_failures=2"]);
    ended.exits(1).says(&["/checkpoints/", "File too large", "`checkpoints.tolerable_failures`"]);
    assert_eq!(project.committed("out"), committed);
    let report = project.report();
    let statuses = report["checkpoints"].as_array().unwrap().iter().map(|entry| &entry["status"]);
    assert_eq!(Vec::from_iter(statuses), ["failed"; 3]);

    numbering::assert_resumes(&project, &[]);
}

#[test]
fn working_state_without_room_fails_the_job_and_its_checkpoint_still_serves() {
    let project = with_witness(
        r#"
name = "hoard"
parallelism = 1
checkpoints = { dir = "checkpoints", interval = "50ms" }
state.dir = "scratch"
sources.events = { type = "generator", count = 120000, keys = 60000, time.field = "ts" }
sinks.out = { type = "file", input = "hoard", path = "out" }

[operators.hoard]
use = "window"
input = "events"
key = "key"
config = { size = "1d", aggregates = { ids = "collect(id)", values = "collect(value)" } }
"#,
    );
    let mut process = project.start(&set(&["sources.events.rate=50"]));
    process.wait_for("there is a checkpoint", |_| !checkpoints(&project).is_empty());
    process.stop().exits(3);

    // A small cache makes it write state long before it has any output.
    let ended = run_with_room(&project, 600, &["state.memory=1MiB", "checkpoints.interval=1h"]);
    ended.exits(1).says(&["operator `hoard`", "/scratch/", "File too large"]);
    assert_eq!(project.report()["restarts"], 0);

    project.run(&[]).exits(0).says(&["Resuming"]);
    let windows = project.committed("out").records();
    let ids = windows.iter().map(|window| [0, 1].map(|index| integer(&window["ids"][index])));
    assert_eq!(sorted(ids), Vec::from_iter((0..60_000).map(|id| [id, id + 60_000])));
}
