//! The file sink after a crash, and after people have been at its folder.

use std::fs;

use crate::support::*;

const OUT: &str = "path = 'out'";
const FIRST: &str = "out/part-job-00000001-000-0000000000.jsonl";
const FIRST_HIDDEN: &str = "out/.part-job-00000001-000-0000000000.jsonl.pending";

#[test]
fn a_kill_between_metadata_and_commit_gives_each_record_once() {
    let project = Project::new();
    let pending = prepare(&*project.sink(OUT), "job", 1, &["1", "2", "3"]).unwrap();
    project.sink(OUT).commit(&pending[..1]).unwrap();
    // The third part belongs to a checkpoint that never completed.
    for _ in 0..2 {
        project.sink(OUT).recover("job", NEXT_ATTEMPT, &pending[..2]).unwrap();
        assert_eq!(project.output("out"), ["1\n", "2\n"]);
        assert_eq!(project.names("out").len(), 3);
    }
}

#[test]
fn a_rewind_changes_no_committed_file() {
    let project = Project::new();
    let sink = project.sink(OUT);
    let pending = prepare(&*sink, "job", 1, &["1", "2"]).unwrap();
    sink.commit(&pending).unwrap();
    sink.recover("job", NEXT_ATTEMPT, &pending[..1]).unwrap();
    sink.commit(&prepare(&*sink, "job", 2, &["3"]).unwrap()).unwrap();
    assert_eq!(project.output("out"), ["1\n", "2\n", "3\n"]);
}

#[test]
fn a_process_that_wakes_late_leaves_its_successors_output_alone() {
    let project = Project::new();
    let sink = project.sink(OUT);
    let pending = prepare(&*sink, "job", 3, &["1"]).unwrap();
    sink.recover("job", 2, &[]).unwrap();
    sink.commit(&pending).unwrap();
    assert_eq!(project.output("out"), ["1\n"]);
}

#[test]
fn owners_share_a_folder_even_if_one_name_starts_the_other() {
    let project = Project::with("out/.notes", "mine");
    let sink = project.sink(OUT);
    let other = prepare(&*sink, "job-00000001", 1, &["1"]).unwrap();
    prepare(&*sink, "job", 1, &["2"]).unwrap();
    sink.recover("job", NEXT_ATTEMPT, &[]).unwrap();
    sink.commit(&other).unwrap();
    assert_eq!(project.output("out"), ["1\n"]);
    assert!(project.path("out/.notes").exists());
}

#[test]
fn pending_commits_survive_a_move_a_new_owner_and_a_new_path() {
    let mut project = Project::new();
    let pending = prepare(&*project.sink(OUT), "job", 1, &["1"]).unwrap();
    project.move_elsewhere();
    project.sink(OUT).recover("heir", NEXT_ATTEMPT, &pending).unwrap();
    assert_eq!(project.output("out"), ["1\n"]);

    let pending = prepare(&*project.sink(OUT), "job", 2, &["2"]).unwrap();
    for _ in 0..2 {
        project.sink("path = 'new'").recover("job", NEXT_ATTEMPT, &pending).unwrap();
        assert_eq!(project.output("out"), ["1\n", "2\n"]);
        assert_eq!(project.names("new"), [""; 0]);
    }
}

#[test]
fn a_consumed_file_is_told_from_a_lost_one() {
    let project = Project::new();
    let sink = project.sink(OUT);
    let pending = prepare(&*sink, "job", 1, &["1", "2"]).unwrap();
    sink.commit(&pending[..1]).unwrap();
    fs::remove_file(project.path(FIRST)).unwrap();
    // This abandons the second part, which a savepoint may still name.
    sink.recover("job", NEXT_ATTEMPT, &pending[..1]).unwrap();

    let failure = sink.recover("job", NEXT_ATTEMPT, &pending).unwrap_err();
    assert!(!failure.is_transient());
    assert_says(failure, &["0000000001.jsonl.pending is missing", "`on_missing`"]);
    project
        .sink("path = 'out'\non_missing = 'warn'")
        .recover("job", NEXT_ATTEMPT, &pending)
        .unwrap();
    assert_eq!(project.output("out"), [""; 0]);
}

#[test]
fn a_commit_that_was_noted_is_finished_even_by_a_fresh_start() {
    let project = Project::new();
    let sink = project.sink(OUT);
    sink.commit(&prepare(&*sink, "job", 1, &["1"]).unwrap()).unwrap();
    fs::rename(project.path(FIRST), project.path(FIRST_HIDDEN)).unwrap();
    sink.recover("job", NEXT_ATTEMPT, &[]).unwrap();
    assert_eq!(project.output("out"), ["1\n"]);
}

#[test]
fn a_hidden_file_that_is_cut_or_gone_stops_the_checkpoint() {
    let project = Project::new();
    let sink = project.sink(OUT);
    let pending = prepare(&*sink, "job", 1, &["123"]).unwrap();
    project.write(FIRST_HIDDEN, "1");
    assert_says(
        sink.recover("job", NEXT_ATTEMPT, &pending).unwrap_err(),
        &["has 1 bytes, but 4 were written"],
    );
    assert_eq!(project.output("out"), [""; 0]);
    fs::remove_file(project.path(FIRST_HIDDEN)).unwrap();
    assert_says(sink.make_durable(&pending).unwrap_err(), &["is missing"]);
}

#[test]
fn a_visible_file_is_never_replaced() {
    let project = Project::with(FIRST, "old\n");
    let sink = project.sink(OUT);
    let pending = prepare(&*sink, "job", 1, &["1"]).unwrap();
    assert_says(sink.commit(&pending).unwrap_err(), &["never replaced"]);
    assert_eq!(project.output("out"), ["old\n"]);
}

#[test]
fn at_least_once_loses_the_half_line_that_a_kill_left() {
    let long = "2".repeat(100_000);
    for (left, kept) in [(format!("1\n{long}"), &["1\n"][..]), (long, &[])] {
        let project = Project::new();
        let sink = project.sink("path = 'out'\ndelivery = 'at-least-once'");
        prepare(&*sink, "job", 1, &["1"]).unwrap();
        project.write(FIRST, left);
        project.sink(OUT).recover("job", NEXT_ATTEMPT, &[]).unwrap();
        assert_eq!(project.output("out"), kept);
        assert_eq!(project.names("out").len(), kept.len());
    }
}
