//! The state and timers of one subtask.

use std::path::Path;
use std::sync::Arc;

use rillgate_model::key::{Key, KeyGroups, Keys};
use rillgate_model::state::{
    Clock, Lookup, Page, Picked, ReadError, StateDescription, StateKind, StateStore,
};
use rillgate_model::{Blobs, Failure};
use rillgate_storage::Attempt;

use crate::background::{Background, SnapshotRequest, Work};
use crate::catalog::Catalog;
use crate::folder::Folder;
use crate::handle::{Saved, StateHandle};
use crate::kinds::{self, State, list, map, stored, value};
use crate::memory::Memory;
use crate::restore::{Restore, open_database};
use crate::store::Store;
use crate::timers::{self, Timers};

/// Which keys and states a back end keeps.
#[derive(Debug, Clone)]
pub struct Layout {
    /// Those of the job.
    pub key_groups: KeyGroups,
    /// Which of the node's subtasks this is.
    pub subtask: usize,
    /// How many subtasks the node has.
    pub parallelism: usize,
    /// The operator's states, with distinct names. Calls name them by their index here.
    pub states: Vec<StateDescription>,
}

/// The state and timers of one subtask.
///
/// If its disk fails, so does every later call. Dropping it abandons the snapshots that are under
/// way and removes its folder.
pub struct Backend {
    store: Store,
    timers: Timers,
    /// Last, so that it is removed after the database is closed.
    _folder: Folder,
}

impl Backend {
    /// Starts empty or from a snapshot. `dir` becomes the back end's own, and is emptied first.
    ///
    /// States are matched to stored ones by name. New ones start empty, and stored ones that are
    /// no longer declared are deleted.
    pub fn open(
        dir: &Path,
        layout: Layout,
        memory: &Memory,
        restore: Option<Restore>,
    ) -> Result<Self, Failure> {
        let subtask = layout.subtask;
        let catalog = Catalog::new(layout, restore.map_or(&[], |restore| restore.handles))?;
        let folder = Folder::create(dir.into())?;
        let (database, reusable) = open_database(dir, subtask, &catalog, memory, restore)?;
        let database = Arc::new(database);
        let background = Background::start(database.clone(), dir, reusable)?;
        let mut store = Store::new(catalog, database, background, memory.share);
        store.warm()?;
        Ok(Self { store, timers: Timers::new(), _folder: folder })
    }

    /// The time of the clock's earliest timer. Cheap enough for every turn of a task's loop.
    pub fn next_timer(&mut self, clock: Clock) -> Result<Option<i64>, Failure> {
        self.timers.next(&mut self.store, clock)
    }

    /// Removes and returns up to `max` timers with a time at or before `up_to`, earliest first.
    /// It stops before the second timer of any key, so more may be due.
    pub fn pop_due(
        &mut self,
        clock: Clock,
        up_to: i64,
        max: usize,
    ) -> Result<(Keys, Vec<i64>), Failure> {
        self.timers.pop_due(&mut self.store, clock, up_to, max)
    }

    /// From now on, new timers of this clock are ignored. Those that are set stay.
    pub fn refuse_timers(&mut self, clock: Clock) {
        self.timers.refuse(clock);
    }

    /// Stores the state as it is now in `checkpoint`, without waiting for any I/O.
    ///
    /// Unless this fails or the back end is dropped first, another thread calls `done` once. `name`
    /// labels the files. `base` is the latest checkpoint that completed in this attempt, whose
    /// files alone are reused; `None` stands for the restored snapshot.
    pub fn snapshot(
        &mut self,
        attempt: &Attempt,
        name: &str,
        checkpoint: u64,
        base: Option<u64>,
        done: Box<dyn FnOnce(Result<Saved, Failure>) + Send>,
    ) -> Result<(), Failure> {
        let store = &mut self.store;
        store.catch_up()?;
        store.freeze();
        let sweep = store.catalog.take_sweep();
        let handle =
            StateHandle { largest_value: store.largest_value, ..store.catalog.handle().clone() };
        let (attempt, name) = (attempt.clone(), name.to_owned());
        let request = SnapshotRequest { attempt, name, checkpoint, base, handle, done };
        store.background.send(Work::Snapshot(Box::new(request)));
        if sweep {
            store.background.send(Work::Sweep);
        }
        Ok(())
    }

