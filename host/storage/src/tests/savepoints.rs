//! Savepoints, and starting from snapshots that belong to no location or to another.

use serde_json::json;

use super::faulty::{Fault, Op, Trap};
use super::site::{Site, assert_says, checkpoints, save};
use crate::{Address, Location, Snapshot, SnapshotKind, Start};

on_every_back_end!(
    a_savepoint_stands_alone_and_moves,
    a_job_outgrows_the_savepoint_that_it_started_from,
    another_locations_checkpoint_is_never_changed_or_reused,
    a_savepoint_that_vanishes_too_early_is_named,
    bad_targets_are_refused,
    a_failed_copy_leaves_no_savepoint,
    collection_spares_a_checkpoint_that_is_being_saved,
);

/// A savepoint of some other job's checkpoint `id`.
fn foreign_savepoint(site: &Site, id: usize) -> (Site, Snapshot) {
    let other = Site::memory().resume();
    let snapshot = checkpoints(&other, id);
    let savepoint = site.at(&site.outside.join("savepoint"));
    let saved = crate::savepoint::save(
        &snapshot,
        snapshot.files().to_vec(),
        snapshot.body().clone(),
        &savepoint.place.address,
        &site.place.settings,
    );
    (savepoint, saved.unwrap())
}

fn a_savepoint_stands_alone_and_moves(site: &Site) {
    let attempt = site.resume();
    let snapshot = checkpoints(&attempt, 2);
    let savepoint = site.at(&site.outside.join("savepoint"));
    let saved = save(&attempt, &snapshot, &savepoint.place.address).unwrap();
    assert_eq!(saved.address(), savepoint.place.address.to_string());
    assert!(!attempt.owns(&saved));
    site.place.delete(&site.paths("")).unwrap();

    let moved = Site::folder();
    savepoint.contents("").iter().for_each(|(path, bytes)| moved.put(path, bytes));
    savepoint.place.delete(&savepoint.paths("")).unwrap();
    let opened = moved.open(&moved.place.address).unwrap();
    assert_eq!((opened.id(), opened.kind()), (2, SnapshotKind::Savepoint));
    assert_eq!(opened.body(), &json!({ "offset": 2 }));
    assert_eq!(opened.read(&snapshot.files()[0]).unwrap(), b"state 2");
}

fn a_job_outgrows_the_savepoint_that_it_started_from(site: &Site) {
    checkpoints(&site.resume(), 1);
    let (savepoint, saved) = foreign_savepoint(site, 7);
    let before = savepoint.contents("");
    site.process().begin_attempt(Start::From(saved.clone())).unwrap().collect(1).unwrap();

    let attempt = site.resume();
    assert_eq!(attempt.restored().unwrap().address(), saved.address());
    for _ in 0..3 {
        checkpoints(&attempt, 1);
        attempt.collect(1).unwrap();
    }
    assert_eq!(savepoint.contents(""), before);
    savepoint.place.delete(&savepoint.paths("")).unwrap();
    let restored = site.resume().restored().cloned().unwrap();
    assert_eq!(restored.read(&restored.files()[0]).unwrap(), b"state 4");
}

fn another_locations_checkpoint_is_never_changed_or_reused(site: &Site) {
    let other = site.at(&site.outside.join("job-2"));
    checkpoints(&other.resume(), 1);
    let (before, foreign) = (other.contents(""), other.checkpoint(1).unwrap());
    site.process().begin_attempt(Start::From(foreign.clone())).unwrap();

    let attempt = site.resume();
    assert_eq!(attempt.restored().unwrap().address(), foreign.address());
    assert!(!attempt.owns(&foreign));
    let id = attempt.next_id().unwrap();
    attempt.complete(id, foreign.files().to_vec(), json!(null)).unwrap_err();
    checkpoints(&attempt, 2);
    attempt.collect(1).unwrap();
    assert_eq!(other.contents(""), before);
}

fn a_savepoint_that_vanishes_too_early_is_named(site: &Site) {
    let (savepoint, saved) = foreign_savepoint(site, 1);
    site.process().begin_attempt(Start::From(saved.clone())).unwrap();
    savepoint.place.delete(&savepoint.paths("")).unwrap();
    savepoint.place.prune("data").unwrap();
    assert_says(&site.process().latest().unwrap_err(), &[&saved.address(), "missing", "`--fresh`"]);
    foreign_savepoint(site, 2);
    assert_says(&site.process().latest().unwrap_err(), &["no longer the snapshot"]);
}

fn bad_targets_are_refused(site: &Site) {
    let attempt = site.resume();
    let snapshot = checkpoints(&attempt, 1);
    let (taken, _) = foreign_savepoint(site, 1);
    for (to, says) in [
        (taken.place.address.clone(), "not empty"),
        (site.outside.join("chk-9"), "chk-N"),
        (Address::Memory { limit: 1 << 20 }, "end with this process"),
    ] {
        assert_says(&save(&attempt, &snapshot, &to).unwrap_err(), &[says]);
    }
    let before = taken.contents("");
    let as_location = Location::acquire_with(&taken.place.address, &site.place.settings);
    assert_says(&as_location.unwrap_err(), &["`--from`"]);
    assert_eq!(taken.contents(""), before);
}

fn a_failed_copy_leaves_no_savepoint(site: &Site) {
    let attempt = site.resume();
    let snapshot = checkpoints(&attempt, 1);
    let (path, to) = (&snapshot.files()[0].path, site.outside.join("savepoint"));
    site.put(path, "stale 1");
    assert_says(
        &save(&attempt, &snapshot, &to).unwrap_err(),
        &[&site.place.show(path), "checksum"],
    );
    assert_says(&site.open(&to).unwrap_err(), &["no snapshot"]);
    save(&attempt, &checkpoints(&attempt, 1), &to).unwrap().verify().unwrap();
}

fn collection_spares_a_checkpoint_that_is_being_saved(site: &Site) {
    let trap = Trap::default();
    let attempt = site.faulty_process(trap.hook()).unwrap().begin_attempt(Start::Latest).unwrap();
    let snapshot = checkpoints(&attempt, 1);
    let coordinator = attempt.clone();
    trap.arm(Op::Open, "data", move || {
        checkpoints(&coordinator, 1);
        coordinator.collect(1).unwrap();
        Fault::None
    });
    save(&attempt, &snapshot, &site.outside.join("savepoint")).unwrap().verify().unwrap();
    assert_eq!(site.ids(), [1, 2]);
    attempt.collect(1).unwrap();
    assert_eq!(site.ids(), [2]);
}
