//! What a node's state should be, in plain collections.

use std::collections::{BTreeMap, BTreeSet};

use rillgate_model::state::{StateDescription, StateKind};

/// A value has the empty name. So has each item of a list.
#[derive(Clone)]
struct Entry {
    name: Vec<u8>,
    value: Vec<u8>,
    written: i64,
}

#[derive(Clone, Default)]
pub(crate) struct Model {
    pub(crate) now: i64,
    pub(crate) states: Vec<StateDescription>,
    /// By the state's name and the key. For broadcast state, the subtask stands in for the key.
    entries: BTreeMap<(String, u32), Vec<Entry>>,
    /// By clock, the times and keys.
    pub(crate) timers: [BTreeSet<(i64, u32)>; 2],
}

impl Model {
    pub(crate) fn advance(&mut self, now: i64) {
        self.now = now;
        for ((name, _), entries) in &mut self.entries {
            let state = self.states.iter().find(|state| state.name == *name).unwrap();
            if let Some(lifetime) = state.time_to_live_ms {
                entries.retain(|entry| now < entry.written + lifetime as i64);
            }
        }
    }

    /// Goes on with other states, and from `old` to `new` subtasks.
    pub(crate) fn restart(&mut self, states: Vec<StateDescription>, old: usize, new: usize) {
        self.entries.retain(|(name, _), _| states.iter().any(|state| state.name == *name));
        let before = self.entries.clone();
        for state in states.iter().filter(|state| state.kind == StateKind::Broadcast) {
            self.entries.retain(|(name, _), _| *name != state.name);
            for subtask in 0..new {
                let inherited = before.get(&(state.name.clone(), (subtask % old) as u32));
                let copy = inherited.cloned().unwrap_or_default();
                self.entries.insert((state.name.clone(), subtask as u32), copy);
            }
        }
        self.states = states;
        self.advance(self.now);
    }

    fn of(&mut self, state: usize, key: u32) -> &mut Vec<Entry> {
        self.entries.entry((self.states[state].name.clone(), key)).or_default()
    }

    pub(crate) fn append(&mut self, state: usize, key: u32, name: &[u8], value: &[u8]) {
        let entry = Entry { name: name.into(), value: value.into(), written: self.now };
        self.of(state, key).push(entry);
    }

    pub(crate) fn remove(&mut self, state: usize, key: u32, name: &[u8]) {
        self.of(state, key).retain(|entry| entry.name != name);
    }

    pub(crate) fn clear(&mut self, state: usize, key: u32) {
        self.of(state, key).clear();
    }

    pub(crate) fn get(&mut self, state: usize, key: u32, name: &[u8]) -> Option<&[u8]> {
        self.of(state, key).iter().find(|entry| entry.name == name).map(|entry| &entry.value[..])
    }

    pub(crate) fn all(&mut self, state: usize, key: u32) -> Vec<(Vec<u8>, Vec<u8>)> {
        self.of(state, key).iter().map(|entry| (entry.name.clone(), entry.value.clone())).collect()
    }

    pub(crate) fn rewrite(&mut self, state: usize, convert: impl Fn(&[u8]) -> Vec<u8>) {
        let name = &self.states[state].name;
        for (_, entries) in self.entries.iter_mut().filter(|((of, _), _)| of == name) {
            entries.iter_mut().for_each(|entry| entry.value = convert(&entry.value));
        }
    }
}
