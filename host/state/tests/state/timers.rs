//! Timers, also far more than memory holds.

use rillgate_model::state::{Clock, StateStore};

use crate::harness::*;

#[test]
fn timers_beyond_the_budget_fire_once_and_in_order() {
    let (job, mut rng) = (Job::in_memory(), fastrand::Rng::with_seed(1));
    let mut backend = job.open(Vec::new(), SMALL / 2);
    // Half of them share one time, so that the horizon falls among those.
    let time = |key: u32| if key.is_multiple_of(2) { 5000 } else { i64::from(key % 10_000) };
    let mut keys: Vec<u32> = (0..40_000).collect();
    for _ in 0..2 {
        rng.shuffle(&mut keys);
        for keys in keys.chunks(1000) {
            let times: Vec<i64> = keys.iter().map(|&key| time(key)).collect();
            backend.set_timers(Clock::Event, Numbers::of(keys.to_vec()).picked(), &times).unwrap();
            backend.next_timer(Clock::Event).unwrap().unwrap();
        }
    }
    let times: Vec<i64> = (0..9000).map(time).collect();
    backend.delete_timers(Clock::Event, Numbers::of(0..9000).picked(), &times).unwrap();

    let mut fired = fire(&mut backend, Clock::Event, i64::MAX);
    assert!(fired.is_sorted_by_key(|&(time, _)| time));
    fired.sort_by_key(|&(_, key)| key);
    assert_eq!(fired, (9000..40_000).map(|key| (time(key), key)).collect::<Vec<_>>());
}

#[test]
fn a_pop_fills_its_batch_and_stops_before_a_second_timer_of_a_key() {
    let job = Job::in_memory();
    let mut backend = job.open(Vec::new(), AMPLE);
    for time in [1, 2] {
        backend.set_timers(Clock::Event, Numbers::of(0..1500).picked(), &[time; 1500]).unwrap();
    }
    let mut pop = |max| backend.pop_due(Clock::Event, 2, max).unwrap().1;
    assert_eq!(pop(2000), [1; 1500]);
    assert_eq!(pop(1000), [2; 1000]);
    assert_eq!(pop(1000), [2; 500]);
    assert_eq!(pop(1000), [0; 0]);
}

#[test]
fn a_refused_clock_keeps_its_timers_and_takes_no_more() {
    let job = Job::in_memory();
    let mut backend = job.open(Vec::new(), AMPLE);
    let key = Numbers::of([1]);
    backend.set_timers(Clock::Processing, key.picked(), &[5]).unwrap();
    backend.refuse_timers(Clock::Processing);
    backend.set_timers(Clock::Processing, key.picked(), &[6]).unwrap();
    backend.set_timers(Clock::Event, key.picked(), &[7]).unwrap();
    assert_eq!(fire(&mut backend, Clock::Processing, i64::MAX), [(5, 1)]);
    assert_eq!(fire(&mut backend, Clock::Event, i64::MAX), [(7, 1)]);
}

#[test]
fn both_kinds_of_timer_fire_once_at_another_parallelism() {
    let mut job = Job::in_memory();
    let mut backend = job.open(Vec::new(), AMPLE);
    for clock in [Clock::Event, Clock::Processing] {
        backend.set_timers(clock, Numbers::of(0..500).picked(), &[9; 500]).unwrap();
    }
    let taken = job.checkpoint(&mut backend);
    for (subtask, mut backend) in job.start(&[], 3, TINY, Some(&taken)).into_iter().enumerate() {
        let owned = (0..500).filter(|&key| owner(key, 3) == subtask).map(|key| (9, key));
        let owned: Vec<_> = owned.collect();
        for clock in [Clock::Event, Clock::Processing] {
            let mut fired = fire(&mut backend, clock, 9);
            fired.sort();
            assert_eq!(fired, owned);
        }
    }
}
