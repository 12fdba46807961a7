//! Damage is named, nothing resumes past it in silence, and the way out that is given works.

use serde_json::json;

use super::faulty::{Fault, Op, Trap};
use super::site::{Site, assert_says, checkpoints, try_checkpoint};
use crate::{Start, StorageError};

on_every_back_end!(
    damaged_metadata,
    damaged_data_files,
    a_damaged_log,
    a_log_of_a_newer_format_is_left_alone,
    the_offer_skips_the_damaged_the_abandoned_and_the_incomplete,
    fresh_works_when_nothing_is_readable,
    a_location_that_is_wiped_under_a_job_fails_it,
);

#[derive(Clone, Copy, Debug)]
enum Harm {
    Delete,
    Empty,
    Truncate,
    Extend,
    Replace(&'static str, &'static str),
}

impl Harm {
    fn apply(self, site: &Site, path: &str) {
        let text = String::from_utf8(site.place.read(path).unwrap()).unwrap();
        match self {
            Harm::Delete => {
                site.delete(path);
                site.place.prune(path.split('/').next().unwrap()).unwrap();
            }
            Harm::Empty => site.put(path, ""),
            Harm::Truncate => site.put(path, &text[..text.len() / 2]),
            Harm::Extend => site.put(path, text + "x"),
            Harm::Replace(from, to) => site.put(path, text.replace(from, to)),
        }
    }
}

const NEWER_FORMAT: Harm = Harm::Replace("\"format\": 1", "\"format\": 2");

/// Restores as the runtime would, which must fail.
fn restore_error(site: &Site) -> StorageError {
    let attempt = site.process().begin_attempt(Start::Latest);
    let error = attempt.and_then(|attempt| attempt.restored().unwrap().verify()).unwrap_err();
    assert!(!error.is_transient(), "{error}");
    error
}

/// Checks that `error` offers checkpoint `id`, and that the job can go on from there.
fn take_the_offer(site: &Site, error: &StorageError, id: u64) {
    assert_says(error, &[&format!("`--from {}/chk-{id}`", site.place.address), "`--fresh`"]);
    let attempt = site.process().begin_attempt(Start::From(site.checkpoint(id).unwrap())).unwrap();
    attempt.collect(3).unwrap();
    attempt.restored().unwrap().verify().unwrap();
    let next = checkpoints(&attempt, 1);
    assert!(next.id() > id);
    attempt.collect(1).unwrap();
    assert_eq!(site.paths("data"), [next.files()[0].path.clone()]);
}

fn damaged_metadata(site: &Site) {
    for (harm, says) in [
        (Harm::Delete, "is missing"),
        (Harm::Empty, "truncated"),
        (Harm::Truncate, "truncated"),
        (Harm::Extend, "damaged"),
        (Harm::Replace("offset", "offsex"), "checksum"),
        (NEWER_FORMAT, "format version 2"),
    ] {
        let id = checkpoints(&site.resume(), 2).id();
        let path = format!("chk-{id}/metadata.json");
        harm.apply(site, &path);
        assert_says(&site.process().latest().unwrap_err(), &[&path, says]);
        take_the_offer(site, &restore_error(site), id - 1);
    }
}

fn damaged_data_files(site: &Site) {
    for (harm, says) in [
        (Harm::Delete, "is missing"),
        (Harm::Truncate, "truncated"),
        (Harm::Extend, "longer"),
        (Harm::Replace("state", "stale"), "checksum"),
    ] {
        let snapshot = checkpoints(&site.resume(), 2);
        let (file, copy) = (&snapshot.files()[0], site.scratch.path().join("copy"));
        harm.apply(site, &file.path);
        assert_says(&snapshot.read(file).unwrap_err(), &[&file.path, says]);
        assert_says(&snapshot.download(file, &copy).unwrap_err(), &[&file.path, says]);
        assert!(!copy.exists());

        let error = restore_error(site);
        assert_says(&error, &[&file.path, says]);
        take_the_offer(site, &error, snapshot.id() - 1);
    }
}

fn a_damaged_log(site: &Site) {
    for harm in [Harm::Delete, Harm::Truncate, Harm::Replace("checkpoint", "fresh")] {
        let attempt = site.resume();
        let id = checkpoints(&attempt, 1).id();
        let pending = attempt.next_id().unwrap();
        harm.apply(site, &site.paths("log")[0]);
        // The first look replaces the entry, and the second must still refuse.
        restore_error(site);
        let error = restore_error(site);
        assert_says(&error, &["/log", "lost"]);
        take_the_offer(site, &error, id);
        assert!(site.ids()[0] > pending);
        assert!(site.resume().number() > attempt.number() + 1);
    }
}

fn a_log_of_a_newer_format_is_left_alone(site: &Site) {
    checkpoints(&site.resume(), 1);
    NEWER_FORMAT.apply(site, &site.paths("log")[0]);
    let before = site.contents("");
    assert_says(&site.faulty_process(|_, _| Fault::None).unwrap_err(), &["format version 2"]);
    assert_eq!(site.contents(""), before);
}

fn the_offer_skips_the_damaged_the_abandoned_and_the_incomplete(site: &Site) {
    checkpoints(&site.resume(), 3);
    site.process().begin_attempt(Start::From(site.checkpoint(2).unwrap())).unwrap();
    let trap = Trap::default();
    let attempt = site.faulty_process(trap.hook()).unwrap().begin_attempt(Start::Latest).unwrap();
    let (incomplete, newest) = (attempt.next_id().unwrap(), attempt.next_id().unwrap());
    trap.arm(Op::Create, "log", || Fault::Before);
    attempt.complete(incomplete, vec![], json!(null)).unwrap_err();
    attempt.complete(newest, vec![], json!(null)).unwrap();
    assert_eq!(site.ids(), [1, 2, 3, 4, 5]);

    Harm::Delete.apply(site, "chk-5/metadata.json");
    Harm::Replace("state", "stale").apply(site, "data/a1-c2-1-state");
    take_the_offer(site, &restore_error(site), 1);
}

fn fresh_works_when_nothing_is_readable(site: &Site) {
    checkpoints(&site.resume(), 1);
    Harm::Delete.apply(site, "chk-1/metadata.json");
    assert_says(&restore_error(site), &["no readable checkpoint", "`--fresh`"]);
    let attempt = site.process().begin_attempt(Start::Fresh).unwrap();
    checkpoints(&attempt, 1);
    attempt.collect(1).unwrap();
    assert_eq!(site.paths("data"), ["data/a2-c2-1-state"]);
}

fn a_location_that_is_wiped_under_a_job_fails_it(site: &Site) {
    let attempt = site.resume();
    checkpoints(&attempt, 1);
    site.place.delete(&site.paths("")).unwrap();
    let error = try_checkpoint(&attempt).unwrap_err();
    assert_says(&error, &["deleted it while the job was running"]);
    assert!(!error.is_transient());
}
