//! What is particular to one back end.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, symlink};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rillgate_test_s3::S3Server;
use serde_json::json;

use super::faulty::{Fault, Op};
use super::site::{Site, assert_says, checkpoints, no_s3, save, try_checkpoint};
use crate::place::Place;
use crate::store::{Listed, MemoryStore, Store};
use crate::{Address, Location, S3Settings, Start};

#[test]
fn a_whole_location_moves_with_the_savepoint_that_it_starts_from() {
    let site = Site::folder();
    let attempt = site.resume();
    let saved = save(&attempt, &checkpoints(&attempt, 2), &site.place.address.join("savepoints/a"));
    site.process().begin_attempt(Start::From(saved.unwrap())).unwrap();
    fs::rename(site.scratch.path().join("job"), site.scratch.path().join("moved")).unwrap();

    let moved = site.at(&site.outside.join("moved"));
    let latest = moved.process().latest().unwrap().unwrap();
    assert_eq!(latest.address(), moved.place.show("savepoints/a"));
    latest.verify().unwrap();
    moved.checkpoint(1).unwrap().verify().unwrap();
}

#[test]
fn a_checkpoint_is_owned_under_any_spelling() {
    let site = Site::folder();
    let location = Location::acquire_with(&site.outside.join("new/../job"), &no_s3()).unwrap();
    let attempt = location.begin_attempt(Start::Latest).unwrap();
    checkpoints(&attempt, 1);
    symlink(site.scratch.path().join("job/chk-1"), site.scratch.path().join("link")).unwrap();
    for spelling in ["link", "job/chk-1/", "job/data/../chk-1/."] {
        assert!(attempt.owns(&site.open(&site.outside.join(spelling)).unwrap()), "{spelling}");
    }
}

#[test]
fn what_is_not_a_snapshot_is_explained() {
    let site = Site::folder();
    checkpoints(&site.resume(), 2);
    site.put("copy/metadata.json", site.place.read("chk-2/metadata.json").unwrap());
    for (path, says) in [
        ("job", ["is a checkpoint location", "job/chk-2"]),
        ("job/chk-9", ["there is no checkpoint", "job has chk-2, chk-1"]),
        ("job/chk-2/metadata.json", ["is a file", "chk-N"]),
        ("job/copy", ["not named chk-2", "savepoint"]),
        ("absent", ["no snapshot at", "absent"]),
    ] {
        assert_says(&site.open(&site.outside.join(path)).unwrap_err(), &says);
    }
}

#[test]
fn peeking_writes_nothing() {
    let site = Site::folder();
    let peek = || Location::peek_with(&site.place.address, &no_s3());
    assert!(peek().unwrap().is_none());
    assert!(!site.scratch.path().join("job").exists());
    checkpoints(&site.resume(), 2);
    fs::remove_dir_all(site.scratch.path().join("job/chk-2")).unwrap();
    let before = site.contents("");
    assert_says(&peek().unwrap_err(), &["chk-2/metadata.json is missing", "job/chk-1`"]);
    assert_eq!(site.contents(""), before);
}

#[test]
fn copies_share_no_storage_with_their_source() {
    let site = Site::folder();
    let (attempt, local) = (site.resume(), site.scratch.path().join("local"));
    fs::write(&local, "state").unwrap();
    let id = attempt.next_id().unwrap();
    let file = attempt.upload(id, "state", &local).unwrap();
    let snapshot = attempt.complete(id, vec![file.clone()], json!(null)).unwrap();
    snapshot.download(&file, &site.scratch.path().join("copy")).unwrap();
    assert_eq!(fs::metadata(site.place.show(&file.path)).unwrap().nlink(), 1);
}

#[test]
fn a_shared_file_is_linked_where_it_can_be_and_outlives_its_first_name() {
    for (site, names) in [(Site::folder(), 2), (Site::memory(), 1)] {
        let (attempt, local) = (site.resume(), site.scratch.path().join("local"));
        fs::write(&local, "state").unwrap();
        let id = attempt.next_id().unwrap();
        let file = attempt.share(id, "state", &local).unwrap();
        assert_eq!(fs::metadata(&local).unwrap().nlink(), names);

        fs::remove_file(&local).unwrap();
        let snapshot = attempt.complete(id, vec![file.clone()], json!(null)).unwrap();
        snapshot.download(&file, &local).unwrap();
        assert_eq!((file.bytes, fs::read(&local).unwrap()), (5, b"state".to_vec()));
    }
}