    /// Passes every value, item or map value of a state through `convert`, a chunk at a time. They
    /// expire when they would have. After a failure, only a part of the state is converted.
    pub fn rewrite(
        &mut self,
        state: usize,
        convert: impl FnMut(&Blobs) -> Result<Blobs, Failure>,
    ) -> Result<(), Failure> {
        let (store, state) = self.parts(state);
        stored::rewrite(store, state, convert)
    }

    /// Up to `max` of a state's values, items or map values; fewer once they reach 1 MiB.
    pub fn sample(&mut self, state: usize, max: usize) -> Result<Blobs, Failure> {
        let (store, state) = self.parts(state);
        stored::sample(store, state, max)
    }

    /// A key's timers, by clock and then by time. This reads the `most` earliest timers of each
    /// clock, whatever their keys, and says whether those were all.
    pub fn timers_of(
        &mut self,
        key: Key,
        most: usize,
    ) -> Result<(Vec<(Clock, i64)>, bool), Failure> {
        timers::of_key(&mut self.store, key, most)
    }

    fn parts(&mut self, state: usize) -> (&mut Store, State) {
        let state = self.store.catalog.state(state);
        (&mut self.store, state)
    }
}

impl StateStore for Backend {
    fn set_now(&mut self, now: i64) {
        self.store.catalog.set_now(now);
    }

    fn get_values(
        &mut self,
        state: usize,
        keys: Picked,
        max_bytes: usize,
    ) -> Result<Lookup, ReadError> {
        let (store, state) = self.parts(state);
        value::get(store, state, keys, max_bytes)
    }

    fn put_values(&mut self, state: usize, keys: Picked, values: &Blobs) -> Result<(), Failure> {
        let (store, state) = self.parts(state);
        value::put(store, state, keys, values)
    }

    fn append_items(&mut self, state: usize, keys: Picked, items: &Blobs) -> Result<(), Failure> {
        let (store, state) = self.parts(state);
        list::append(store, state, keys, items)
    }

    fn get_entries(
        &mut self,
        state: usize,
        keys: Picked,
        names: &Blobs,
        max_bytes: usize,
    ) -> Result<Lookup, ReadError> {
        let (store, state) = self.parts(state);
        map::get(store, state, keys, names, max_bytes)
    }

    fn put_entries(
        &mut self,
        state: usize,
        keys: Picked,
        names: &Blobs,
        values: &Blobs,
    ) -> Result<(), Failure> {
        let (store, state) = self.parts(state);
        map::write(store, state, keys, names, Some(values))
    }

    fn remove_entries(&mut self, state: usize, keys: Picked, names: &Blobs) -> Result<(), Failure> {
        let (store, state) = self.parts(state);
        map::write(store, state, keys, names, None)
    }

    fn read_page(&mut self, state: usize, key: Key, after: Option<&[u8]>) -> Result<Page, Failure> {
        let (store, state) = self.parts(state);
        match state.kind {
            StateKind::List => list::read_page(store, state, key, after),
            _ => map::read_page(store, state, key, after),
        }
    }

    fn clear(&mut self, state: usize, keys: Picked) -> Result<(), Failure> {
        let (store, state) = self.parts(state);
        kinds::clear(store, state, keys)
    }

    fn set_timers(&mut self, clock: Clock, keys: Picked, times: &[i64]) -> Result<(), Failure> {
        self.timers.set(&mut self.store, clock, keys, times)
    }

    fn delete_timers(&mut self, clock: Clock, keys: Picked, times: &[i64]) -> Result<(), Failure> {
        self.timers.delete(&mut self.store, clock, keys, times)
    }
}
