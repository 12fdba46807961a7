//! Values, lists and maps, made of rows.
//!
//! Each key has one *head* row per state. That holds all of a value, a short list or a small map,
//! so the common cases cost one lookup. Only a longer list or a larger map has *member* rows too.

mod head;
pub(crate) mod list;
pub(crate) mod map;
pub(crate) mod stored;
pub(crate) mod value;

use rillgate_model::Failure;
use rillgate_model::key::{Key, KeyGroups};
use rillgate_model::state::{Picked, StateKind};

use crate::row::{BROADCAST_GROUP, Prefix, Row, Rows, Space, Stamped, write_sized};
use crate::store::Store;
use head::Head;

/// One state at one moment.
#[derive(Clone, Copy)]
pub(crate) struct State {
    pub(crate) id: u16,
    pub(crate) kind: StateKind,
    pub(crate) key_groups: KeyGroups,
    pub(crate) now: i64,
    /// What was written at or before this time has expired.
    pub(crate) cutoff: i64,
}

impl State {
    fn head_row(self, key: Key) -> Row {
        match self.kind {
            StateKind::Broadcast => self.broadcast_row(),
            _ => self.keyed_row(key),
        }
    }

    #[inline(always)]
    fn keyed_row(self, key: Key) -> Row {
        let group = self.key_groups.group_of(key.hash) as u16;
        Row::of_key(Prefix::new(group, Space::heads(self.id)), key)
    }

    fn broadcast_row(self) -> Row<'static> {
        Row::new(Prefix::new(BROADCAST_GROUP, Space::heads(self.id)), &[])
    }

    #[inline]
    fn is_alive(self, value: &Stamped) -> bool {
        value.written > self.cutoff
    }

    /// The value of a loaded row, unless it has expired.
    #[inline(always)]
    fn read<'a>(self, store: &'a Store, row: Row) -> Option<Stamped<'a>> {
        store.get(row).filter(|value| self.is_alive(value))
    }

    #[inline]
    fn read_head<'a>(self, store: &'a Store, row: Row) -> Head<'a> {
        self.read(store, row).map(|value| Head::parse(value.bytes)).unwrap_or_default()
    }

    #[inline]
    fn stamp(self, bytes: &[u8]) -> Stamped<'_> {
        Stamped { written: self.now, bytes }
    }
}

/// The head rows of some consecutive keys of a call.
#[derive(Clone, Copy)]
struct Window<'a> {
    heads: &'a [Row<'a>],
    start: usize,
}

impl<'a> Window<'a> {
    #[inline]
    fn heads(self) -> impl Iterator<Item = Row<'a>> + Clone {
        self.heads.iter().copied()
    }

    /// Each head, with its position in the arguments of the call.
    #[inline]
    fn enumerate(self) -> impl Iterator<Item = (usize, Row<'a>)> {
        (self.start..).zip(self.heads())
    }
}

/// Makes room for, and visits, each window of the picked keys.
#[inline]
fn in_windows<E: From<Failure>>(
    store: &mut Store,
    state: State,
    keys: Picked,
    mut visit: impl FnMut(&mut Store, Window) -> Result<(), E>,
) -> Result<(), E> {
    let (mut heads, mut start) = (Vec::new(), 0);
    while start < keys.indexes.len() {
        store.make_room()?;
        let indexes = &keys.indexes[start..keys.indexes.len().min(start + store.window())];
        if state.kind == StateKind::Broadcast {
            // A call for a broadcast input has no keys to pick from.
            heads.resize(indexes.len(), state.broadcast_row());
        } else {
            heads.clear();
            heads.extend(Picked { indexes, ..keys }.iter().map(|key| state.keyed_row(key)));
        }
        visit(store, Window { heads: &heads, start })?;
        start += indexes.len();
    }
    Ok(())
}

/// The row of a member of `head`, put together in `buffer`. With no name, it is how they all begin.
fn member_row<'a>(head: Row, name: &[u8], buffer: &'a mut Vec<u8>) -> Row<'a> {
    buffer.clear();
    write_member(head, name, buffer);
    Row::new(member_prefix(head), buffer)
}

fn push_member(head: Row, name: &[u8], rows: &mut Rows) {
    rows.push(member_prefix(head), |out| write_member(head, name, out));
}

fn member_prefix(head: Row) -> Prefix {
    Prefix::new(head.prefix.group(), Space::members(head.prefix.space().state_id()))
}

fn write_member(head: Row, name: &[u8], out: &mut Vec<u8>) {
    write_sized(head.bytes, out);
    out.extend_from_slice(name);
}

/// Removes each key's value, list or map.
pub(crate) fn clear(store: &mut Store, state: State, keys: Picked) -> Result<(), Failure> {
    in_windows(store, state, keys, |store, window| {
        let mut large = Vec::new();
        if state.kind == StateKind::Value {
            store.cache.prefetch(window.heads());
        } else {
            store.load(window.heads())?;
        }
        for head in window.heads() {
            if state.kind != StateKind::Value && state.read_head(store, head).members > 0 {
                large.push(head);
            }
            store.delete(head);
        }
        large.into_iter().try_for_each(|head| clear_members(store, head))
    })
}

/// Deletes them one by one, as many range deletions would slow all of RocksDB's reads.
fn clear_members(store: &mut Store, head: Row) -> Result<(), Failure> {
    let (mut buffer, mut members, mut after) = (Vec::new(), Rows::default(), None);
    let parent = member_row(head, &[], &mut buffer);
    loop {
        store.make_room()?;
        members.clear();
        let collect = |name: &[u8], _: Stamped| push_member(head, name, &mut members);
        after = store.scan_members(parent, after.as_deref(), collect)?;
        members.iter().for_each(|member| store.delete_member(member));
        if after.is_none() {
            return Ok(());
        }
    }
}