#[test]
fn a_full_disk_waits_for_a_person_and_collection_makes_room() {
    let (site, full) = (Site::folder(), Arc::new(AtomicBool::new(false)));
    let is_full = full.clone();
    let location = site.faulty_process(move |op, _| match op {
        Op::Put | Op::Create if is_full.load(Ordering::SeqCst) => Fault::DiskFull,
        _ => Fault::None,
    });
    let attempt = location.unwrap().begin_attempt(Start::Latest).unwrap();
    checkpoints(&attempt, 2);
    let id = attempt.next_id().unwrap();
    attempt.write(id, "fits", b"fits").unwrap();

    full.store(true, Ordering::SeqCst);
    let error = attempt.write(id, "state", b"state").unwrap_err();
    assert_says(&error, &["data/a1-c3-2-state", "no storage space"]);
    assert!(!error.is_transient());
    attempt.abort(id);
    assert!(!attempt.collect(1).unwrap_err().is_transient());
    assert_eq!(site.paths("data"), ["data/a1-c1-1-state", "data/a1-c2-1-state"]);
    site.resume().restored().unwrap().verify().unwrap();
}

#[test]
fn memory_refuses_what_is_over_its_limit_and_recovers() {
    let location = Location::acquire_with(&Address::Memory { limit: 4096 }, &no_s3()).unwrap();
    let attempt = location.begin_attempt(Start::Latest).unwrap();
    checkpoints(&attempt, 1);
    for _ in 0..3 {
        let id = attempt.next_id().unwrap();
        attempt.write(id, "fits", &[0; 3000]).unwrap();
        let error = attempt.write(id, "over", &[0; 3000]).unwrap_err();
        assert_says(&error, &["4.0 KiB", "`checkpoints.dir`"]);
        assert!(!error.is_transient());
        attempt.abort(id);
    }
    assert_eq!(location.latest().unwrap().unwrap().id(), 1);
    checkpoints(&attempt, 1);
}

#[test]
fn an_s3_outage_is_transient() {
    let mut server = S3Server::start();
    let site = Site::s3(&server, "outage");
    let location = Location::acquire_with(&site.place.address, &site.place.settings).unwrap();
    let attempt = location.begin_attempt(Start::Latest).unwrap();
    checkpoints(&attempt, 1);

    server.stop();
    let error = try_checkpoint(&attempt).unwrap_err();
    assert!(error.is_transient(), "{error}");
    assert_says(&error, &["s3://rillgate/outage/job/"]);
    assert!(error.is_outage());

    server.restart();
    let attempt = location.begin_attempt(Start::Latest).unwrap();
    attempt.restored().unwrap().verify().unwrap();
    assert_eq!(checkpoints(&attempt, 1).id(), 2);
    let peeked = Location::peek_with(&site.place.address, &site.place.settings);
    assert_eq!(peeked.unwrap().unwrap().id(), 2);
}

#[test]
fn wrong_s3_settings_are_not_an_outage() {
    let server = S3Server::start();
    let no_scheme = server.endpoint().replace("http://", "");
    for (bucket, name, value, says) in [
        ("absent", "AWS_REGION", "us-east-1", "the bucket does not exist"),
        ("rillgate", "AWS_SECRET_ACCESS_KEY", "mistyped", "403"),
        ("rillgate", "AWS_ALLOW_HTTP", "false", "AWS_ALLOW_HTTP=true"),
        ("rillgate", "AWS_ENDPOINT_URL_S3", &no_scheme, "must start with"),
    ] {
        let settings =
            S3Settings::from_vars(server.env().into_iter().chain([(name, value.into())]));
        let address = Address::S3 { bucket: bucket.into(), prefix: String::new() };
        let error = Location::acquire_with(&address, &settings).unwrap_err();
        assert_says(&error, &[says]);
        assert!(!error.is_transient(), "{error}");
    }
}

#[test]
fn a_server_that_ignores_conditional_writes_is_refused() {
    #[derive(Debug)]
    struct Careless(MemoryStore);

    impl Store for Careless {
        fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
            self.0.open(path)
        }
        fn put(&self, path: &str, source: &mut dyn Read) -> io::Result<()> {
            self.0.put(path, source)
        }
        fn create(&self, path: &str, mut bytes: &[u8]) -> io::Result<()> {
            self.0.put(path, &mut bytes)
        }
        fn list(&self, folder: &str) -> io::Result<Vec<Listed>> {
            self.0.list(folder)
        }
        fn delete(&self, paths: &[String]) -> io::Result<()> {
            self.0.delete(paths)
        }
    }

    let place = Place { store: Arc::new(Careless(MemoryStore::new(0))), ..Site::memory().place };
    assert_says(&Location::take_over(place, None).unwrap_err(), &["ignores conditional writes"]);
}
