//! A checkpoint location, and short ways to use back ends with it.

use std::cell::Cell;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rillgate_model::key::{Key, KeyGroups, Keys};
use rillgate_model::state::{Clock, Picked, StateDescription, StateKind, StateStore};
use rillgate_model::{Blobs, Failure};
use rillgate_state::{Backend, Layout, Memory, Restore, Saved, StateHandle};
use rillgate_storage::{Address, Attempt, Location, Snapshot, Start};
use tempfile::TempDir;

pub(crate) const GROUPS: KeyGroups = KeyGroups(16);
pub(crate) const TINY: u64 = 64 << 10;
pub(crate) const SMALL: u64 = 1 << 20;
pub(crate) const AMPLE: u64 = 64 << 20;

pub(crate) fn state(name: &str, kind: StateKind, time_to_live_ms: Option<u64>) -> StateDescription {
    let (name, encoding) = (name.into(), "json".into());
    StateDescription { name, kind, time_to_live_ms, encoding, fields: Vec::new(), version: 1 }
}

pub(crate) fn one(kind: StateKind) -> Vec<StateDescription> {
    vec![state("only", kind, None)]
}

pub(crate) fn alone(states: Vec<StateDescription>) -> Layout {
    Layout { key_groups: GROUPS, subtask: 0, parallelism: 1, states }
}

/// Bytes that do not compress.
pub(crate) fn noise(rng: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rng.fill(&mut bytes);
    bytes
}

/// Keys, which are numbers, to be picked in order.
pub(crate) struct Numbers {
    keys: Keys,
    indexes: Vec<u32>,
}

impl Numbers {
    pub(crate) fn of(numbers: impl IntoIterator<Item = u32>) -> Self {
        let texts: Vec<String> = numbers.into_iter().map(|number| number.to_string()).collect();
        let keys: Keys = texts.iter().map(|text| Key::new(text.as_bytes())).collect();
        let (keys, indexes) = keys.distinct(0..keys.len());
        Self { keys, indexes }
    }

    pub(crate) fn picked(&self) -> Picked<'_> {
        Picked { keys: &self.keys, indexes: &self.indexes }
    }
}

pub(crate) fn number(key: &[u8]) -> u32 {
    str::from_utf8(key).unwrap().parse().unwrap()
}

pub(crate) fn owner(key: u32, parallelism: usize) -> usize {
    GROUPS.owner(GROUPS.group_of(Key::new(key.to_string().as_bytes()).hash), parallelism)
}

pub(crate) fn put(backend: &mut Backend, keys: Range<u32>, mut value: impl FnMut(u32) -> Vec<u8>) {
    let values: Blobs = keys.clone().map(&mut value).collect();
    backend.put_values(0, Numbers::of(keys).picked(), &values).unwrap();
}

pub(crate) fn get(backend: &mut Backend, keys: Range<u32>) -> Vec<Option<Vec<u8>>> {
    let found = backend.get_values(0, Numbers::of(keys.clone()).picked(), usize::MAX).unwrap();
    (0..keys.len()).map(|index| found.get(index).map(<[u8]>::to_vec)).collect()
}

/// All pages of a list or a map, as names and values.
pub(crate) fn read_all(backend: &mut Backend, state: usize, key: u32) -> Vec<(Vec<u8>, Vec<u8>)> {
    let (key, mut all, mut after) = (key.to_string(), Vec::new(), None);
    loop {
        let page = backend.read_page(state, Key::new(key.as_bytes()), after.as_deref()).unwrap();
        let names = page.names.iter().chain(std::iter::repeat(&[][..]));
        all.extend(names.zip(page.values.iter()).map(|(name, value)| (name.into(), value.into())));
        after = page.next;
        if after.is_none() {
            return all;
        }
    }
}

/// Pops timers until none is due, as times and keys.
pub(crate) fn fire(backend: &mut Backend, clock: Clock, up_to: i64) -> Vec<(i64, u32)> {
    let mut fired = Vec::new();
    while backend.next_timer(clock).unwrap().is_some_and(|time| time <= up_to) {
        let (keys, times) = backend.pop_due(clock, up_to, 1000).unwrap();
        assert!(!times.is_empty());
        fired.extend(times.into_iter().zip(keys.bytes().iter().map(number)));
    }
    fired
}

pub(crate) type Outcome = Receiver<Result<Saved, Failure>>;

/// A completed checkpoint.
pub(crate) struct Taken {
    pub(crate) snapshot: Snapshot,
    pub(crate) handles: Vec<StateHandle>,
    pub(crate) uploaded_bytes: u64,
}

