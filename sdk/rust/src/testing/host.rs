//! The imports, served from memory.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Record;
use super::storage::{Address, Key, Storage, Stored};
use crate::Clock;
use crate::imports::Imports;
use crate::wit::{self, Blobs, Description, Level, Lookup, NO_TIME, Page, StateKind};

/// Few, so that even a small test crosses from page to page.
const PAGE_ITEMS: usize = 4;

/// What an operator holds, and what it has cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The values, list items and map entries in state now.
    pub entries: usize,
    /// The timers that are pending now.
    pub timers: usize,
    /// The calls to state, timers and output so far.
    pub host_calls: u64,
    /// The timers that were set or deleted so far.
    pub timer_changes: u64,
    /// The bytes of state values that were read or written so far.
    pub state_bytes: u64,
    /// The size of the largest state value written so far.
    pub largest_value: usize,
}

struct State {
    name: Rc<str>,
    kind: StateKind,
    time_to_live: i64,
}

pub(super) struct Memory {
    pub(super) storage: Storage,
    pub(super) outputs: Vec<Vec<Record>>,
    pub(super) counters: BTreeMap<String, u64>,
    pub(super) logs: Vec<String>,
    pub(super) watermark: i64,
    pub(super) now: i64,
    pub(super) ended: bool,
    states: Vec<State>,
    usage: Usage,
    appended: u64,
    call: Call,
}

#[derive(Default)]
struct Call {
    keys: Vec<Key>,
    records: Vec<Record>,
    emitted: Vec<(u32, Record)>,
    counted: Vec<(String, u64)>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            storage: Storage::default(),
            outputs: Vec::new(),
            counters: BTreeMap::new(),
            logs: Vec::new(),
            watermark: NO_TIME,
            now: 0,
            ended: false,
            states: Vec::new(),
            usage: Usage::default(),
            appended: 0,
            call: Call::default(),
        }
    }
}

impl Memory {
    pub(super) fn describe(&mut self, description: &Description) {
        self.outputs = vec![Vec::new(); description.outputs.len()];
        let states = description.states.iter().map(|state| State {
            name: state.name.as_str().into(),
            kind: state.kind,
            time_to_live: state
                .time_to_live_ms
                .and_then(|ms| ms.try_into().ok())
                .unwrap_or(i64::MAX),
        });
        self.states = states.collect();
    }

    pub(super) fn begin(&mut self, keys: &Blobs, records: &[Record]) {
        self.call.keys = keys.iter().map(Key::from).collect();
        self.call.records = records.to_vec();
    }

    pub(super) fn end(&mut self, succeeded: bool) {
        let call = std::mem::take(&mut self.call);
        if !succeeded {
            return self.storage.undo();
        }
        self.storage.commit();
        for (output, record) in call.emitted {
            self.outputs[output as usize].push(record);
        }
        for (name, amount) in call.counted {
            *self.counters.entry(name).or_default() += amount;
        }
    }

    pub(super) fn usage(&self) -> Usage {
        let entries = self.storage.entries.values().filter(|s| s.expires > self.now).count();
        Usage { entries, timers: self.storage.timers.len(), ..self.usage }
    }

    fn address(&self, state: u32, key: u32, name: &[u8]) -> Address {
        let state = &self.states[state as usize];
        let key = match state.kind {
            StateKind::Broadcast => Key::default(),
            _ => self.call.keys[key as usize].clone(),
        };
        Address { state: state.name.clone(), key, name: name.to_vec() }
    }

    fn get(&mut self, state: u32, keys: &[u32], names: Option<&Blobs>) -> Lookup {
        let mut lookup = Lookup { found: Vec::new(), values: Blobs::new() };
        for (index, &key) in keys.iter().enumerate() {
            let address = self.address(state, key, names.map_or(&[], |names| names.get(index)));
            let stored = self.storage.entries.get(&address).filter(|s| s.expires > self.now);
            lookup.found.push(stored.is_some().into());
            lookup.values.push(stored.map_or(&[], |stored| &stored.value));
        }
        self.usage.state_bytes += lookup.values.data.len() as u64;
        lookup
    }

    fn put(&mut self, state: u32, keys: &[u32], names: Option<&Blobs>, values: &Blobs) {
        assert_eq!(keys.len(), values.len(), "one value per key");
        let expires = self.now.saturating_add(self.states[state as usize].time_to_live);
        for (index, (&key, value)) in keys.iter().zip(values.iter()).enumerate() {
            let address = self.address(state, key, names.map_or(&[], |names| names.get(index)));
            self.storage.write(address, Some(Stored { value: value.to_vec(), expires }));
            self.usage.largest_value = self.usage.largest_value.max(value.len());
        }
        self.usage.state_bytes += values.data.len() as u64;
    }

