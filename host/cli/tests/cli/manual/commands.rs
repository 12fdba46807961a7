//! Blocks of commands, as a reader would paste them into a shell.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use super::{blocks, pages};
use crate::engine::fixtures::lines;
use crate::support::{Ended, Process, Project, repository};

/// Keeps the manual's commands off the usual port, and ends what they leave running.
const PRELUDE: &str = r#"
set -euo pipefail
rillgate() {
    case "$*" in
    serve* | 'run job.toml') [ -z "$LISTENS" ] || exec "$RILLGATE" "$@" --listen "$RILLGATE_SERVER" ;;
    esac
    "$RILLGATE" "$@"
}
trap 'kill $(jobs -p) 2>/dev/null && wait; true' EXIT
"#;

/// The block of `page` that holds `words`.
fn block(page: &str, words: &str) -> String {
    blocks(page, "sh").into_iter().find(|block| block.contains(words)).expect("such a block")
}

/// Runs `script` in `project`, which stands for the home folder too.
fn paste(project: &Project, script: &str) -> Ended {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let script = script.replace("127.0.0.1:7420", &address).replace("~/", "./");
    // Python takes far longer to compile, and has tests of its own.
    let script = script.replace("--lang python", "--lang c");
    let mut shell = Command::new(repository("scripts/with-zig"));
    shell.args(["bash", "-c", &format!("{PRELUDE}{script}")]).current_dir(project.path(""));
    shell.env("RILLGATE", env!("CARGO_BIN_EXE_rillgate")).env("RILLGATE_SERVER", address);
    shell.env("LISTENS", if script.contains(" &") { "yes" } else { "" });
    shell.env("XDG_DATA_HOME", project.path(".data")).env_remove("RILLGATE_TOKEN");
    shell.env("no_proxy", "*");
    Process::spawn(shell).wait()
}

/// The README's job in `folder`, with its input.
fn with_readme_job(folder: &str) -> Project {
    let (project, flights) = (Project::empty(), "examples/flights/flights.csv");
    project.write(&format!("{folder}/job.toml"), &blocks("README.md", "toml")[0]);
    project.write(&format!("{folder}/{flights}"), fs::read(repository(flights)).unwrap());
    project
}

#[test]
fn the_readmes_job_counts_every_flight() {
    let project = with_readme_job(".");
    project.run(&[]).exits(0);
    let hours = project.committed("out").records();
    let flights = fs::read_to_string(project.path("examples/flights/flights.csv")).unwrap();
    let counted: u64 = hours.iter().map(|hour| hour["flights"].as_u64().unwrap()).sum();
    assert_eq!(counted as usize, flights.lines().count() - 1);
}

#[test]
fn an_operator_is_started_tested_run_and_deployed() {
    let deployed = paste(&Project::empty(), &block("README.md", "rillgate new"));
    assert!(deployed.exits(0).stdout.contains("`totals`: "), "{}", deployed.stdout);
    let run = paste(&Project::empty(), &block("docs/operators.md", "rillgate new"));
    assert!(run.exits(0).stdout.contains(r#"{"user":"ann","total":8}"#), "{}", run.stdout);
}

#[test]
fn a_server_lists_the_job_that_was_deployed() {
    let ended = paste(&with_readme_job("streams"), &block("docs/server.md", "rillgate serve"));
    assert!(ended.exits(0).stdout.contains("\ndelays  "), "{}", ended.stdout);
}

#[test]
fn a_savepoint_is_taken_resumed_and_inspected() {
    let project = with_readme_job(".");
    let job = blocks("README.md", "toml").remove(0).replace("hourly", "score");
    ["job.toml", "new.toml"].iter().for_each(|file| project.write(file, &job));
    let inspect =
        block("docs/running.md", "rillgate inspect").replace("checkpoints/chk-7", "before-upgrade");
    let ended = paste(&project, &(block("docs/checkpoints.md", "--savepoint") + &inspect));
    ended.exits(0).says(&["Wrote the savepoint", "Resuming `delays` from"]);
    assert!(ended.stdout.contains("flights.csv"), "{}", ended.stdout);
}

#[test]
fn records_are_posted_to_a_job() {
    let project = Project::new(&blocks("docs/http-source.md", "toml")[0]);
    project.write("events.jsonl", lines(["{}"; 3]));
    let ended = paste(&project, &block("docs/http-source.md", "curl"));
    // curl also prints any 503 of a job that is still starting.
    let answers = &ended.exits(0).stdout;
    assert!(answers.ends_with(r#"{"records":3,"duplicate":false}"#), "{answers}");
    assert!(!answers.contains("Unauthorized"), "{answers}");
    assert_eq!(project.committed("out").lines().count(), 3);
}

/// Also those that need a cluster or a download, and so are not run.
#[test]
fn every_command_has_only_flags_that_exist() {
    let scripts = pages().into_iter().flat_map(|page| blocks(&page, "sh"));
    let scripts = String::from_iter(scripts).replace("\\\n", "");
    let commands = Vec::from_iter(scripts.lines().filter_map(|it| it.strip_prefix("rillgate ")));
    assert!(commands.len() > 20);
    for command in commands {
        let words = command.split_whitespace().take_while(|word| !["#", "&"].contains(word));
        Project::empty().rillgate(&Vec::from_iter(words.chain(["--help"]))).exits(0);
    }
}
