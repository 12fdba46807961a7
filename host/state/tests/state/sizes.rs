//! How much is uploaded and stored.

use fastrand::Rng;
use rillgate_model::Blobs;
use rillgate_model::state::{Clock, StateKind, StateStore};

use crate::harness::*;

/// A MANIFEST and no other file.
const EMPTY: u64 = 10 << 10;

#[test]
fn changing_one_key_in_a_hundred_typically_uploads_under_five_percent() {
    let (mut job, mut rng) = (Job::in_memory(), Rng::with_seed(1));
    let mut backend = job.open(one(StateKind::Value), AMPLE);
    put(&mut backend, 0..20_000, |_| noise(&mut rng, 200));
    let whole = job.checkpoint(&mut backend).bytes();
    assert!(whole > 4_000_000);

    let mut uploads: Vec<u64> = (0..40)
        .map(|_| {
            let keys = Numbers::of((0..200).map(|_| rng.u32(..20_000)));
            let values: Blobs = (0..200).map(|_| noise(&mut rng, 200)).collect();
            backend.put_values(0, keys.picked(), &values).unwrap();
            job.checkpoint(&mut backend).uploaded_bytes
        })
        .collect();
    uploads.sort();
    assert!(uploads[uploads.len() / 2] < whole / 50, "{uploads:?} of {whole}");
    assert!(uploads.iter().sum::<u64>() / 40 < whole / 20, "{uploads:?} of {whole}");
}

#[test]
fn unchanged_state_is_not_uploaded_again_even_after_a_restore() {
    let (mut job, mut rng, states) = (Job::in_memory(), Rng::with_seed(1), one(StateKind::Value));
    let mut backend = job.open(states.clone(), AMPLE);
    put(&mut backend, 0..1000, |_| noise(&mut rng, 200));
    assert!(job.checkpoint(&mut backend).uploaded_bytes > 200_000);
    let taken = job.checkpoint(&mut backend);
    assert!(taken.uploaded_bytes < EMPTY);

    let mut backend = job.resume(&states, SMALL / 4, &taken);
    assert_eq!(get(&mut backend, 0..2000).iter().flatten().count(), 1000);
    assert!(job.checkpoint(&mut backend).uploaded_bytes < EMPTY);
}

#[test]
fn a_snapshot_of_another_location_is_uploaded_in_full() {
    let (mut job, states) = (Job::in_memory(), one(StateKind::Value));
    let mut backend = job.open(states.clone(), AMPLE);
    put(&mut backend, 0..1000, |_| vec![1]);
    let theirs = job.checkpoint(&mut backend);

    let mut other = Job::in_memory();
    let mut backend = other.resume(&states, AMPLE, &theirs);
    let ours = other.checkpoint(&mut backend);
    assert_eq!(ours.uploaded_bytes, ours.bytes());
}

#[test]
fn stored_size_does_not_grow_over_a_thousand_checkpoints() {
    let (mut job, mut rng) = (Job::in_memory(), Rng::with_seed(1));
    let mut backend = job.open(one(StateKind::Value), AMPLE);
    put(&mut backend, 0..1000, |_| noise(&mut rng, 200));
    let whole = job.checkpoint(&mut backend).bytes();
    for round in 0..1000 {
        let first = round * 10 % 1000;
        put(&mut backend, first..first + 10, |_| noise(&mut rng, 200));
        let taken = job.checkpoint(&mut backend);
        assert!(taken.bytes() < 2 * whole, "{} bytes in round {round}", taken.bytes());
        let manifest = taken.handles[0].files().find(|file| file.path.contains("MANIFEST"));
        assert!(manifest.unwrap().bytes < 2 * EMPTY, "in round {round}");
    }
}

#[test]
fn what_comes_and_goes_between_checkpoints_writes_nothing() {
    let states = vec![state("value", StateKind::Value, None), state("list", StateKind::List, None)];
    let mut job = Job::in_memory();
    let mut backend = job.open(states, SMALL);
    // In all, many times the budget.
    for round in 0..200 {
        let (keys, time) = (Numbers::of(round * 100..(round + 1) * 100), i64::from(round));
        let values: Blobs = std::iter::repeat_n([0; 300], 100).collect();
        backend.put_values(0, keys.picked(), &values).unwrap();
        (0..3).for_each(|_| backend.append_items(1, keys.picked(), &values).unwrap());
        backend.set_timers(Clock::Event, keys.picked(), &[time; 100]).unwrap();
        assert_eq!(fire(&mut backend, Clock::Event, time).len(), 100);
        (0..2).for_each(|state| backend.clear(state, keys.picked()).unwrap());
    }
    let mut names = std::fs::read_dir(job.folder().join("db")).unwrap();
    assert!(!names.any(|entry| entry.unwrap().path().extension().is_some_and(|end| end == "sst")));
    assert_eq!(job.checkpoint(&mut backend).handles[0].files().count(), 1);
}

#[test]
fn state_returns_to_empty_after_many_short_sessions() {
    let states = vec![state("value", StateKind::Value, None), state("map", StateKind::Map, None)];
    let (mut job, mut rng) = (Job::in_memory(), Rng::with_seed(1));
    let mut backend = job.open(states.clone(), 4 * SMALL);
    let (mut ended, mut largest) = (0, 0);
    for round in 0..=40 {
        let time = i64::from(round);
        if round < 40 {
            let keys = round * 2000..(round + 1) * 2000;
            put(&mut backend, keys.clone(), |_| noise(&mut rng, 20));
            backend.set_timers(Clock::Event, Numbers::of(keys).picked(), &[time; 2000]).unwrap();
        }
        // A large map that is emptied entry by entry must go too.
        let names = Blobs::from_iter((0..100).map(|name: u32| name.to_string()));
        let map = |round| Numbers::of([round; 100]);
        backend.put_entries(1, map(round).picked(), &names, &names).unwrap();
        // So that every session is stored before it ends.
        largest = job.checkpoint(&mut backend).bytes().max(largest);
        backend.remove_entries(1, map(round).picked(), &names).unwrap();

        let over = fire(&mut backend, Clock::Event, time - 1);
        ended += over.len();
        backend.clear(0, Numbers::of(over.iter().map(|&(_, key)| key)).picked()).unwrap();
    }
    assert_eq!(ended, 80_000);
    assert!(largest > 100_000);

    let taken = job.shrink_to(&mut backend, EMPTY);
    assert_eq!(taken.handles[0].files().count(), 1);
    assert_eq!(job.resume(&states, SMALL, &taken).next_timer(Clock::Event).unwrap(), None);
}
