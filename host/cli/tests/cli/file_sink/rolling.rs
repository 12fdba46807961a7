//! Output that waits over many checkpoints, and what ends its wait.

use std::fs;

use crate::recovery::rig::{Rig, assert_same, files_in, ids_of, ids_read, node, number};
use crate::support::Process;

const COPY: &str = r#"
[sources.numbers]
type = "generator"
rate = 1000

[sinks.out]
type = "file"
input = "numbers"
path = "out"
roll = { age = "1d" }
"#;

/// One checkpoint, at the end of input.
const BRIEF: &str = "sources.numbers.count=100 checkpoints.interval=1h";

fn start_and_gather(rig: &Rig, flags: &str) -> Process {
    let mut process = rig.start(flags);
    process.wait_for("twenty checkpoints complete", |_| rig.head() >= Some(20));
    assert_eq!(rig.committed_files("out"), 0);
    process
}

#[test]
fn twenty_checkpoints_make_one_file_per_subtask_and_store_each_record_once() {
    let rig = Rig::new(COPY);
    start_and_gather(&rig, "").stop().exits(0);
    assert_eq!(rig.committed_files("out"), 2);
    assert_same("ids", ids_of(&rig.committed("out").records()), ids_read(&rig.inspect_head()));

    let completed = rig.reported("completed");
    let uploaded: u64 = completed.iter().map(|entry| number(&entry["uploaded_bytes"])).sum();
    let stored = files_in(&rig.path("checkpoints/data"));
    assert_eq!(uploaded, stored.values().sum::<u64>());
}

#[test]
fn a_small_size_publishes_while_the_job_runs() {
    let rig = Rig::new(COPY);
    let mut process = rig.start("sinks.out.roll.size=8KiB");
    process.wait_for("files appear", |_| rig.committed_files("out") >= 4);
    process.kill();
    let count = rig.finish("").ids;
    assert_same("ids", ids_of(&rig.committed("out").records()), count);
}

#[test]
fn a_savepoint_needs_none_of_the_output_that_waited() {
    let rig = Rig::new(COPY);
    start_and_gather(&rig, "--savepoint saved").stop().exits(0);
    assert_eq!(node(&rig.inspect("saved"), "out")["pending_commits"], 0);
    fs::remove_dir_all(rig.path("checkpoints")).unwrap();
    let ids = rig.finish_beyond("saved", "--from saved parallelism=3").0.ids;
    assert_same("ids", ids_of(&rig.committed("out").records()), ids);
}

#[test]
fn a_fresh_start_first_publishes_what_waited() {
    let rig = Rig::new(COPY);
    start_and_gather(&rig, "").kill();
    let mut expected = ids_read(&rig.inspect_head());
    rig.run(&format!("{BRIEF} --fresh")).exits(0).says(&["will repeat"]);
    expected.extend(0..100);
    expected.sort_unstable();
    assert_same("ids", ids_of(&rig.committed("out").records()), expected);
}

#[test]
fn a_fresh_start_without_the_sink_names_the_output_that_stays_behind() {
    let rig = Rig::new(COPY);
    rig.crash_at("metadata:1", BRIEF);
    rig.edit(&COPY.replace("sinks.out", "sinks.other"));
    rig.run(&format!("{BRIEF} --fresh")).exits(0).says(&["no sink `out`", "stay uncommitted"]);
}

#[test]
fn a_finished_job_fails_for_as_long_as_its_output_cannot_be_published() {
    let rig = Rig::new(COPY);
    rig.crash_at("metadata:1", BRIEF);
    let receipt = rig.path("out/.rillgate").join(&rig.names_in("out/.rillgate")[0]);
    let contents = fs::read(&receipt).unwrap();
    fs::write(&receipt, "{").unwrap();
    rig.run(BRIEF).exits(1).says(&["sink `out`", "is damaged"]);

    fs::write(&receipt, contents).unwrap();
    rig.run(BRIEF).exits(0).says(&["has already finished"]);
    assert_same("ids", ids_of(&rig.committed("out").records()), (0..100).collect());
}

#[test]
fn a_finished_job_whose_output_was_deleted_writes_it_again_only_when_fresh() {
    let rig = Rig::new(COPY);
    rig.run(BRIEF).exits(0);
    fs::remove_dir_all(rig.path("out")).unwrap();
    rig.run(BRIEF).exits(0).says(&["has already finished", "no longer where it was written"]);
    assert_eq!(rig.committed_files("out"), 0);

    let ended = rig.run(&format!("{BRIEF} --fresh"));
    assert!(!ended.exits(0).stderr.contains("warning"), "{}", ended.stderr);
    assert_same("ids", ids_of(&rig.committed("out").records()), (0..100).collect());
}
