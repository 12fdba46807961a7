//! Jobs that lose a TaskManager, are stopped and resized, or come and go.

use std::fs;

use super::rig::{Cluster, FlinkJob, package};
use crate::engine::fixtures::{lines, pairs};
use crate::engine::numbering;
use crate::recovery::rig::{Oracle, Rig, UNALIGNED};

const PACE: [&str; 2] = ["sources.numbers.rate=1000", "checkpoints.interval=300ms"];

fn ledger(settings: &[&str]) -> Rig {
    let rig = Rig::ledger();
    package(&rig, &[&PACE, settings].concat()).exits(0);
    rig
}

/// Waits until the job has committed more windows, and taken a checkpoint after that.
#[track_caller]
fn let_work(job: &FlinkJob, rig: &Rig) {
    let before = rig.committed_files("windows");
    job.wait_for("it commits", || rig.committed_files("windows") > before);
    job.advances(2);
}

/// Ends the job's input where it stands, and checks all that it has ever written.
#[track_caller]
fn drain_and_check(job: &FlinkJob, rig: &Rig) {
    job.stop(&rig.path("savepoints"), true);
    let outputs = rig.outputs().map(|output| output.records());
    Oracle::new(0..outputs[0].len() as u64).assert_written_in_any_order(outputs);
}

#[test]
fn output_is_exact_after_a_task_manager_is_killed_under_unaligned_checkpoints() {
    let cluster = Cluster::start("", &[]);
    let rigs = [(); 2].map(|()| ledger(&[UNALIGNED]));
    let jobs = rigs.each_ref().map(|rig| cluster.submit(rig));
    for (job, rig) in jobs.iter().zip(&rigs) {
        let_work(job, rig);
        assert_eq!(job.hosts().len(), 2);
        job.wait_for("a checkpoint holds records in flight", || {
            let latest = &job.read("/checkpoints")["latest"]["completed"];
            latest["checkpoint_type"] == "UNALIGNED_CHECKPOINT" && latest["persisted_data"] != 0
        });
    }

    cluster.kill_task_manager();

    for (job, rig) in jobs.iter().zip(&rigs) {
        job.wait_for("it restores", || job.read("/checkpoints")["counts"]["restored"] != 0);
        let_work(job.advances(1), rig);
    }
    assert_eq!(jobs[0].hosts().len(), 1);
    assert_eq!(jobs[0].hosts(), jobs[1].hosts(), "they share the one that is left");
    jobs.iter().zip(&rigs).for_each(|(job, rig)| drain_and_check(job, rig));
}

#[test]
fn output_is_exact_after_savepoints_and_rescales() {
    let (cluster, rig) = (Cluster::shared(), ledger(&[]));
    let mut job = cluster.submit(&rig);
    for parallelism in [3, 2] {
        let_work(&job, &rig);
        let savepoint = job.stop(&rig.path("savepoints"), false);
        job = cluster.resume(&rig, &savepoint, Some(parallelism));
        let_work(&job, &rig);
        assert_eq!(job.read("")["vertices"][1]["parallelism"], parallelism);
    }
    drain_and_check(&job, &rig);
}

#[test]
fn a_job_that_comes_and_goes_ten_times_harms_no_other() {
    let steady = ledger(&["sources.numbers.rate=50", "checkpoints.interval=2s"]);
    let (cluster, guest) = (Cluster::shared(), ledger(&[]));
    let steady_job = cluster.submit(&steady);
    for _ in 0..10 {
        let job = cluster.submit(&guest);
        let_work(&job, &guest);
        assert!(!job.hosts().is_disjoint(&steady_job.hosts()));
        assert_eq!(job.cancel().reaches("CANCELED").failures(), [""; 0]);
    }
    assert_eq!((cluster.task_managers(), steady_job.failures()), (2, Vec::new()));
    drain_and_check(&steady_job, &steady);
}

#[test]
fn a_file_is_read_on_from_a_savepoint_unless_it_has_changed() {
    let (cluster, project) = (Cluster::shared(), numbering::project());
    package(&project, &["sources.events.rate=20"]).exits(0);
    let job = cluster.submit(&project);
    job.wait_for("it commits", || project.committed("out").lines().count() > 0);
    let savepoint = job.stop(&project.path("savepoints"), false);
    package(&project, &[]).exits(0);

    let input = fs::read(project.path("in.jsonl")).unwrap();
    project
        .write("in.jsonl", lines((2..=numbering::RECORDS).map(|id| numbering::record(id, None))));
    let job = cluster.resume(&project, &savepoint, None);
    job.fails_with(&["source `events`", "in.jsonl", "has been changed"]);

    project.write("in.jsonl", input);
    cluster.resume(&project, &savepoint, Some(3)).finishes();
    assert_eq!(pairs(&project, "out"), numbering::expected(None));
}

#[test]
fn state_that_an_operator_no_longer_declares_is_not_dropped() {
    let (cluster, project) = (Cluster::shared(), numbering::project());
    package(&project, &["sources.events.rate=20"]).exits(0);
    let savepoint = cluster.submit(&project).stop(&project.path("saved"), false);

    package(&project, &["operators.number.config.role=pass"]).exits(0);
    let job = cluster.resume(&project, &savepoint, None);
    job.fails_with(&["operator `number`", "stored state `count`", "--allowNonRestoredState"]);
}
