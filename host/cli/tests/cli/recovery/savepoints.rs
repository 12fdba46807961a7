//! Savepoints, and starts from anything but the latest checkpoint.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Signal;

use super::rig::{
    OUTPUTS, Oracle, Rig, UNALIGNED, assert_same, between, by_key, files_in, ids_read, node, number,
};

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    files_in(folder).into_keys().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// Keeps their folder, since the output of a new one has no order with the earlier output.
fn delete_checkpoints(rig: &Rig) {
    for file in files_in(&rig.path("checkpoints")).into_keys() {
        fs::remove_file(file).unwrap();
    }
}

#[test]
fn a_savepoint_at_a_stop_moves_and_needs_neither_its_location_nor_its_output() {
    let (old, new) = (Rig::ledger(), Rig::ledger());
    old.run_and_stop(&format!("{UNALIGNED} --savepoint saved")).says(&["Wrote the savepoint"]);
    let mut written = old.outputs().map(|output| output.records());
    fs::rename(old.path("saved"), new.path("moved")).unwrap();
    drop(old);

    let snapshot = new.inspect("moved");
    assert_eq!(snapshot["kind"], "savepoint");
    assert_eq!(node(&snapshot, "entries")["pending_commits"], 0);
    let checked = new.rillgate("check job.toml --from moved parallelism=3");
    assert!(checked.exits(0).stdout.contains("and fits"));
    assert!(
        !new.path("checkpoints").exists() && !new.path("entries").exists(),
        "a check writes nothing"
    );

    let (oracle, ended) = new.finish_beyond("moved", "--from moved parallelism=3");
    assert!(!ended.stderr.contains("repeat"), "{}", ended.stderr);
    written
        .iter_mut()
        .zip(new.outputs())
        .for_each(|(records, output)| records.extend(output.records()));
    oracle.assert_written(written);
}

#[test]
fn savepoints_of_a_running_job_are_aligned_and_outlast_its_checkpoints() {
    const SAVEPOINTS: usize = 5;
    let (old, new) = (Rig::ledger(), Rig::ledger());
    let mut process = old
        .start_and_advance(&format!("{UNALIGNED} checkpoints.retain=1 checkpoints.interval=1ms"));
    for count in 1..=SAVEPOINTS {
        process.signal(Signal::USR1);
        process.wait_for("the savepoint is written", |process| {
            assert!(!process.log().contains("did not become a savepoint"));
            process.log().matches("Wrote the savepoint").count() == count
        });
    }
    let ended = process.stop();
    let first = between(&ended.exits(0).stderr, "Wrote the savepoint ", "\n").unwrap();
    let saved: Vec<_> = old
        .reported("completed")
        .into_iter()
        .filter(|entry| entry["kind"] == "savepoint")
        .collect();
    assert_eq!(saved.len(), SAVEPOINTS);
    assert!(saved[0]["path"] == first && saved[0]["in_flight_bytes"] == 0, "{:#}", saved[0]);
    old.finish("").assert_exact(&old);
    fs::rename(first, new.path("moved")).unwrap();
    drop(old);

    let covered = ids_read(&new.inspect("moved"));
    let mut expected = new.finish_beyond("moved", "--from moved parallelism=1").0.entries();
    expected.retain(|entry| covered.binary_search(&number(&entry["id"])).is_err());
    assert_same("entries", by_key(new.committed("entries").records()), by_key(expected));
}

#[test]
fn start_from_a_savepoint_checkpoint_delete_the_savepoint_and_kill() {
    let rig = Rig::ledger();
    rig.run_and_stop("--savepoint saved");
    let saved = contents(&rig.path("saved"));
    delete_checkpoints(&rig);

    let process = rig.start_and_advance("--from saved checkpoints.retain=1");
    assert!(contents(&rig.path("saved")) == saved, "the savepoint has changed");
    fs::remove_dir_all(rig.path("saved")).unwrap();
    process.kill();
    rig.finish("").assert_exact(&rig);
}

#[test]
fn a_job_that_is_killed_before_its_first_checkpoint_goes_on_from_its_savepoint() {
    let rig = Rig::ledger();
    rig.run_and_stop("--savepoint saved");
    delete_checkpoints(&rig);
    rig.crash_at("snapshot:1", "--from saved");

    fs::rename(rig.path("saved"), rig.path("away")).unwrap();
    rig.run("").exits(1).says(&["saved/metadata.json is missing", "--fresh"]);
    fs::rename(rig.path("away"), rig.path("saved")).unwrap();
    rig.finish_beyond("saved", "").0.assert_exact(&rig);
}

#[test]
fn starting_from_a_copy_of_the_latest_checkpoint_repeats_nothing() {
    let rig = Rig::ledger();
    rig.run_and_stop("--savepoint saved");
    let (oracle, ended) = rig.finish_beyond("saved", "--from saved");
    assert!(!ended.stderr.contains("repeat"), "{}", ended.stderr);
    oracle.assert_exact(&rig);
}

#[test]
fn a_whole_project_moves_with_its_pending_commits() {
    let (old, new) = (Rig::ledger(), Rig::ledger());
    old.crash("");
    old.crash_at("metadata:2", UNALIGNED);
    for folder in OUTPUTS.into_iter().chain(["checkpoints"]) {
        fs::rename(old.path(folder), new.path(folder)).unwrap();
    }
    drop(old);
    let oracle = new.finish("");
    // The files of two locations have no order between them.
    let mut entries = new.committed("entries").records();
    entries.sort_by_key(|entry| number(&entry["id"]));
    assert_same("entries", entries, oracle.entries());
}

#[test]
fn fresh_deletes_no_output_says_that_it_repeats_and_outlasts_a_kill() {
    let rig = Rig::ledger();
    rig.run_and_stop("");
    let before = rig.outputs();
    rig.crash_at("snapshot:1", "--fresh").says(&[
        "sink `entries` already holds output",
        "will repeat it",
        "anew",
    ]);
    rig.run("sources.numbers.count=600").exits(0).says(&["anew"]);

    let after = rig.outputs();
    let added = [0, 1, 2].map(|output| {
        after[output].assert_extends(&before[output]);
        after[output].records().split_off(before[output].lines().count())
    });
    Oracle::new(0..600).assert_written(added);
}

#[test]
fn a_bad_snapshot_or_target_is_refused_before_anything_runs() {
    let rig = Rig::ledger();
    rig.run_and_stop("");
    let (head, output) = (rig.head(), rig.outputs());
    rig.run("--savepoint entries").exits(2).says(&["not empty"]);
    rig.run("--from nowhere").exits(2).says(&["There is no snapshot at"]);
    rig.run("--from checkpoints").exits(2).says(&["give one of its checkpoints", &rig.head_path()]);
    rig.rillgate("check job.toml --from nowhere").exits(2).says(&["There is no snapshot at"]);
    assert!(rig.head() == head && rig.outputs() == output);
}
