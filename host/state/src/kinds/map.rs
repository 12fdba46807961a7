//! Map and broadcast state: a small map lies in its head, and a large one has a row per entry.
//!
//! The head of a large map counts the entries, so that it can go when the last one does.

use rillgate_model::key::Key;
use rillgate_model::state::{Lookup, Page, Picked, ReadError};
use rillgate_model::{Blobs, Failure};

use super::head::{Head, Item};
use super::value::Answers;
use super::{State, Window, in_windows, member_row, push_member};
use crate::row::{Row, Rows, Space, Stamped, same_bytes};
use crate::store::Store;

/// Bounds what a lookup searches, and what the next checkpoint writes again after one change.
const SMALL_MAP_BYTES: usize = 512;

pub(crate) fn get(
    store: &mut Store,
    state: State,
    keys: Picked,
    names: &Blobs,
    max_bytes: usize,
) -> Result<Lookup, ReadError> {
    let mut answers = Answers::new(keys, max_bytes);
    let mut maps = Maps::new(state);
    in_windows(store, state, keys, |store, window| {
        maps.load(store, window, names)?;
        window.enumerate().try_for_each(|(position, row)| {
            answers.push(maps.get(store, row, names.get(position)).map(|value| value.bytes))
        })
    })?;
    Ok(answers.lookup)
}

/// Writes the entries, or with no `values` removes them.
pub(crate) fn write(
    store: &mut Store,
    state: State,
    keys: Picked,
    names: &Blobs,
    values: Option<&Blobs>,
) -> Result<(), Failure> {
    let mut maps = Maps::new(state);
    in_windows(store, state, keys, |store, window| {
        maps.load(store, window, names)?;
        for (position, row) in window.enumerate() {
            let value = values.map(|values| state.stamp(values.get(position)));
            maps.write(store, row, names.get(position), value);
        }
        Ok(())
    })
}

pub(crate) fn read_page(
    store: &mut Store,
    state: State,
    key: Key,
    after: Option<&[u8]>,
) -> Result<Page, Failure> {
    let row = state.head_row(key);
    store.make_room()?;
    store.load([row].into_iter())?;
    let head = state.read_head(store, row);

    let mut page = Page::default();
    let mut add = |name: &[u8], value: Stamped| {
        if state.is_alive(&value) {
            page.names.push(name);
            page.values.push(value.bytes);
        }
    };
    if head.members == 0 {
        head.items(state.cutoff).for_each(|item| add(item.name, item.value));
    } else {
        page.next = store.scan_members(member_row(row, &[], &mut Vec::new()), after, add)?;
    }
    Ok(page)
}

/// The maps of one state, with buffers that last for a call.
struct Maps {
    state: State,
    members: Rows,
    member: Vec<u8>,
    head: Vec<u8>,
}

impl Maps {
    fn new(state: State) -> Self {
        Self { state, members: Rows::default(), member: Vec::new(), head: Vec::new() }
    }

    /// Loads the heads, and then the named entries of those that are large. A map that becomes
    /// large within the window has all its entries in the cache.
    fn load(&mut self, store: &mut Store, window: Window, names: &Blobs) -> Result<(), Failure> {
        store.load(window.heads())?;
        if !store.cache.gaps.contain_space(Space::members(self.state.id)) {
            return Ok(());
        }
        self.members.clear();
        for (position, row) in window.enumerate() {
            if self.state.read_head(store, row).members > 0 {
                push_member(row, names.get(position), &mut self.members);
            }
        }
        store.load(self.members.iter())
    }

    fn get<'a>(&mut self, store: &'a Store, row: Row, name: &[u8]) -> Option<Stamped<'a>> {
        let head = self.state.read_head(store, row);
        if head.members > 0 {
            return self.state.read(store, member_row(row, name, &mut self.member));
        }
        head.items(self.state.cutoff)
            .find(|item| same_bytes(item.name, name))
            .map(|item| item.value)
    }

    fn write(&mut self, store: &mut Store, row: Row, name: &[u8], value: Option<Stamped>) {
        let head = self.state.read_head(store, row);
        if head.members > 0 {
            let members = head.members;
            return self.write_member(store, row, members, name, value);
        }

        Head::begin(0, &mut self.head);
        let mut existed = false;
        for item in head.items(self.state.cutoff) {
            if same_bytes(item.name, name) { existed = true } else { item.write(&mut self.head) }
        }
        match value {
            Some(value) => Item { name, value }.write(&mut self.head),
            None if !existed => return,
            None => {}
        }
        match Head::parse(&self.head).item_bytes() {
            0 => store.delete(row),
            1..=SMALL_MAP_BYTES => store.put(row, self.state.stamp(&self.head)),
            _ => self.make_large(store, row),
        }
    }

    /// Moves the entries in the head buffer to rows of their own.
    fn make_large(&mut self, store: &mut Store, row: Row) {
        let mut members = 0;
        for item in Head::parse(&self.head).items(self.state.cutoff) {
            store.add_member(member_row(row, item.name, &mut self.member), item.value);
            members += 1;
        }
        self.set_count(store, row, members);
    }

    fn write_member(
        &mut self,
        store: &mut Store,
        row: Row,
        mut members: u64,
        name: &[u8],
        value: Option<Stamped>,
    ) {
        let member = member_row(row, name, &mut self.member);
        match (value, self.state.read(store, member).is_some()) {
            (Some(value), true) => store.put(member, value),
            (Some(value), false) => {
                store.add_member(member, value);
                members += 1;
            }
            (None, true) => {
                store.delete_member(member);
                members -= 1;
            }
            (None, false) => return,
        }
        // Even with the same count, as the head must not expire before any entry.
        self.set_count(store, row, members);
    }

    fn set_count(&mut self, store: &mut Store, row: Row, members: u64) {
        if members == 0 {
            store.delete(row);
        } else {
            Head::begin(members, &mut self.head);
            store.put(row, self.state.stamp(&self.head));
        }
    }
}
