//! Where checkpoints are kept, how much they take, and who owns them.

use rillgate_test_s3::{BUCKET, S3Server};
use rustix::process::Signal;

use super::rig::{Oracle, Rig, files_in, stop};

#[test]
fn memory_holds_checkpoints_and_leaves_no_folder() {
    let rig = Rig::ledger();
    rig.run("checkpoints.dir=memory sources.numbers.count=3000").exits(0);
    Oracle::new(0..3000).assert_exact(&rig);
    assert!(!rig.path("checkpoints").exists() && !rig.path("memory").exists());
}

#[test]
fn memory_past_its_limit_fails_the_checkpoint_and_then_the_job() {
    let rig = Rig::ledger();
    rig.run(
        "checkpoints.dir=memory checkpoints.memory_limit=64KiB checkpoints.tolerable_failures=2",
    )
    .exits(1)
    .says(&["64.0 KiB that they may take in memory", "set `checkpoints.dir` to a folder"]);
    assert_eq!((rig.reported("failed").len(), rig.reported("completed").len()), (3, 0));
    assert_eq!(rig.report()["restarts"], 0);
    assert_eq!(rig.committed_files("entries"), 0);
}

/// Every key changes between two checkpoints, or soon after, and no state is added.
const STEADY: &str = r#"
[sources.numbers]
type = "generator"
keys = 100
rate = 2000

[operators.ledger]
use = LEDGER
input = "numbers"
key = "key"

[sinks.nowhere]
type = "discard"
input = "ledger"
"#;

#[test]
fn a_folder_does_not_grow_over_a_thousand_checkpoints() {
    let rig = Rig::new(STEADY);
    let mut process = rig.start("parallelism=1 checkpoints.interval=1ms");
    // The number of files and their size, by half of the run. The working folder counts too.
    let mut samples: [Vec<[u64; 2]>; 2] = Default::default();
    let mut sampled = 0;
    process.wait_for("a thousand checkpoints have completed", |_| {
        let Some(head) = rig.head().filter(|&head| head >= sampled + 5) else { return false };
        sampled = head;
        let mut files = files_in(&rig.path("checkpoints"));
        let count = files.len() as u64;
        // The component would outweigh all else.
        files.retain(|path, _| path.extension().is_none_or(|extension| extension != "wasm"));
        samples[usize::from(head > 500)].push([count, files.values().sum()]);
        head > 1000
    });
    process.stop().exits(0);
    assert!(rig.reported("failed").is_empty());

    for (index, what) in ["files", "bytes"].into_iter().enumerate() {
        let [early, late] = samples.clone().map(|mut half| {
            half.sort_by_key(|sample| sample[index]);
            half[half.len() / 2][index]
        });
        assert!(late * 2 <= early * 3, "the median grew from {early} to {late} {what}");
    }
    assert_eq!(rig.retained().len(), 3);
}

#[test]
fn a_second_process_is_refused_by_a_folder_and_disturbs_nothing() {
    let rig = Rig::ledger();
    let first = rig.start_and_commit("sources.numbers.rate=500");
    rig.run("--fresh").exits(1).says(&["is in use by"]);
    first.stop().exits(0);
    rig.finish("").assert_exact(&rig);
}

#[test]
fn a_paused_process_on_s3_commits_nothing_once_a_second_has_started() {
    let server = S3Server::start();
    let rig = Rig::on_s3(&server);
    let first = rig.start_and_commit("");
    first.signal(Signal::STOP);
    let latest = stop(rig.start_and_commit("parallelism=3"));
    let output = rig.outputs();

    first.signal(Signal::CONT);
    first.wait().exits(1).says(&["another process has taken over"]);
    assert!(rig.outputs() == output);
    rig.finish_beyond(&latest, "").0.assert_exact(&rig);
}

#[test]
fn a_savepoint_moves_a_job_from_a_folder_to_s3_and_back() {
    let server = S3Server::start();
    let rig = Rig::on_s3(&server);
    let saved = format!("s3://{BUCKET}/saved");
    stop(rig.start_and_commit(&format!("checkpoints.dir=first --savepoint {saved}")));
    stop(rig.start_and_commit(&format!("--from {saved} --savepoint back parallelism=3")));
    let oracle = rig.finish_beyond("back", "checkpoints.dir=second --from back").0;

    // The files of two locations have no order between them.
    oracle.assert_written(rig.outputs().map(|output| {
        let mut records = output.records();
        records.sort_by_key(|record| record["id"].as_u64().or(record["window_start"].as_u64()));
        records
    }));
}
