//! Damaged snapshots and failing disks.

use std::fs;

use rillgate_model::Blobs;
use rillgate_model::state::{Clock, StateKind, StateStore};
use rillgate_storage::Address;

use crate::harness::*;

#[test]
fn a_corrupt_truncated_or_missing_file_is_named() {
    let mut job = Job::at(|dir| Address::Folder(dir.path().join("checkpoints")));
    let mut backend = job.open(one(StateKind::Value), AMPLE);
    put(&mut backend, 0..100, |_| vec![1]);
    let taken = job.checkpoint(&mut backend);
    let restore = || job.try_open(alone(one(StateKind::Value)), AMPLE, Some(&taken));

    assert_eq!(taken.handles[0].files().count(), 2);
    for file in taken.handles[0].files() {
        let path = job.dir.path().join("checkpoints").join(&file.path);
        let good = fs::read(&path).unwrap();
        let mut flipped = good.clone();
        flipped[good.len() / 2] ^= 1;
        for damaged in [Some(&flipped[..]), Some(&good[..good.len() - 1]), None] {
            damaged
                .map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes))
                .unwrap();
            let failure = restore().err().unwrap();
            assert!(failure.to_string().contains(&file.path), "{failure}");
            assert!(!failure.is_transient());
            assert!(!job.folder().exists());
        }
        fs::write(&path, good).unwrap();
    }
    assert_eq!(get(&mut restore().unwrap(), 0..1), [Some(vec![1])]);
}

#[test]
fn a_handle_cannot_name_a_file_outside_the_folder() {
    let mut job = Job::in_memory();
    let mut backend = job.open(one(StateKind::Value), AMPLE);
    put(&mut backend, 0..1, |_| vec![1]);
    let mut taken = job.checkpoint(&mut backend);
    let json = serde_json::to_string(&taken.handles).unwrap();
    taken.handles = serde_json::from_str(&json.replace(".sst\":", ".sst/../../x\":")).unwrap();

    let failure = job.try_open(alone(one(StateKind::Value)), AMPLE, Some(&taken)).err().unwrap();
    assert!(failure.to_string().contains("is damaged"), "{failure}");
}

#[test]
fn a_failed_ingest_fails_the_snapshot_and_every_later_call() {
    let job = Job::in_memory();
    let mut backend = job.open(one(StateKind::Value), AMPLE);
    put(&mut backend, 0..100, |_| vec![1]);
    // Where the generation's file would be written.
    fs::create_dir(job.folder().join("db/incoming")).unwrap();

    let id = job.attempt.next_id().unwrap();
    let failure = job.barrier(&mut backend, id).recv().unwrap().unwrap_err();
    assert!(failure.to_string().contains(job.folder().to_str().unwrap()), "{failure}");
    let value = Blobs::from_iter([[1]]);
    assert_eq!(backend.put_values(0, Numbers::of([1]).picked(), &value), Err(failure.clone()));
    assert_eq!(backend.next_timer(Clock::Event), Err(failure.clone()));
    assert_eq!(backend.snapshot(&job.attempt, "node", id + 1, None, Box::new(drop)), Err(failure));
}

#[test]
fn a_write_that_waits_for_room_hears_of_a_failed_ingest() {
    let job = Job::in_memory();
    let mut backend = job.open(one(StateKind::Value), TINY);
    fs::create_dir(job.folder().join("db/incoming")).unwrap();
    let values: Blobs = std::iter::repeat_n([1], 10_000).collect();
    let failure = backend.put_values(0, Numbers::of(0..10_000).picked(), &values).unwrap_err();
    assert!(failure.to_string().starts_with("cannot write the state in"), "{failure}");
}

#[test]
fn the_folder_of_a_killed_process_is_not_read() {
    let mut job = Job::in_memory();
    let mut killed = job.open(one(StateKind::Value), AMPLE);
    put(&mut killed, 0..1, |_| vec![1]);
    job.checkpoint(&mut killed);
    let next = job.folder().with_file_name("state-2");
    fs::rename(job.folder(), &next).unwrap();
    drop(killed);

    let mut backend = job.open(one(StateKind::Value), AMPLE);
    assert_eq!(job.folder(), next);
    assert_eq!(get(&mut backend, 0..1), [None]);
}