impl Taken {
    pub(crate) fn bytes(&self) -> u64 {
        self.handles.iter().map(StateHandle::bytes).sum()
    }
}

pub(crate) struct Job {
    pub(crate) attempt: Attempt,
    location: Location,
    base: Option<u64>,
    opened: Cell<u32>,
    pub(crate) dir: TempDir,
}

impl Job {
    pub(crate) fn in_memory() -> Self {
        Self::at(|_| Address::Memory { limit: 1 << 30 })
    }

    pub(crate) fn at(address: impl FnOnce(&TempDir) -> Address) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let location = Location::acquire(&address(&dir)).unwrap();
        let attempt = location.begin_attempt(Start::Latest).unwrap();
        Self { attempt, location, base: None, opened: Cell::new(0), dir }
    }

    /// The folder of the back end that was opened last.
    pub(crate) fn folder(&self) -> PathBuf {
        self.dir.path().join(format!("state-{}", self.opened.get()))
    }

    pub(crate) fn try_open(
        &self,
        layout: Layout,
        memory: u64,
        from: Option<&Taken>,
    ) -> Result<Backend, Failure> {
        let restore = from.map(|Taken { snapshot, handles, .. }| Restore {
            snapshot,
            handles,
            reuse_files: self.attempt.owns(snapshot),
        });
        self.opened.update(|opened| opened + 1);
        Backend::open(&self.folder(), layout, &Memory::new(memory, 1), restore)
    }

    pub(crate) fn open(&self, states: Vec<StateDescription>, memory: u64) -> Backend {
        self.try_open(alone(states), memory, None).unwrap()
    }

    pub(crate) fn begin_attempt(&mut self) {
        self.attempt = self.location.begin_attempt(Start::Latest).unwrap();
        self.base = None;
    }

    /// Begins a new attempt from `from`, which is the latest checkpoint if there is any.
    pub(crate) fn start(
        &mut self,
        states: &[StateDescription],
        parallelism: usize,
        memory: u64,
        from: Option<&Taken>,
    ) -> Vec<Backend> {
        self.begin_attempt();
        let layout = |subtask| Layout { subtask, parallelism, ..alone(states.to_vec()) };
        (0..parallelism)
            .map(|subtask| self.try_open(layout(subtask), memory, from).unwrap())
            .collect()
    }

    pub(crate) fn resume(
        &mut self,
        states: &[StateDescription],
        memory: u64,
        from: &Taken,
    ) -> Backend {
        self.start(states, 1, memory, Some(from)).remove(0)
    }

    pub(crate) fn barrier(&self, backend: &mut Backend, id: u64) -> Outcome {
        let (sender, outcome) = channel();
        let done = Box::new(move |saved| drop(sender.send(saved)));
        backend.snapshot(&self.attempt, "node", id, self.base, done).unwrap();
        outcome
    }

    /// Waits for the uploads, completes the checkpoint, and deletes what only older ones need.
    pub(crate) fn complete(&mut self, id: u64, outcomes: &[Outcome]) -> Taken {
        let saved: Vec<Saved> = outcomes.iter().map(|done| done.recv().unwrap().unwrap()).collect();
        let handles: Vec<_> = saved.iter().map(|saved| &saved.handle).collect();
        let files = handles.iter().flat_map(|handle| handle.files().cloned()).collect();
        let snapshot = self.attempt.complete(id, files, serde_json::json!(handles)).unwrap();
        self.attempt.collect(1).unwrap();
        self.base = Some(id);
        Taken {
            handles: serde_json::from_value(snapshot.body().clone()).unwrap(),
            uploaded_bytes: saved.iter().map(|saved| saved.uploaded_bytes).sum(),
            snapshot,
        }
    }

    pub(crate) fn checkpoint(&mut self, backend: &mut Backend) -> Taken {
        self.checkpoint_all(std::slice::from_mut(backend))
    }

    pub(crate) fn checkpoint_all(&mut self, backends: &mut [Backend]) -> Taken {
        let id = self.attempt.next_id().unwrap();
        let outcomes: Vec<_> =
            backends.iter_mut().map(|backend| self.barrier(backend, id)).collect();
        self.complete(id, &outcomes)
    }

    /// Takes checkpoints until compactions have brought one down to `bytes`.
    pub(crate) fn shrink_to(&mut self, backend: &mut Backend, bytes: u64) -> Taken {
        for _ in 0..1000 {
            let taken = self.checkpoint(backend);
            if taken.bytes() <= bytes {
                return taken;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("checkpoints stay at {} bytes", self.checkpoint(backend).bytes());
    }
}