    fn change_timers(&mut self, clock: wit::Clock, keys: &[u32], times: &[i64], set: bool) {
        assert_eq!(keys.len(), times.len(), "one time per key");
        let clock = Clock::from_wit(clock);
        if set && self.ended && clock == Clock::Processing {
            return;
        }
        for (&key, &time) in keys.iter().zip(times) {
            self.storage.write_timer((clock, time, self.call.keys[key as usize].clone()), set);
        }
        self.usage.timer_changes += keys.len() as u64;
    }
}

/// Counts a call, and gives the memory to serve it from.
fn serve(memory: &RefCell<Memory>) -> std::cell::RefMut<'_, Memory> {
    let mut memory = memory.borrow_mut();
    memory.usage.host_calls += 1;
    memory
}

impl Imports for RefCell<Memory> {
    fn get_values(&self, state: u32, keys: &[u32]) -> Lookup {
        serve(self).get(state, keys, None)
    }

    fn put_values(&self, state: u32, keys: &[u32], values: &Blobs) {
        serve(self).put(state, keys, None, values);
    }

    fn append_items(&self, state: u32, keys: &[u32], items: &Blobs) {
        let (mut memory, mut names) = (serve(self), Blobs::new());
        for _ in keys {
            memory.appended += 1;
            names.push(&memory.appended.to_be_bytes());
        }
        memory.put(state, keys, Some(&names), items);
    }

    fn get_entries(&self, state: u32, keys: &[u32], names: &Blobs) -> Lookup {
        serve(self).get(state, keys, Some(names))
    }

    fn put_entries(&self, state: u32, keys: &[u32], names: &Blobs, values: &Blobs) {
        serve(self).put(state, keys, Some(names), values);
    }

    fn remove_entries(&self, state: u32, keys: &[u32], names: &Blobs) {
        let mut memory = serve(self);
        for (&key, name) in keys.iter().zip(names.iter()) {
            let address = memory.address(state, key, name);
            memory.storage.write(address, None);
        }
    }

    fn read_page(&self, state: u32, key: u32, after: Option<&[u8]>) -> Page {
        let memory = &mut *serve(self);
        let from = memory.address(state, key, after.unwrap_or_default());
        let mut page = Page { names: Blobs::new(), values: Blobs::new(), next: None };
        let mut entries = memory.storage.scan(&from);
        let is_list = memory.states[state as usize].kind == StateKind::List;
        for (address, stored) in entries.by_ref().take(PAGE_ITEMS) {
            if stored.expires > memory.now {
                page.values.push(&stored.value);
                if !is_list {
                    page.names.push(&address.name);
                }
            }
        }
        page.next = entries.next().map(|(address, _)| address.name.clone());
        memory.usage.state_bytes += page.values.data.len() as u64;
        page
    }

    fn clear(&self, state: u32, keys: &[u32]) {
        let mut memory = serve(self);
        for &key in keys {
            let from = memory.address(state, key, &[]);
            let doomed: Vec<_> = memory.storage.scan(&from).map(|(at, _)| at.clone()).collect();
            doomed.into_iter().for_each(|address| memory.storage.write(address, None));
        }
    }

    fn set_timers(&self, clock: wit::Clock, keys: &[u32], times: &[i64]) {
        serve(self).change_timers(clock, keys, times, true);
    }

    fn delete_timers(&self, clock: wit::Clock, keys: &[u32], times: &[i64]) {
        serve(self).change_timers(clock, keys, times, false);
    }

    fn emit(&self, output: u32, values: &Blobs, times: &[i64]) {
        assert_eq!(values.len(), times.len(), "one time per value");
        let records =
            times.iter().zip(values.iter()).map(|(&time, value)| Record::new(time, value));
        serve(self).call.emitted.extend(records.map(|record| (output, record)));
    }

    fn forward(&self, output: u32, rows: &[u32]) {
        let call = &mut serve(self).call;
        call.emitted.extend(rows.iter().map(|&row| (output, call.records[row as usize].clone())));
    }

    fn log(&self, _: Level, message: &str) {
        self.borrow_mut().logs.push(message.to_owned());
    }

    fn count(&self, name: &str, amount: u64) {
        self.borrow_mut().call.counted.push((name.to_owned(), amount));
    }
}
