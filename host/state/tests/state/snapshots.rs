//! What a snapshot holds, and what goes on while it is taken.

use std::sync::mpsc::channel;

use rillgate_model::Blobs;
use rillgate_model::state::{ReadError, StateKind, StateStore};
use rillgate_storage::Address;

use crate::harness::*;

fn count(backend: &mut rillgate_state::Backend, keys: std::ops::Range<u32>) {
    let counts = get(backend, keys.clone());
    put(backend, keys, |key| vec![counts[key as usize].as_ref().map_or(0, |count| count[0]) + 1]);
}

#[test]
fn evicting_between_a_barrier_and_its_checkpoint_counts_nothing_twice() {
    let (mut job, states) = (Job::in_memory(), one(StateKind::Value));
    let mut backend = job.open(states.clone(), TINY);
    for round in 1..=3 {
        count(&mut backend, 0..2000);
        let id = job.attempt.next_id().unwrap();
        let outcome = job.barrier(&mut backend, id);
        // Several generations, which the crash must lose.
        count(&mut backend, 0..2000);
        let taken = job.complete(id, &[outcome]);
        drop(backend);
        backend = job.resume(&states, TINY, &taken);
        assert_eq!(get(&mut backend, 0..2000), vec![Some(vec![round]); 2000]);
    }
}

#[test]
fn a_stuck_upload_holds_up_neither_writes_nor_later_checkpoints_nor_closing() {
    let mut job = Job::in_memory();
    let mut backend = job.open(one(StateKind::Value), TINY);
    let ((reach, reached), (release, released)) = (channel(), channel::<()>());
    let stuck = Box::new(move |_| {
        reach.send(()).unwrap();
        released.recv().unwrap_err();
    });
    backend.snapshot(&job.attempt, "node", job.attempt.next_id().unwrap(), None, stuck).unwrap();
    reached.recv().unwrap();

    put(&mut backend, 0..5000, |_| vec![7]);
    let taken = job.checkpoint(&mut backend);
    let folder = job.folder();
    assert!(folder.exists());
    drop(backend);
    assert!(!folder.exists());
    drop(release);
    let mut backend = job.resume(&one(StateKind::Value), TINY, &taken);
    assert_eq!(get(&mut backend, 0..5000), vec![Some(vec![7]); 5000]);
}

#[test]
fn a_failed_upload_fails_only_its_snapshot() {
    let job = Job::at(|_| Address::Memory { limit: 100 << 10 });
    let mut backend = job.open(one(StateKind::Value), AMPLE);
    let mut rng = fastrand::Rng::with_seed(1);
    put(&mut backend, 0..1000, |_| noise(&mut rng, 200));
    let id = job.attempt.next_id().unwrap();
    let failure = job.barrier(&mut backend, id).recv().unwrap().unwrap_err();
    assert!(failure.to_string().contains("checkpoints.dir"), "{failure}");
    assert_eq!(get(&mut backend, 0..1000).iter().flatten().count(), 1000);

    let mut elsewhere = Job::in_memory();
    elsewhere.attempt.next_id().unwrap();
    let taken = elsewhere.checkpoint(&mut backend);
    assert_eq!(taken.uploaded_bytes, taken.bytes());
}

#[test]
fn the_files_of_a_checkpoint_that_did_not_complete_are_not_reused() {
    let mut job = Job::in_memory();
    let mut backend = job.open(one(StateKind::Value), AMPLE);
    put(&mut backend, 0..1000, |key| key.to_string().into());
    let id = job.attempt.next_id().unwrap();
    job.barrier(&mut backend, id).recv().unwrap().unwrap();
    job.attempt.abort(id);

    let taken = job.checkpoint(&mut backend);
    assert_eq!(taken.uploaded_bytes, taken.bytes());
    taken.snapshot.verify().unwrap();
}

#[test]
fn unchanged_state_uploads_nothing_and_a_change_is_not_missed() {
    let (mut job, states) = (Job::in_memory(), one(StateKind::Value));
    let mut backend = job.open(states.clone(), AMPLE);
    put(&mut backend, 0..10, |_| vec![1]);
    job.checkpoint(&mut backend);
    job.checkpoint(&mut backend);
    let unchanged = job.checkpoint(&mut backend);
    assert_eq!(unchanged.uploaded_bytes, 0);
    drop(backend);

    let mut backend = job.resume(&states, AMPLE, &unchanged);
    put(&mut backend, 0..1, |_| vec![2]);
    let changed = job.checkpoint(&mut backend);
    drop(backend);
    let mut backend = job.resume(&states, AMPLE, &changed);
    assert_eq!(get(&mut backend, 0..2), [Some(vec![2]), Some(vec![1])]);
}

#[test]
fn values_larger_than_the_budget_are_kept_and_reads_are_bounded() {
    let job = Job::in_memory();
    let mut backend = job.open(one(StateKind::Value), TINY);
    put(&mut backend, 0..4, |key| vec![key as u8; 300_000]);
    let expected: Vec<_> = (0..4).map(|key| Some(vec![key; 300_000])).collect();
    assert_eq!(get(&mut backend, 0..4), expected);

    let keys = Numbers::of(0..4);
    assert!(backend.get_values(0, keys.picked(), 1_200_000).is_ok());
    assert!(matches!(backend.get_values(0, keys.picked(), 1_199_999), Err(ReadError::TooLarge)));
}

#[test]
fn pages_merge_stored_frozen_and_new_members() {
    let states = vec![state("map", StateKind::Map, None), state("list", StateKind::List, None)];
    let mut job = Job::in_memory();
    let mut backend = job.open(states, AMPLE);
    let text = |number: u32| format!("{number:05}").into_bytes();
    let item = |number: u32| text(number).repeat(60);
    let key = |count| Numbers::of(std::iter::repeat_n(7, count));
    for third in 0..3 {
        let names: Blobs = (0..1000).map(|number| text(3 * number + third)).collect();
        backend.put_entries(0, key(1000).picked(), &names, &names).unwrap();
        let items: Blobs = (0..1000).map(|number| item(1000 * third + number)).collect();
        backend.append_items(1, key(1000).picked(), &items).unwrap();
        match third {
            0 => drop(job.checkpoint(&mut backend)),
            1 => drop(job.barrier(&mut backend, job.attempt.next_id().unwrap())),
            _ => {}
        }
    }
    backend.remove_entries(0, key(1200).picked(), &(0..1200).map(text).collect()).unwrap();

    let entries: Vec<_> = (1200..3000).map(|number| (text(number), text(number))).collect();
    assert_eq!(read_all(&mut backend, 0, 7), entries);
    let items: Vec<_> = (0..3000).map(|number| (Vec::new(), item(number))).collect();
    assert_eq!(read_all(&mut backend, 1, 7), items);
    // A key that begins like the other has nothing to do with it.
    assert_eq!(read_all(&mut backend, 0, 70), []);
}
