//! Restoring into a job that has changed.

use rillgate_model::key::{KeyGroups, Keys};
use rillgate_model::state::{Clock, Picked, StateKind, StateStore};
use rillgate_model::{Blobs, Failure};
use rillgate_state::Layout;

use crate::harness::*;

#[test]
fn a_subtask_stores_only_its_own_keys_after_a_rescale() {
    let (mut job, mut rng, states) =
        (Job::in_memory(), fastrand::Rng::with_seed(1), one(StateKind::Value));
    let mut backend = job.open(states.clone(), AMPLE);
    put(&mut backend, 0..2000, |_| noise(&mut rng, 100));
    let before = job.checkpoint(&mut backend);

    let mut backends = job.start(&states, 4, AMPLE, Some(&before));
    for (subtask, backend) in backends.iter_mut().enumerate() {
        let owned: Vec<bool> = (0..2000).map(|key| owner(key, 4) == subtask).collect();
        assert_eq!(get(backend, 0..2000).iter().map(Option::is_some).collect::<Vec<_>>(), owned);
    }
    assert!(job.checkpoint_all(&mut backends).bytes() < before.bytes() * 11 / 10);
}

#[test]
fn each_new_subtask_inherits_one_broadcast_state_and_needs_no_keys_for_it() {
    let (mut job, states) = (Job::in_memory(), one(StateKind::Broadcast));
    let mut backends = job.start(&states, 2, AMPLE, None);
    let no_keys = Picked { keys: &Keys::default(), indexes: &[0] };
    for (subtask, backend) in backends.iter_mut().enumerate() {
        let value = Blobs::from_iter([[subtask as u8; 1000]]);
        backend.put_entries(0, no_keys, &Blobs::from_iter(["rule"]), &value).unwrap();
    }
    let taken = job.checkpoint_all(&mut backends);
    for (subtask, mut backend) in job.start(&states, 5, AMPLE, Some(&taken)).into_iter().enumerate()
    {
        let inherited = [(b"rule".to_vec(), vec![subtask as u8 % 2; 1000])];
        assert_eq!(read_all(&mut backend, 0, 99), inherited);
    }
}

#[test]
fn a_state_that_is_no_longer_declared_is_deleted() {
    let (mut job, mut rng, states) =
        (Job::in_memory(), fastrand::Rng::with_seed(1), one(StateKind::Value));
    let mut backend = job.open(states.clone(), AMPLE);
    put(&mut backend, 0..1000, |_| noise(&mut rng, 100));
    let taken = job.checkpoint(&mut backend);

    let mut backend = job.resume(&[state("other", StateKind::Value, None)], AMPLE, &taken);
    assert_eq!(get(&mut backend, 0..1), [None]);
    let taken = job.checkpoint(&mut backend);
    assert!(taken.bytes() < 10_000);
    assert_eq!(taken.handles[0].states().map(|state| &state.name).collect::<Vec<_>>(), ["other"]);
    assert_eq!(get(&mut job.resume(&states, AMPLE, &taken), 0..1), [None]);
}

#[test]
fn a_dropped_state_starts_empty_under_its_old_name() {
    for (parallelism, kind) in [(1, StateKind::Value), (3, StateKind::Value), (1, StateKind::Map)] {
        let mut job = Job::in_memory();
        let kept = state("kept", StateKind::List, None);
        let mut backend =
            job.open(vec![state("gone", StateKind::Value, None), kept.clone()], AMPLE);
        let key = Numbers::of([7]);
        put(&mut backend, 0..100, |_| vec![1]);
        backend.append_items(1, key.picked(), &Blobs::from_iter(["item"])).unwrap();
        backend.set_timers(Clock::Event, key.picked(), &[5]).unwrap();
        let mut taken = job.checkpoint(&mut backend);

        let handle = taken.handles[0].without(&["gone".into(), "unknown".into()]);
        assert_eq!(handle.states().collect::<Vec<_>>(), [&kept]);
        taken.handles = vec![handle];
        let states = [state("gone", kind, None), kept];
        let mut backends = job.start(&states, parallelism, AMPLE, Some(&taken));
        assert!(backends.iter_mut().all(|backend| backend.sample(0, 1).unwrap().is_empty()));

        let taken = job.checkpoint_all(&mut backends);
        let mut backend = job.resume(&states, AMPLE, &taken);
        assert!(backend.sample(0, 1).unwrap().is_empty());
        assert_eq!(read_all(&mut backend, 1, 7), [(Vec::new(), b"item".to_vec())]);
        assert_eq!(fire(&mut backend, Clock::Event, 5), [(5, 7)]);
    }
}

#[test]
fn a_migration_sees_each_value_once_in_bounded_chunks() {
    let (mut job, states) = (Job::in_memory(), one(StateKind::Value));
    let mut backend = job.open(states.clone(), AMPLE);
    put(&mut backend, 0..5000, |key| key.to_string().into());
    let taken = job.checkpoint(&mut backend);

    let mut backend = job.resume(&states, SMALL / 4, &taken);
    let sample = backend.sample(0, 10).unwrap();
    assert_eq!(sample.iter().filter(|&value| number(value) < 5000).count(), 10);
    let double = |values: &Blobs| {
        assert!(values.len() <= 1024);
        Ok(values.iter().map(|value| (2 * number(value)).to_string()).collect())
    };
    backend.rewrite(0, double).unwrap();
    let doubled: Vec<_> = (0..5000).map(|key| Some((2 * key).to_string().into_bytes())).collect();
    assert_eq!(get(&mut backend, 0..5000), doubled);

    let refusal = Failure::permanent("unreadable");
    assert_eq!(backend.rewrite(0, |_| Err(refusal.clone())), Err(refusal));
    let failure = backend.rewrite(0, |_| Ok(Blobs::default())).unwrap_err();
    assert!(failure.to_string().contains("one for each"), "{failure}");
}

#[test]
fn state_that_would_be_misread_is_refused() {
    let (mut job, states) = (Job::in_memory(), one(StateKind::Value));
    let mut backends = job.start(&states, 2, AMPLE, None);
    let mut taken = job.checkpoint_all(&mut backends);
    let refusal = |layout, taken: &Taken| {
        let failure = job.try_open(layout, AMPLE, Some(taken)).err().unwrap();
        assert!(!failure.is_transient());
        failure.to_string()
    };

    assert!(refusal(alone(one(StateKind::Map)), &taken).contains("another name"));
    let regrouped = Layout { key_groups: KeyGroups(32), ..alone(states.clone()) };
    assert!(refusal(regrouped, &taken).contains("key_groups = 16"));
    taken.handles.pop();
    assert!(refusal(alone(states), &taken).contains("does not fit"));
}
