//! Walks over all values of a state, whatever their keys: for migrations and upgrade checks.

use std::ops::ControlFlow;

use rillgate_model::state::StateKind;
use rillgate_model::{Blobs, Failure};

use super::State;
use super::head::{Head, Item};
use crate::database::{Database, Family};
use crate::row::{Prefix, Row, Space, Stamped};
use crate::store::Store;

/// A chunk ends with the row that reaches one of these.
const CHUNK_VALUES: usize = 1024;
const CHUNK_BYTES: usize = 1 << 20;

/// Up to `max` values, and no more than fill a chunk's bytes.
pub(crate) fn sample(store: &mut Store, state: State, max: usize) -> Result<Blobs, Failure> {
    store.flush()?;
    let mut sample = Blobs::default();
    walk(&store.database, state, |key, value| {
        for_each_value(state, key, value, |value| {
            if sample.len() < max {
                sample.push(value);
            }
        });
        let is_full = sample.len() == max || sample.data().len() >= CHUNK_BYTES;
        Ok(if is_full { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(sample)
}

/// Replaces every value with what `convert` makes of it.
pub(crate) fn rewrite(
    store: &mut Store,
    state: State,
    mut convert: impl FnMut(&Blobs) -> Result<Blobs, Failure>,
) -> Result<(), Failure> {
    store.flush()?;
    let mut chunk = Chunk::default();
    // The walk sees the database as it was, so no value is converted twice.
    walk(&store.database.clone(), state, |key, value| {
        chunk.add(state, key, value);
        let bytes = chunk.keys.data().len() + chunk.rows.data().len();
        if chunk.values.len() >= CHUNK_VALUES || bytes >= CHUNK_BYTES {
            std::mem::take(&mut chunk).rewrite(store, state, &mut convert)?;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    chunk.rewrite(store, state, &mut convert)
}

/// Rows as RocksDB has them, and the values in them.
#[derive(Default)]
struct Chunk {
    keys: Blobs,
    rows: Blobs,
    values: Blobs,
}

impl Chunk {
    fn add(&mut self, state: State, key: &[u8], row: &[u8]) {
        let before = self.values.len();
        for_each_value(state, key, row, |value| self.values.push(value));
        if self.values.len() > before {
            self.keys.push(key);
            self.rows.push(row);
        }
    }

    fn rewrite(
        self,
        store: &mut Store,
        state: State,
        convert: &mut impl FnMut(&Blobs) -> Result<Blobs, Failure>,
    ) -> Result<(), Failure> {
        if self.values.is_empty() {
            return Ok(());
        }
        let converted = convert(&self.values)?;
        if converted.len() != self.values.len() {
            return Err(Failure::permanent(format!(
                "the migration was given {} values and returned {}; it must return one for each",
                self.values.len(),
                converted.len()
            )));
        }
        let mut converted = converted.iter();
        let mut next = |old: Stamped| (old.written, converted.next().unwrap_or_default());
        let mut items = Vec::new();
        for (key, old) in self.keys.iter().zip(self.rows.iter().map(Stamped::from_stored)) {
            store.make_room()?;
            let (written, bytes) = if holds_items(state, key) {
                let head = Head::parse(old.bytes);
                Head::begin(head.members, &mut items);
                for item in head.items(state.cutoff) {
                    let (written, bytes) = next(item.value);
                    Item { name: item.name, value: Stamped { written, bytes } }.write(&mut items);
                }
                (old.written, &items[..])
            } else {
                next(old)
            };
            store.put(Row::from_stored(key), Stamped { written, bytes });
        }
        Ok(())
    }
}

/// Whether the row with this key is laid out as a [`Head`], rather than being one value.
fn holds_items(state: State, key: &[u8]) -> bool {
    match state.kind {
        StateKind::Value => false,
        StateKind::List => true,
        StateKind::Map | StateKind::Broadcast => {
            Prefix::split(key).0.space() == Space::heads(state.id)
        }
    }
}

/// Visits the values in a stored row that have not expired.
fn for_each_value(state: State, key: &[u8], row: &[u8], mut visit: impl FnMut(&[u8])) {
    let row = Stamped::from_stored(row);
    if holds_items(state, key) {
        Head::parse(row.bytes).items(state.cutoff).for_each(|item| visit(item.value.bytes));
    } else if state.is_alive(&row) {
        visit(row.bytes);
    }
}

/// Visits the state's rows, and seeks past those of other states.
fn walk(
    database: &Database,
    state: State,
    mut visit: impl FnMut(&[u8], &[u8]) -> Result<ControlFlow<()>, Failure>,
) -> Result<(), Failure> {
    let mut scan = database.scan(Family::State, ..);
    while let Some((key, value)) = scan.current()? {
        let prefix = Prefix::split(key).0;
        let id = prefix.space().state_id();
        if id == state.id {
            if visit(key, value)?.is_break() {
                break;
            }
            scan.rows.next();
        } else if let Some(group) = prefix.group().checked_add((id > state.id).into()) {
            scan.rows.seek(Prefix::new(group, Space::heads(state.id)).stored());
        } else {
            break;
        }
    }
    Ok(())
}
