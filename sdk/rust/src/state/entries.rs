//! The map entries that one call has touched, behind both keyed and broadcast maps.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Buffer, Typed};
use crate::wit::{Blobs, Page};
use crate::{Context, Error, Result};

/// So many entries are kept at most before all are handed to the host and forgotten.
const MAX_ENTRIES: usize = 16_384;

struct Entry<V> {
    key: u32,
    /// The key's count of clears when the entry was made. A later clear makes it void.
    clears: u32,
    hash: u64,
    value: Option<V>,
    /// Whether `value` is the entry's, rather than still to be asked for.
    known: bool,
    changed: bool,
}

pub(super) struct Entries<V> {
    state: Typed<V>,
    entries: Vec<Entry<V>>,
    /// The name of each entry, as JSON.
    names: Blobs,
    positions: HashTable<usize>,
    hasher: DefaultHashBuilder,
    /// How often each key's map was cleared. The host has nothing to add to one that was.
    clears: Vec<u32>,
    pending_clears: Vec<u32>,
    pending_entries: Vec<usize>,
    name: Blobs,
    writes: Request,
    removals: Request,
}

#[derive(Default)]
struct Request {
    keys: Vec<u32>,
    names: Blobs,
    values: Blobs,
}

impl Request {
    fn clear(&mut self) {
        self.keys.clear();
        self.names.clear();
        self.values.clear();
    }
}

impl<V: 'static> Entries<V> {
    pub(super) fn new(state: Typed<V>) -> Self {
        Self {
            state,
            entries: Vec::new(),
            names: Blobs::new(),
            positions: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
            clears: Vec::new(),
            pending_clears: Vec::new(),
            pending_entries: Vec::new(),
            name: Blobs::new(),
            writes: Request::default(),
            removals: Request::default(),
        }
    }

    pub(super) fn index(&self) -> u32 {
        self.state.index
    }

    pub(super) fn get<N>(&mut self, cx: &Context, key: u32, name: &N) -> Result<Option<&V>>
    where
        N: Serialize + ?Sized,
    {
        let position = self.load(cx, key, name)?;
        Ok(self.entries[position].value.as_ref())
    }

    pub(super) fn get_mut<N>(&mut self, cx: &Context, key: u32, name: &N) -> Result<&mut Option<V>>
    where
        N: Serialize + ?Sized,
    {
        let position = self.load(cx, key, name)?;
        Ok(self.change(position))
    }

    pub(super) fn set<N>(&mut self, cx: &Context, key: u32, name: &N, to: Option<V>) -> Result<()>
    where
        N: Serialize + ?Sized,
    {
        let position = self.find(cx, key, name)?;
        *self.change(position) = to;
        Ok(())
    }

    pub(super) fn clear(&mut self, key: u32) {
        if self.clears.len() <= key as usize {
            self.clears.resize(key as usize + 1, 0);
        }
        self.clears[key as usize] += 1;
        self.pending_clears.push(key);
    }

    pub(super) fn decode<K: DeserializeOwned>(&self, page: &Page, at: usize) -> Result<(K, V)> {
        let name = serde_json::from_slice(page.names.get(at)).map_err(|error| {
            Error::from(error).context(format_args!("cannot read a name in `{}`", self.state.name))
        })?;
        Ok((name, self.state.decode(page.values.get(at))?))
    }

    fn clears_of(&self, key: u32) -> u32 {
        self.clears.get(key as usize).copied().unwrap_or(0)
    }

    /// The position of an entry, which is added if it is new. Leaves its name in `self.name`.
    fn find<N: Serialize + ?Sized>(&mut self, cx: &Context, key: u32, name: &N) -> Result<usize> {
        if self.entries.len() >= MAX_ENTRIES || self.names.is_full() {
            self.flush(cx)?;
            self.reset();
        }
        self.name.clear();
        self.name.write(|out| Ok(serde_json::to_writer(out, name)?))?;
        let (name, clears) = (self.name.get(0), self.clears_of(key));
        let hash = self.hasher.hash_one((key, clears, name));
        let matches = |&position: &usize| {
            let entry = &self.entries[position];
            (entry.key, entry.clears) == (key, clears) && self.names.get(position) == name
        };
        if let Some(&position) = self.positions.find(hash, matches) {
            return Ok(position);
        }
        let position = self.entries.len();
        self.entries.push(Entry {
            key,
            clears,
            hash,
            value: None,
            known: clears > 0,
            changed: false,
        });
        self.names.push(name);
        self.positions.insert_unique(hash, position, |&other| self.entries[other].hash);
        Ok(position)
    }

    fn load<N: Serialize + ?Sized>(&mut self, cx: &Context, key: u32, name: &N) -> Result<usize> {
        let position = self.find(cx, key, name)?;
        let entry = &mut self.entries[position];
        if !entry.known {
            let stored = cx.imports.get_entries(self.state.index, &[key], &self.name);
            entry.value = stored.get(0).map(|bytes| self.state.decode(bytes)).transpose()?;
            entry.known = true;
        }
        Ok(position)
    }

    fn change(&mut self, position: usize) -> &mut Option<V> {
        let entry = &mut self.entries[position];
        if !entry.changed {
            self.pending_entries.push(position);
        }
        (entry.known, entry.changed) = (true, true);
        &mut entry.value
    }
}

impl<V: 'static> Buffer for Entries<V> {
    fn flush(&mut self, cx: &Context) -> Result<()> {
        self.writes.clear();
        self.removals.clear();
        for &position in &self.pending_entries {
            let entry = &self.entries[position];
            if entry.clears != self.clears_of(entry.key) {
                continue;
            }
            let request = if entry.value.is_some() { &mut self.writes } else { &mut self.removals };
            request.keys.push(entry.key);
            request.names.push(self.names.get(position));
            if let Some(value) = &entry.value {
                self.state.encode(value, &mut request.values)?;
            }
        }
        for position in self.pending_entries.drain(..) {
            self.entries[position].changed = false;
        }

        let (state, writes, removals) = (self.state.index, &self.writes, &self.removals);
        if !self.pending_clears.is_empty() {
            self.pending_clears.sort_unstable();
            self.pending_clears.dedup();
            cx.imports.clear(state, &self.pending_clears);
            self.pending_clears.clear();
        }
        if !removals.keys.is_empty() {
            cx.imports.remove_entries(state, &removals.keys, &removals.names);
        }
        if !writes.keys.is_empty() {
            cx.imports.put_entries(state, &writes.keys, &writes.names, &writes.values);
        }
        Ok(())
    }

    fn reset(&mut self) {
        self.entries.clear();
        self.names.clear();
        self.positions.clear();
        self.clears.clear();
        self.pending_clears.clear();
        self.pending_entries.clear();
    }
}
