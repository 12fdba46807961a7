//! Output that waited in a checkpoint, after a crash and after people have been at its folder.

use std::collections::BTreeSet;
use std::fs;

use rillgate_connectors::Commit;

use super::written::{texts_in, visible};
use crate::support::*;

const OUT: &str = "path = 'out'\npartition_by = 'k'";
const A: &str = r#"{"k":"a"}"#;
const B: &str = r#"{"k":"b"}"#;

fn lines(project: &Project) -> Vec<String> {
    texts_in(project).concat().lines().map(str::to_owned).collect()
}

fn hidden(project: &Project) -> usize {
    project.names("out/.rillgate").iter().filter(|name| name.ends_with(".pending")).count()
}

/// A commit that ends after its receipt, with `k=a` visible and `k=b` hidden.
fn half_published(project: &Project) -> Vec<Commit> {
    let sink = project.sink(OUT);
    let pending = prepare(&*sink, "job", 1, &[A, B]).unwrap();
    project.write("out/k=b", "a file in the folder's way");
    assert_says(sink.commit(&pending).unwrap_err(), &["cannot create", "k=b"]);
    fs::remove_file(project.path("out/k=b")).unwrap();
    assert_eq!((lines(project), hidden(project)), (vec![A.to_owned()], 1));
    pending
}

#[test]
fn a_commit_that_broke_off_is_finished_and_repeats_no_file_that_was_taken() {
    let project = Project::new();
    let pending = half_published(&project);
    fs::remove_dir_all(project.path("out/k=a")).unwrap();
    for _ in 0..2 {
        project.sink(OUT).recover("job", NEXT_ATTEMPT, &pending).unwrap();
        assert_eq!((lines(&project), hidden(&project)), (vec![B.to_owned()], 0));
    }
}

#[test]
fn a_commit_that_was_noted_is_finished_even_by_a_fresh_start() {
    let project = Project::new();
    half_published(&project);
    project.sink(OUT).recover("job", NEXT_ATTEMPT, &[]).unwrap();
    assert_eq!(lines(&project), [A, B]);
}

#[test]
fn only_the_drafts_of_the_owners_earlier_attempts_are_removed() {
    let project = Project::new();
    for stem in ["job-1", "job-3", "job-1-1"] {
        project.write(&format!("out/.rillgate/{stem}.draft.pending"), "half");
    }
    project.sink(OUT).recover("job", 2, &[]).unwrap();
    assert_eq!(project.names("out/.rillgate"), ["job-1-1.draft.pending", "job-3.draft.pending"]);
}

#[test]
fn waiting_output_keeps_the_place_and_the_format_that_it_was_written_for() {
    let project = Project::new();
    let pending = prepare(&*project.sink(OUT), "job", 1, &[A]).unwrap();
    for _ in 0..2 {
        let edited = project.sink("path = 'new'\nformat = 'parquet'");
        edited.recover("heir", NEXT_ATTEMPT, &pending).unwrap();
        assert_eq!(lines(&project), [A]);
        assert_eq!(project.names("new"), [""; 0]);
    }
}

#[test]
fn output_that_a_second_job_has_published_is_left_out_by_the_job_that_still_holds_it() {
    let project = Project::new();
    let running = project.sink(OUT);
    let pending = prepare(&*running, "job", 1, &[A, B]).unwrap();
    project.sink("path = 'new'").recover("heir", NEXT_ATTEMPT, &pending[..1]).unwrap();
    assert_eq!(lines(&project), [A]);
    fs::remove_dir_all(project.path("out/k=a")).unwrap();
    running.commit(&pending).unwrap();
    assert_eq!(lines(&project), [B]);
}

#[test]
fn waiting_output_moves_with_its_folder() {
    let mut project = Project::new();
    let pending = prepare(&*project.sink(OUT), "job", 1, &[A]).unwrap();
    project.move_elsewhere();
    project.sink(OUT).recover("heir", NEXT_ATTEMPT, &pending).unwrap();
    assert_eq!(lines(&project), [A]);
}

