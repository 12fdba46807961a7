//! Components that are none, and guests that misbehave.

use std::fs;

use super::fixtures::{pairs, set};
use super::numbering::{self, FAR_LINE};

const SHORT_CALLS: &str = "operators.number.limits.call=2s";

/// The job fails with the record's place and `why`, and its checkpoint still serves.
#[track_caller]
fn assert_fails_with(command: &str, limit: &str, why: &[&str]) {
    let project = numbering::project();
    numbering::spoil(&project, &numbering::record(FAR_LINE, Some(command)));
    numbering::stop_early(&project);

    let ended = project.run(&set(&[limit]));
    ended.exits(1).says(&["operator `number`", &format!("in.jsonl:{FAR_LINE}: ")]).says(why);
    assert_eq!(project.report()["restarts"], 0);

    numbering::mend(&project);
    numbering::assert_resumes(&project, &[]);
}

#[test]
fn a_guest_that_traps_gets_an_error_that_names_its_function() {
    assert_fails_with("trap", "parallelism=2", &["the operator trapped", "mischief::give_up"]);
}

#[test]
fn a_guest_that_sleeps_for_an_hour_gets_an_error_that_names_the_limit() {
    assert_fails_with("sleep 3600", SHORT_CALLS, &["time limit of 2s", "`limits.call`"]);
}

#[test]
fn a_guest_that_loops_gets_an_error_that_names_the_limit() {
    assert_fails_with("loop", SHORT_CALLS, &["time limit of 2s", "`limits.call`"]);
}

#[test]
fn a_guest_that_recurses_gets_an_error_that_names_the_limit() {
    assert_fails_with("recurse", "parallelism=2", &["stack limit of 512", "mischief::recurse"]);
}

#[test]
fn a_guest_that_grows_without_end_gets_an_error_that_names_the_limit() {
    let limit = "operators.number.limits.memory=16MiB";
    assert_fails_with("grow", limit, &["memory limit of 16", "`limits.memory`"]);
}

#[test]
fn under_skip_the_records_around_a_misbehaving_guest_count_exactly_once() {
    for command in ["trap", "sleep 3600", "recurse", "grow"] {
        let project = numbering::project();
        numbering::spoil(&project, &numbering::record(FAR_LINE, Some(command)));
        let skip = ["operators.number.on_error=skip", "operators.number.limits.memory=16MiB"];
        project.run(&[set(&skip), set(&[SHORT_CALLS])].concat()).exits(0);
        assert_eq!(pairs(&project, "out"), numbering::expected(Some(FAR_LINE)), "{command}");
        assert_eq!(project.report()["errors"], 1);
    }
}

#[test]
fn a_file_that_is_no_component_is_a_bad_job_and_leaves_the_checkpoint_alone() {
    let project = numbering::project();
    numbering::stop_early(&project);
    let witness = fs::read(project.path("witness.wasm")).unwrap();
    let cases: [(&[u8], &str); 5] = [
        (b"", "empty"),
        (b"fn main() {}\n", "WebAssembly"),
        (b"\0asm\x01\0\0\0", "module"),
        (b"\0asm\x0d\0\x01\0", "handler"),
        (&witness[..witness.len() / 2], "not a valid component"),
    ];
    for (contents, why) in cases {
        project.write("witness.wasm", contents);
        project.run(&[]).exits(2).says(&["job.toml:9:", "./witness.wasm", why]);
    }
    fs::remove_file(project.path("witness.wasm")).unwrap();
    project.run(&[]).exits(2).says(&["job.toml:9:", "cannot read the component", "rillgate build"]);

    project.write("witness.wasm", witness);
    numbering::assert_resumes(&project, &[]);
}
