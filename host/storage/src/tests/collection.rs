//! What collection deletes, and what it must leave.

use serde_json::json;

use super::faulty::{Fault, Op, Trap};
use super::site::{Site, checkpoints};
use crate::Start;

on_every_back_end!(
    shared_files_stay_while_a_checkpoint_lists_them,
    orphans_go_and_pending_files_stay,
    a_file_that_lands_after_its_abort_goes,
    what_is_not_ours_stays,
    a_delayed_clean_up_harms_no_retained_checkpoint,
    abandoned_checkpoints_go_first,
    a_pinned_checkpoint_stays,
    storage_does_not_grow,
);

fn shared_files_stay_while_a_checkpoint_lists_them(site: &Site) {
    let attempt = site.resume();
    let shared = checkpoints(&attempt, 1).files()[0].clone();
    for _ in 0..3 {
        let id = attempt.next_id().unwrap();
        let own = attempt.write(id, "own", b"own").unwrap();
        attempt.write(id, "unlisted", b"unlisted").unwrap();
        attempt.complete(id, vec![own, shared.clone()], json!(null)).unwrap();
    }
    site.resume().collect(2).unwrap();
    assert_eq!(site.ids(), [3, 4]);
    assert_eq!(site.paths("data"), ["data/a1-c1-1-state", "data/a1-c3-1-own", "data/a1-c4-1-own"]);
}

fn orphans_go_and_pending_files_stay(site: &Site) {
    let crashed = site.resume();
    crashed.write(crashed.next_id().unwrap(), "orphan", b"orphan").unwrap();
    site.put("chk-1/metadata.json.tmp", "{");

    let attempt = site.resume();
    let pending = attempt.write(attempt.next_id().unwrap(), "pending", b"pending").unwrap();
    attempt.collect(3).unwrap();
    assert_eq!((site.paths("data"), site.ids()), (vec![pending.path], vec![]));
}

fn a_file_that_lands_after_its_abort_goes(site: &Site) {
    let trap = Trap::default();
    let attempt = site.faulty_process(trap.hook()).unwrap().begin_attempt(Start::Latest).unwrap();
    let id = attempt.next_id().unwrap();
    let coordinator = attempt.clone();
    trap.arm(Op::Put, "data", move || {
        coordinator.abort(id);
        coordinator.collect(1).unwrap();
        Fault::None
    });
    attempt.write(id, "slow", b"slow").unwrap_err();
    assert_eq!(site.paths("data").len(), 1);
    attempt.next_id().unwrap();
    assert_eq!(site.paths("data").len(), 0);
}

fn what_is_not_ours_stays(site: &Site) {
    let attempt = site.resume();
    checkpoints(&attempt, 2);
    let foreign = [
        "notes.txt",
        "chk-1/notes.txt",
        "chk-01/metadata.json",
        "data/notes.txt",
        "data/more/a1-c1-1-state",
        "log/1.json",
        "work/data/a1-c1-1-state",
        "savepoints/one/data/a1-c1-1-state",
    ];
    foreign.iter().for_each(|path| site.put(path, "mine"));
    attempt.collect(1).unwrap();
    let left = site.contents("");
    assert!(!left.contains_key("chk-1/metadata.json"));
    assert_eq!(foreign.map(|path| left.contains_key(path)), [true; 8]);
}

fn a_delayed_clean_up_harms_no_retained_checkpoint(site: &Site) {
    for (op, prefix) in [(Op::List, ""), (Op::List, "data"), (Op::Delete, "data")] {
        let trap = Trap::default();
        let old = site.faulty_process(trap.hook()).unwrap().begin_attempt(Start::Latest).unwrap();
        let last = checkpoints(&old, 2);
        old.collect(1).unwrap();
        let aborted = old.next_id().unwrap();
        old.write(aborted, "garbage", b"garbage").unwrap();
        old.abort(aborted);

        let successor = site.clone();
        trap.arm(op, prefix, move || {
            let new = successor.resume();
            let id = new.next_id().unwrap();
            new.complete(id, last.files().to_vec(), json!(null)).unwrap();
            checkpoints(&new, 1);
            Fault::None
        });
        old.collect(1).unwrap();
        assert_eq!(site.ids(), [aborted - 1, aborted + 1, aborted + 2]);
        site.ids().into_iter().for_each(|id| site.checkpoint(id).unwrap().verify().unwrap());
    }
}

fn abandoned_checkpoints_go_first(site: &Site) {
    checkpoints(&site.resume(), 3);
    let attempt = site.process().begin_attempt(Start::From(site.checkpoint(1).unwrap())).unwrap();
    for expected in [[1, 3, 4], [1, 4, 5], [4, 5, 6]] {
        checkpoints(&attempt, 1);
        attempt.collect(3).unwrap();
        assert_eq!(site.ids(), expected);
    }
}

fn a_pinned_checkpoint_stays(site: &Site) {
    let attempt = site.resume();
    let pinned = checkpoints(&attempt, 1);
    let pin = attempt.pin(&pinned);
    checkpoints(&attempt, 2);
    attempt.collect(1).unwrap();
    assert_eq!(site.ids(), [1, 3]);
    pinned.verify().unwrap();
    drop(pin);
    attempt.collect(1).unwrap();
    assert_eq!(site.ids(), [3]);
}

fn storage_does_not_grow(site: &Site) {
    let mut attempt = site.resume();
    let rounds = if site.is_memory() { 1000 } else { 25 };
    for round in 1..=rounds {
        if round % 10 == 0 {
            attempt.write(attempt.next_id().unwrap(), "orphan", b"orphan").unwrap();
            attempt = site.resume();
        }
        checkpoints(&attempt, 1);
        attempt.collect(3).unwrap();
        // Three metadata files, three data files and one log entry.
        let contents = site.contents("");
        assert!(contents.len() <= 7, "{:?}", contents.keys());
        assert!(contents.values().map(Vec::len).sum::<usize>() < 2000);
    }
}
