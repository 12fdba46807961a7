//! Time to live.

use rillgate_model::Blobs;
use rillgate_model::state::{StateDescription, StateKind, StateStore};

use crate::harness::*;

fn lasting(time_to_live_ms: Option<u64>) -> Vec<StateDescription> {
    vec![state("value", StateKind::Value, time_to_live_ms)]
}

#[test]
fn items_and_entries_vanish_one_by_one() {
    let states =
        vec![state("list", StateKind::List, Some(100)), state("map", StateKind::Map, Some(100))];
    let job = Job::in_memory();
    let mut backend = job.open(states, AMPLE);
    // Key 1 stays within its head row, and key 2 does not.
    for time in 0..3 {
        backend.set_now(time.into());
        let (keys, names) = (Numbers::of([1, 2]), Blobs::from_iter([[time], [time]]));
        let values = Blobs::from_iter([vec![time], vec![time; 1000]]);
        backend.append_items(0, keys.picked(), &values).unwrap();
        backend.put_entries(1, keys.picked(), &names, &values).unwrap();
    }
    for (now, left) in [(99, &[0, 1, 2][..]), (100, &[1, 2]), (101, &[2]), (102, &[]), (50, &[])] {
        backend.set_now(now);
        for (state, key) in [(0, 1), (0, 2), (1, 1), (1, 2)] {
            let found = read_all(&mut backend, state, key);
            assert_eq!(found.iter().map(|(_, value)| value[0]).collect::<Vec<_>>(), left);
        }
    }
}

#[test]
fn a_new_time_to_live_applies_to_stored_values_and_revives_none() {
    let mut job = Job::in_memory();
    let mut backend = job.open(lasting(None), AMPLE);
    for key in 0..3 {
        backend.set_now(1000 * i64::from(key));
        put(&mut backend, key..key + 1, |_| vec![1]);
    }
    let runs = [
        (Some(2500), 2500, [false, true, true]),
        (Some(9000), 4000, [false, true, true]),
        (Some(3000), 4000, [false, false, true]),
        (None, 1 << 40, [false, false, true]),
    ];
    for (time_to_live_ms, now, alive) in runs {
        let taken = job.checkpoint(&mut backend);
        backend = job.resume(&lasting(time_to_live_ms), AMPLE, &taken);
        backend.set_now(now);
        assert_eq!(get(&mut backend, 0..3).iter().map(Option::is_some).collect::<Vec<_>>(), alive);
    }
}

#[test]
fn expired_values_leave_the_disk_although_nothing_is_written() {
    const HOUR: i64 = 3_600_000;
    let (mut job, mut rng) = (Job::in_memory(), fastrand::Rng::with_seed(1));
    let mut backend = job.open(lasting(Some(HOUR as u64)), AMPLE);
    put(&mut backend, 0..1000, |_| noise(&mut rng, 200));
    job.checkpoint(&mut backend);
    backend.set_now(HOUR - 1);
    put(&mut backend, 0..1, |_| vec![1]);
    assert!(job.checkpoint(&mut backend).bytes() > 200_000);

    backend.set_now(HOUR);
    let taken = job.shrink_to(&mut backend, 10_000);
    let mut backend = job.resume(&lasting(None), AMPLE, &taken);
    assert_eq!(get(&mut backend, 0..2), [Some(vec![1]), None]);
}
