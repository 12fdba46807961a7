//! Settings from the environment, which are never shown or stored.

use std::fs;
use std::path::Path;

use super::fixtures::{lines, set};
use super::numbering;
use crate::support::Process;

const SECRET: &str = "correct-horse-battery";

fn assert_no_file_holds_the_secret(folder: &Path) {
    for entry in fs::read_dir(folder).expect("a folder").flatten() {
        if entry.path().is_dir() {
            assert_no_file_holds_the_secret(&entry.path());
        } else {
            let contents = fs::read(entry.path()).expect("a file");
            assert!(!String::from_utf8_lossy(&contents).contains(SECRET), "{entry:?} holds it");
        }
    }
}

#[test]
fn a_secret_reaches_the_operator_and_is_never_shown_or_stored() {
    let project = numbering::project();
    let records =
        [(1, "say"), (2, "fail")].map(|(id, command)| numbering::record(id, Some(command)));
    project.write("in.jsonl", lines(records));
    let dead = "sinks.dead={ type = 'file', input = 'number.errors', path = 'dead' }";
    let cases: [(&[&str], i32); 2] =
        [(&[], 1), (&["operators.number.on_error=dead-letter", dead], 0)];
    for (settings, status) in cases {
        let quote = set(&["operators.number.config.quotes={ env = 'PASSWORD' }"]);
        let mut command = project.run_command(&[quote, set(settings)].concat());
        command.env("PASSWORD", SECRET);
        let ended = Process::spawn(command).wait();

        ended.exits(status).says(&[r#"told to fail with "[secret]""#]);
        assert!(!ended.stderr.contains(SECRET), "{}", ended.stderr);
        assert_no_file_holds_the_secret(&project.path(""));
    }
}

#[test]
fn a_secret_in_the_wrong_place_is_not_shown() {
    let places = [
        "parallelism",
        "checkpoints.interval",
        "sources.events.type",
        "sources.events.path",
        "operators.number.use",
        "operators.number.input",
        "operators.number.config.role",
    ];
    let project = numbering::project();
    for place in places {
        let mut command = project.run_command(&set(&[&format!("{place}={{ env = 'PASSWORD' }}")]));
        command.env("PASSWORD", SECRET);
        let ended = Process::spawn(command).wait();
        assert!(!ended.exits(2).stderr.contains(SECRET), "{}", ended.stderr);
        assert_no_file_holds_the_secret(&project.path(""));
    }
}

#[test]
fn a_secret_checkpoint_location_is_not_shown() {
    let project = numbering::project();
    let dir = "--set=checkpoints.dir={ env = 'LOCATION' }";
    for mut command in [project.run_command(&[dir]), project.command(&["check", "job.toml", dir])] {
        command.env("LOCATION", SECRET);
        let ended = Process::spawn(command).wait();
        let shown = ended.exits(0).stdout.clone() + &ended.stderr;
        assert!(shown.contains("[secret]") && !shown.contains(SECRET), "{shown}");
    }
    assert_no_file_holds_the_secret(&project.path(""));
}

#[test]
fn the_help_of_a_refusal_hides_a_secret_checkpoint_location() {
    let project = super::numbering::project();
    let run = |name| {
        let place = r#"checkpoints.dir={ env = "PLACE" }"#;
        let mut command = project.run_command(&["--set", place, "--set", name]);
        command.env("PLACE", "hidden-place");
        Process::spawn(command).wait()
    };
    run("name=first").exits(0);
    let refused = run("name=second");
    refused.exits(2).says(&["--from", "[secret]"]);
    assert!(!refused.stderr.contains("hidden-place"), "{}", refused.stderr);
}
