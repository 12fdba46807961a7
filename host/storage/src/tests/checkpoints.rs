//! Taking checkpoints, resuming, rewinding, and completions that fail.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::{fs, thread};

use serde_json::json;

use super::faulty::{Fault, Network, Op, Trap};
use super::site::{Site, assert_says, checkpoints, try_checkpoint};
use crate::{SnapshotKind, Start};

on_every_back_end!(
    a_new_process_resumes_what_was_completed,
    files_of_any_size_come_back,
    names_never_become_paths,
    numbers_never_repeat_after_a_crash_with_one_pending,
    a_rewind_survives_a_crash,
    a_fresh_start_survives_a_crash,
    only_safe_files_may_be_listed,
    a_crash_anywhere_in_complete_leaves_the_old_or_the_new,
    a_retried_write_that_meets_its_first_try_succeeds,
    a_checkpoint_in_doubt_keeps_its_files,
    a_late_entry_cannot_land_once_the_doubt_is_settled,
    uploads_run_beside_collection,
);

fn a_new_process_resumes_what_was_completed(site: &Site) {
    let first = site.resume();
    assert!(first.restored().is_none());
    checkpoints(&first, 2);

    let second = site.resume();
    let restored = second.restored().unwrap();
    assert_eq!((first.number(), second.number()), (1, 2));
    assert_eq!((restored.id(), restored.kind()), (2, SnapshotKind::Checkpoint));
    assert_eq!(restored.body(), &json!({ "offset": 2 }));
    assert_eq!(restored.read(&restored.files()[0]).unwrap(), b"state 2");
    assert_eq!(restored.address(), format!("{}/chk-2", site.place.address));
    assert!(second.owns(restored));
    assert_eq!(second.next_id().unwrap(), 3);
}

fn files_of_any_size_come_back(site: &Site) {
    let attempt = site.resume();
    let (local, copy) = (site.scratch.path().join("local"), site.scratch.path().join("copy"));
    // S3 moves 8 MiB a request.
    for size in [0, 1, 8 << 20, (8 << 20) + 4321] {
        let mut bytes = vec![0; size];
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        fs::write(&local, &bytes).unwrap();
        let id = attempt.next_id().unwrap();
        let file = attempt.upload(id, "000012.sst", &local).unwrap();
        assert_eq!(file.bytes, size as u64);
        attempt
            .complete(id, vec![file.clone()], json!(null))
            .unwrap()
            .download(&file, &copy)
            .unwrap();
        assert!(fs::read(&copy).unwrap() == bytes, "{size} bytes");
    }
}

fn names_never_become_paths(site: &Site) {
    let attempt = site.resume();
    let id = attempt.next_id().unwrap();
    let long = "é".repeat(1000);
    let names = ["../../x", "/x", "a/b", "a_b", "a_b", "", "..", "a\0\n%2F?#", &long];
    let files = names.map(|name| attempt.write(id, name, name.as_bytes()).unwrap());
    let snapshot = attempt.complete(id, files.to_vec(), json!(null)).unwrap();
    assert_eq!(site.place.list("data").unwrap().len(), names.len());
    for (name, file) in names.iter().zip(&files) {
        assert_eq!(snapshot.read(file).unwrap(), name.as_bytes());
    }
}

fn numbers_never_repeat_after_a_crash_with_one_pending(site: &Site) {
    assert_eq!(site.resume().next_id().unwrap(), 1);
    let location = site.process();
    let second = location.begin_attempt(Start::Fresh).unwrap();
    assert_eq!((second.number(), second.next_id().unwrap()), (2, 2));
    let third = location.begin_attempt(Start::Latest).unwrap();
    assert_eq!((third.number(), third.next_id().unwrap()), (3, 3));
    assert!(second.complete(2, vec![], json!(null)).unwrap_err().is_fenced());
}

fn a_rewind_survives_a_crash(site: &Site) {
    checkpoints(&site.resume(), 10);
    let rewound = site.process().begin_attempt(Start::From(site.checkpoint(6).unwrap())).unwrap();
    let pending = rewound.next_id().unwrap();
    rewound.write(pending, "state", b"lost").unwrap();
    rewound.collect(1).unwrap();

    let resumed = site.resume();
    assert_eq!(resumed.restored().unwrap().id(), 6);
    resumed.restored().unwrap().verify().unwrap();
    assert_eq!(checkpoints(&resumed, 1).id(), 12);
    resumed.collect(1).unwrap();
    assert_eq!(site.ids(), [12]);
}

fn a_fresh_start_survives_a_crash(site: &Site) {
    checkpoints(&site.resume(), 2);
    assert!(site.process().begin_attempt(Start::Fresh).unwrap().restored().is_none());
    assert_eq!(site.latest_id(), None);
    assert_eq!(checkpoints(&site.resume(), 1).id(), 3);
}

