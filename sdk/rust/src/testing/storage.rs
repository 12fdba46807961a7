//! State and timers in ordered maps, with a journal to undo a call.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::rc::Rc;

use crate::Clock;
use crate::wit::Blobs;

/// The most timers in one call.
const TIMERS_PER_CALL: usize = 1024;

pub(super) type Key = Rc<[u8]>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Address {
    pub(super) state: Rc<str>,
    pub(super) key: Key,
    /// Empty for a value, a serial number for a list's item, and the name of a map's entry.
    pub(super) name: Vec<u8>,
}

pub(super) struct Stored {
    pub(super) value: Vec<u8>,
    pub(super) expires: i64,
}

type Timer = (Clock, i64, Key);

enum Before {
    Entry(Address, Option<Stored>),
    Timer(Timer, bool),
}

#[derive(Default)]
pub(super) struct Storage {
    pub(super) entries: BTreeMap<Address, Stored>,
    pub(super) timers: BTreeSet<Timer>,
    journal: Vec<Before>,
}

impl Storage {
    pub(super) fn write(&mut self, address: Address, stored: Option<Stored>) {
        let before = self.write_unjournaled(address.clone(), stored);
        self.journal.push(Before::Entry(address, before));
    }

    pub(super) fn write_timer(&mut self, timer: Timer, set: bool) {
        let was_set = self.write_timer_unjournaled(timer.clone(), set);
        self.journal.push(Before::Timer(timer, was_set));
    }

    /// The entries of one state and key, from this name on.
    pub(super) fn scan(&self, from: &Address) -> impl Iterator<Item = (&Address, &Stored)> {
        self.entries
            .range((Bound::Included(from), Bound::Unbounded))
            .take_while(|(address, _)| address.state == from.state && address.key == from.key)
    }

    pub(super) fn commit(&mut self) {
        self.journal.clear();
    }

    pub(super) fn undo(&mut self) {
        while let Some(before) = self.journal.pop() {
            match before {
                Before::Entry(address, stored) => _ = self.write_unjournaled(address, stored),
                Before::Timer(timer, set) => _ = self.write_timer_unjournaled(timer, set),
            }
        }
    }

    /// Removes the earliest due timers, up to the second of any key.
    pub(super) fn take_due(&mut self, clock: Clock, until: i64) -> (Blobs, Vec<i64>) {
        let mut seen = BTreeSet::new();
        let due: Vec<Timer> = (self.timers.range((clock, i64::MIN, Key::default())..))
            .take_while(|timer| timer.0 == clock && timer.1 <= until && seen.insert(&timer.2))
            .take(TIMERS_PER_CALL)
            .cloned()
            .collect();
        let (mut keys, mut times) = (Blobs::new(), Vec::new());
        for timer in &due {
            self.timers.remove(timer);
            keys.push(&timer.2);
            times.push(timer.1);
        }
        (keys, times)
    }

    pub(super) fn values_of(&self, state: &str) -> Blobs {
        let mut values = Blobs::new();
        let entries = self.entries.iter().filter(|(address, _)| *address.state == *state);
        entries.for_each(|(_, stored)| values.push(&stored.value));
        values
    }

    pub(super) fn replace_values_of(&mut self, state: &str, values: &Blobs) {
        let entries = self.entries.iter_mut().filter(|(address, _)| *address.state == *state);
        entries.zip(values.iter()).for_each(|((_, stored), value)| stored.value = value.to_vec());
    }

    fn write_unjournaled(&mut self, address: Address, stored: Option<Stored>) -> Option<Stored> {
        match stored {
            Some(stored) => self.entries.insert(address, stored),
            None => self.entries.remove(&address),
        }
    }

    fn write_timer_unjournaled(&mut self, timer: Timer, set: bool) -> bool {
        if set { !self.timers.insert(timer) } else { self.timers.remove(&timer) }
    }
}
