//! Faults that other engines have shipped, with requests as the input.

use std::fs;

use serde_json::json;

use super::rig::{Client, Definition, copying, ids, lines, origin, run_command, start};
use crate::recovery::rig::was_killed;
use crate::support::{Process, Project};

/// It has a checkpoint only when it stops, and keeps no record that it need not.
fn sparing() -> Definition {
    let job = copying("out".as_ref()).with("sources.events.keep_records", 0);
    job.with("checkpoints", json!({ "dir": "checkpoints", "interval": "1h" }))
}

/// Sends one request to a new process.
fn post_to_new(project: &Project, flags: &[&str], body: &str) -> Process {
    let (process, client) = start(project, flags);
    assert_eq!(client.insist(&body.replace('\n', ""), body)["duplicate"], false);
    process
}

#[test]
fn a_kill_at_any_step_of_a_checkpoint_leaves_each_record_once() {
    for point in ["barrier", "snapshot", "metadata", "commit"] {
        let project = Project::new(&sparing().toml());
        let mut command = run_command(&project, &[]);
        command.env("RILLGATE_KILL_AT", point);
        let mut process = Process::spawn(command);
        Client::of(&origin(&mut process)).insist("a", &lines(0..3));
        was_killed(process.stop());

        let (process, client) = start(&project, &["--drain"]);
        assert_eq!(client.insist("a", &lines(0..3))["duplicate"], true);
        client.insist("b", &lines(3..5));
        process.stop().exits(0);
        assert_eq!(ids(&project.committed("out")), [0, 1, 2, 3, 4], "{point}");
    }
}

#[test]
fn the_split_has_one_reader_after_a_rescale_and_a_kill() {
    let project = Project::new(&sparing().toml());
    post_to_new(&project, &["--set", "parallelism=4"], &lines(0..2)).stop().exits(0);
    was_killed(post_to_new(&project, &["--set", "parallelism=8"], &lines(2..4)).kill());
    post_to_new(&project, &["--set", "parallelism=8", "--drain"], &lines(4..6)).stop().exits(0);
    assert_eq!(ids(&project.committed("out")), Vec::from_iter(0..6));
}

#[test]
fn a_rewind_outlasts_a_kill_and_reads_again_all_that_followed_its_checkpoint() {
    let project = Project::new(&sparing().toml());
    post_to_new(&project, &[], &lines(0..2)).stop().exits(0);
    let entries = fs::read_dir(project.path("checkpoints")).unwrap().map(|it| it.unwrap().path());
    let first = entries.filter(|entry| entry.join("metadata.json").exists()).max().unwrap();
    post_to_new(&project, &[], &lines(2..4)).stop().exits(0);
    let before = project.committed("out");

    was_killed(post_to_new(&project, &["--from", first.to_str().unwrap()], &lines(4..5)).kill());
    post_to_new(&project, &["--drain"], &lines(5..6)).stop().exits(0);
    assert_eq!(ids(&project.committed("out").since(&before)), [2, 3, 4, 5]);
}

#[test]
fn a_stop_keeps_the_watermark_and_the_open_window_which_a_drain_fires_once() {
    let config = json!({ "size": "10s", "bounds": "millis", "aggregates": { "n": "count()" } });
    let window = json!({ "use": "window", "input": "events", "key": "user", "config": config });
    let job = sparing().with("operators.windows", window).with("sinks.out.input", "windows");
    let job = job.with("sources.events.time", json!({ "field": "at", "max_delay": "1s" }));
    let project = Project::new(&job.toml());
    let at = |seconds: &[u32]| {
        let record = |second| json!({ "user": 1, "at": format!("1970-01-01T00:00:{second:02}Z") });
        json!(Vec::from_iter(seconds.iter().map(record))).to_string()
    };
    let windows = || {
        let records = project.committed("out").records();
        json!(Vec::from_iter(records.iter().map(|it| [&it["window_start"], &it["n"]])))
    };

    post_to_new(&project, &[], &at(&[1, 2, 12])).stop().exits(0);
    assert_eq!(windows(), json!([[0, 2]]));
    post_to_new(&project, &["--drain"], &at(&[3, 15, 16])).stop().exits(0);
    assert_eq!(windows(), json!([[0, 2], [10_000, 3]]));
    assert_eq!(project.report()["late"], 1);
}