fn only_safe_files_may_be_listed(site: &Site) {
    let attempt = site.resume();
    let aborted = attempt.next_id().unwrap();
    let garbage = attempt.write(aborted, "state", b"aborted").unwrap();
    attempt.abort(aborted);
    assert_says(&attempt.write(aborted, "late", b"").unwrap_err(), &["no longer in progress"]);

    let id = attempt.next_id().unwrap();
    let error = attempt.complete(id, vec![garbage.clone()], json!(null)).unwrap_err();
    assert_says(&error, &[&garbage.path, "did not store"]);
    assert_eq!(site.latest_id(), None);
}

fn a_crash_anywhere_in_complete_leaves_the_old_or_the_new(site: &Site) {
    let mut latest = checkpoints(&site.resume(), 1).id();
    for steps in 0.. {
        let left = Arc::new(AtomicI64::new(i64::MAX));
        let countdown = left.clone();
        let process =
            site.faulty_process(move |_, _| match countdown.fetch_sub(1, Ordering::SeqCst) {
                1.. => Fault::None,
                _ => Fault::Before,
            });
        let attempt = process.unwrap().begin_attempt(Start::Latest).unwrap();
        let id = attempt.next_id().unwrap();
        let file = attempt.write(id, "state", b"new").unwrap();
        left.store(steps, Ordering::SeqCst);
        let outcome = attempt.complete(id, vec![file], json!(null));

        let found = site.process().latest().unwrap().unwrap();
        found.verify().unwrap();
        match outcome {
            Ok(_) => return assert_eq!(found.id(), id),
            Err(error) if error.is_in_doubt() => assert!([latest, id].contains(&found.id())),
            Err(_) => assert_eq!(found.id(), latest),
        }
        latest = found.id();
    }
}

fn a_retried_write_that_meets_its_first_try_succeeds(site: &Site) {
    let trap = Trap::default();
    trap.arm(Op::Create, "log", || Fault::Twice);
    let attempt = site.faulty_process(trap.hook()).unwrap().begin_attempt(Start::Latest).unwrap();
    for prefix in ["chk-", "log"] {
        let id = attempt.next_id().unwrap();
        trap.arm(Op::Create, prefix, || Fault::Twice);
        attempt.complete(id, vec![], json!(null)).unwrap();
        assert!(trap.has_sprung());
    }
    assert_eq!(site.latest_id(), Some(2));
}

fn a_checkpoint_in_doubt_keeps_its_files(site: &Site) {
    let trap = Trap::default();
    let location = site.faulty_process(trap.hook()).unwrap();
    let attempt = location.begin_attempt(Start::Latest).unwrap();
    let confirmed = checkpoints(&attempt, 1);
    let id = attempt.next_id().unwrap();
    let file = attempt.write(id, "state", b"in doubt").unwrap();
    trap.arm(Op::Create, "log", || Fault::After);
    let error = attempt.complete(id, vec![file.clone()], json!(null)).unwrap_err();
    assert!(error.is_in_doubt() && error.is_transient());

    attempt.abort(id);
    trap.arm(Op::Create, "log", || Fault::Before);
    attempt.collect(1).unwrap_err();
    attempt.collect(1).unwrap();
    assert_eq!(location.latest().unwrap().unwrap().read(&file).unwrap(), b"in doubt");

    // The job knows only of checkpoint 1, and goes on reusing its files.
    let id = attempt.next_id().unwrap();
    attempt.complete(id, confirmed.files().to_vec(), json!(null)).unwrap().verify().unwrap();
}

fn a_late_entry_cannot_land_once_the_doubt_is_settled(site: &Site) {
    let (trap, network) = (Trap::default(), Network::default());
    let location = site.faulty_process(trap.hook()).unwrap();
    let attempt = location.begin_attempt(Start::Latest).unwrap();
    checkpoints(&attempt, 1);
    let id = attempt.next_id().unwrap();
    let late = Fault::Late(network.clone());
    trap.arm(Op::Create, "log", || late);
    assert!(attempt.complete(id, vec![], json!(null)).unwrap_err().is_in_doubt());

    assert_eq!(location.begin_attempt(Start::Latest).unwrap().restored().unwrap().id(), 1);
    network.deliver();
    assert_eq!(site.latest_id(), Some(1));
    let error = site.process().begin_attempt(Start::From(site.checkpoint(id).unwrap()));
    assert_says(&error.unwrap_err(), &["chk-2", "never completed"]);
}

fn uploads_run_beside_collection(site: &Site) {
    let attempt = &site.resume();
    let mut last = try_checkpoint(attempt).unwrap();
    for _ in 0..5 {
        let id = attempt.next_id().unwrap();
        thread::scope(|scope| {
            let uploads = [0, 1, 2].map(|n| scope.spawn(move || attempt.write(id, "part", &[n])));
            scope.spawn(|| attempt.collect(1).unwrap());
            let mut files = uploads.map(|upload| upload.join().unwrap().unwrap()).to_vec();
            files.push(last.files()[0].clone());
            last = attempt.complete(id, files, json!(null)).unwrap();
        });
        last.verify().unwrap();
    }
}