#[test]
fn a_sink_commits_what_it_wrote_before_it_gained_or_lost_partitions() {
    for [before, after] in [[OUT, "path = 'out'"], ["path = 'out'", OUT]] {
        let project = Project::new();
        let pending = prepare(&*project.sink(before), "job", 1, &[A]).unwrap();
        project.sink(after).recover("job", NEXT_ATTEMPT, &pending).unwrap();
        assert_eq!(lines(&project), [A]);
    }
}

#[test]
fn without_its_receipt_output_is_published_again_only_if_the_job_says_so() {
    let project = Project::new();
    let sink = project.sink(OUT);
    let pending = prepare(&*sink, "job", 1, &[A]).unwrap();
    assert!(!sink.was_emptied());
    sink.commit(&pending).unwrap();
    sink.rest();
    fs::remove_dir_all(project.path("out")).unwrap();
    assert!(sink.was_emptied());

    let failure = sink.recover("job", NEXT_ATTEMPT, &pending).unwrap_err();
    assert!(!failure.is_transient());
    assert_says(failure, &["job-1.published is missing", "`on_missing`"]);
    let lenient = project.sink(&format!("{OUT}\non_missing = 'warn'"));
    lenient.recover("job", NEXT_ATTEMPT, &pending).unwrap();
    assert_eq!(lines(&project), [A]);
}

#[test]
fn a_damaged_or_newer_receipt_is_named() {
    for (receipt, why) in [
        ("{", "is damaged"),
        (r#"{"version": 1, "published": {}, "files": ["../elsewhere"]}"#, "is damaged (it names"),
        (r#"{"version": 2}"#, "has format version 2"),
    ] {
        let project = Project::new();
        let pending = prepare(&*project.sink(OUT), "job", 1, &[A]).unwrap();
        project.write("out/.rillgate/job-1.published", receipt);
        let failure = project.sink(OUT).recover("job", NEXT_ATTEMPT, &pending).unwrap_err();
        assert_says(failure, &[&format!("job-1.published {why}")]);
    }
}

/// Attempts of any parallelism put commits off and end at any step, while a consumer takes files.
#[test]
fn any_run_of_crashes_gives_each_checkpointed_record_once() {
    for seed in 0..10 {
        let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(seed));
        let (mut checkpoint, mut covered, mut taken) = (Vec::new(), BTreeSet::new(), Vec::new());
        let mut ids = 0..;
        for attempt in 1..=6 {
            let sink = project.sink(OUT);
            sink.recover("job", attempt, &checkpoint).unwrap();
            let writer = |subtask| sink.writer(seat("job", attempt, subtask)).unwrap();
            let mut writers = Vec::from_iter((0..random.usize(1..4)).map(writer));
            let mut held = Vec::new();
            while random.u8(..5) > 0 {
                let mut values = Vec::new();
                for _ in 0..random.usize(..5) {
                    let value =
                        format!(r#"{{"k":{},"id":{}}}"#, random.u8(..3), ids.next().unwrap());
                    random.choice(&mut writers).unwrap().write(&records(&[&value])).unwrap();
                    values.push(value);
                }
                let new = Vec::from_iter(writers.iter_mut().filter_map(|w| w.prepare().unwrap()));
                sink.make_durable(&new).unwrap();
                if random.u8(..6) == 0 {
                    break;
                }
                held.extend(new);
                checkpoint.clone_from(&held);
                covered.extend(values);
                if random.bool() {
                    sink.commit(&std::mem::take(&mut held)).unwrap();
                }
            }
            if random.bool() {
                taken.extend(lines(&project));
                let files = visible(&project.path("out")).into_keys();
                files.for_each(|file| fs::remove_file(project.path("out").join(file)).unwrap());
            }
        }
        project.sink(OUT).recover("job", NEXT_ATTEMPT, &checkpoint).unwrap();
        taken.extend(lines(&project));
        taken.sort();
        assert_eq!(taken, Vec::from_iter(covered), "seed {seed}");
    }
}
