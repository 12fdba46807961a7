//! A location on some back end, and the steps that most tests take in it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rillgate_test_s3::{BUCKET, S3Server};
use serde_json::json;
use tempfile::TempDir;

use super::faulty::{Fault, FaultyStore, Op};
use crate::place::Place;
use crate::{Address, Attempt, Location, Result, S3Settings, Snapshot, Start};

#[derive(Clone)]
pub(super) struct Site {
    pub(super) place: Place,
    /// Where savepoints and other locations can go.
    pub(super) outside: Address,
    pub(super) scratch: Arc<TempDir>,
}

impl Site {
    pub(super) fn folder() -> Site {
        Site::local(|outside| outside.join("job"))
    }

    pub(super) fn memory() -> Site {
        Site::local(|_| Address::Memory { limit: Address::DEFAULT_MEMORY_LIMIT })
    }

    pub(super) fn s3(server: &S3Server, prefix: &str) -> Site {
        let outside = Address::S3 { bucket: BUCKET.into(), prefix: prefix.into() };
        let settings = S3Settings::from_vars(server.env()).retry_for(Duration::from_secs(1));
        let place = Place::new(&outside.join("job"), &settings).unwrap();
        Site { place, outside, scratch: Arc::new(TempDir::new().unwrap()) }
    }

    fn local(address: impl Fn(&Address) -> Address) -> Site {
        let scratch = Arc::new(TempDir::new().unwrap());
        let outside = Address::Folder(scratch.path().into()).canonical();
        let settings = no_s3();
        Site { place: Place::new(&address(&outside), &settings).unwrap(), outside, scratch }
    }

    /// Another place on the same back end, or in a folder if this one is in memory.
    pub(super) fn at(&self, address: &Address) -> Site {
        Site { place: Place::new(address, &self.place.settings).unwrap(), ..self.clone() }
    }

    pub(super) fn is_memory(&self) -> bool {
        matches!(self.place.address, Address::Memory { .. })
    }

    /// A new process. It takes no file lock, so on every back end it takes over as on S3.
    pub(super) fn process(&self) -> Location {
        Location::take_over(self.place.clone(), None).unwrap()
    }

    /// A new process, whose every operation first asks `hook` what is to go wrong.
    pub(super) fn faulty_process(
        &self,
        hook: impl Fn(Op, &str) -> Fault + Send + Sync + 'static,
    ) -> Result<Location> {
        let store = Arc::new(FaultyStore::new(self.place.store.clone(), hook));
        Location::take_over(Place { store, ..self.place.clone() }, None)
    }

    /// A new process's attempt, from the latest checkpoint.
    pub(super) fn resume(&self) -> Attempt {
        self.process().begin_attempt(Start::Latest).unwrap()
    }

    /// The id of the snapshot that a new process would resume from.
    pub(super) fn latest_id(&self) -> Option<u64> {
        self.process().latest().unwrap().map(|snapshot| snapshot.id())
    }

    pub(super) fn open(&self, address: &Address) -> Result<Snapshot> {
        Snapshot::open_with(address, &self.place.settings)
    }

    /// Checkpoint `id`, as `--from` would open it where it can.
    pub(super) fn checkpoint(&self, id: u64) -> Result<Snapshot> {
        if self.is_memory() {
            return Snapshot::load(&self.place, id);
        }
        self.open(&self.place.address.join(&format!("chk-{id}")))
    }

    pub(super) fn ids(&self) -> Vec<u64> {
        self.place.checkpoint_folders().unwrap()
    }

    pub(super) fn put(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.place.put(path, &mut bytes.as_ref()).unwrap();
    }

    pub(super) fn delete(&self, path: &str) {
        self.place.delete(&[path.into()]).unwrap();
    }

    /// Every file under `folder`, by path.
    pub(super) fn contents(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut contents = BTreeMap::new();
        for listed in self.place.list(folder).unwrap() {
            let path = format!("{folder}/{}", listed.name).trim_start_matches('/').to_owned();
            match listed.bytes {
                Some(_) => contents.extend([(path.clone(), self.place.read(&path).unwrap())]),
                None => contents.extend(self.contents(&path)),
            }
        }
        contents
    }

    pub(super) fn paths(&self, folder: &str) -> Vec<String> {
        self.contents(folder).into_keys().collect()
    }
}

/// Takes a checkpoint with one file, which holds `state N`.
pub(super) fn try_checkpoint(attempt: &Attempt) -> Result<Snapshot> {
    let id = attempt.next_id()?;
    let file = attempt.write(id, "state", format!("state {id}").as_bytes())?;
    attempt.complete(id, vec![file], json!({ "offset": id }))
}

/// Takes `count` checkpoints, and returns the last.
pub(super) fn checkpoints(attempt: &Attempt, count: usize) -> Snapshot {
    (1..count).for_each(|_| drop(try_checkpoint(attempt).unwrap()));
    try_checkpoint(attempt).unwrap()
}

pub(super) fn save(attempt: &Attempt, snapshot: &Snapshot, to: &Address) -> Result<Snapshot> {
    attempt.save(snapshot, snapshot.files().to_vec(), snapshot.body().clone(), to)
}

#[track_caller]
pub(super) fn assert_says(error: &impl ToString, parts: &[&str]) {
    let message = error.to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}

/// Settings for tests that use no S3.
pub(super) fn no_s3() -> S3Settings {
    S3Settings::from_vars(std::iter::empty::<(&str, &str)>())
}
