//! Reads lists and maps page by page, across the store and the call's own writes.
//!
//! A list gives its stored items and then the appended ones. A map gives its written entries first
//! and then the stored ones that no write hides, so that an entry which the guest rewrites while it
//! reads is never met twice. Positions stay on the host, and a guest holds only their numbers: it
//! cannot hand the store a forged one.

use std::ops::Bound;

use rillgate_model::state::{Page, StateKind};

use super::overlay::{Changes, Written};
use super::{Transaction, check_keys, no_store};
use crate::fault::Fault;
use crate::guest::Stopwatch;

/// A page of the call's own writes ends once it reaches either size.
const PAGE_ROWS: usize = 1024;
const PAGE_BYTES: usize = 256 << 10;

/// Where the reading of one list or map goes on.
pub(super) struct Cursor {
    state: usize,
    key: u32,
    position: Position,
}

#[derive(Clone)]
enum Position {
    /// In the store, after one of its pages.
    Stored(Option<Vec<u8>>),
    /// At this one of the appended items.
    Appended(usize),
    /// Among the written entries, after this name.
    Written(Option<Vec<u8>>),
}

impl Transaction {
    pub(crate) fn read_page(
        &mut self,
        state: usize,
        key: u32,
        after: Option<&[u8]>,
        stopwatch: &mut Stopwatch,
    ) -> Result<Page, Fault> {
        let kinds = [StateKind::List, StateKind::Map, StateKind::Broadcast];
        let (_, keys) = self.scope.reach(&self.description, state, &kinds)?;
        check_keys(keys, &[key])?;
        let resumed = after.map(|token| self.position(token, state, key)).transpose()?;
        let store = self.store.as_deref_mut().ok_or_else(no_store)?;
        let written = self.journals[state].written();
        let unchanged = Changes::default();
        let changes = written.changes(key).unwrap_or(&unchanged);

        let first = if changes.entries.is_empty() {
            Position::Stored(None)
        } else {
            Position::Written(None)
        };
        let (mut page, next) = match resumed.unwrap_or(first) {
            Position::Appended(from) => appended_page(written, changes, from),
            Position::Written(after) => written_page(written, changes, after.as_deref()),
            Position::Stored(_) if changes.cleared => appended_page(written, changes, 0),
            Position::Stored(after) => {
                let key = keys.get(key as usize);
                let mut page =
                    stopwatch.excluding(|| store.read_page(state, key, after.as_deref()))?;
                let next = match page.next.take() {
                    None if changes.items.is_empty() => None,
                    None => Some(Position::Appended(0)),
                    after => Some(Position::Stored(after)),
                };
                (without_rewritten(page, changes), next)
            }
        };
        if let Some(position) = next {
            page.next = Some(self.issue(Cursor { state, key, position })?);
        }
        Ok(page)
    }

    fn issue(&mut self, cursor: Cursor) -> Result<Vec<u8>, Fault> {
        let bytes = match &cursor.position {
            Position::Stored(after) | Position::Written(after) => {
                after.as_ref().map_or(0, Vec::len)
            }
            Position::Appended(_) => 0,
        };
        self.charge_write(0, bytes)?;
        let token = (self.cursors.len() as u32).to_le_bytes();
        self.cursors.push(cursor);
        Ok(token.to_vec())
    }

    fn position(&self, token: &[u8], state: usize, key: u32) -> Result<Position, Fault> {
        let number = token.try_into().ok().map(u32::from_le_bytes);
        match number.and_then(|number| self.cursors.get(number as usize)) {
            Some(cursor) if (cursor.state, cursor.key) == (state, key) => {
                Ok(cursor.position.clone())
            }
            _ => Err(Fault::misuse(
                "asked for a page with an `after` that this call did not get for that state and key",
            )),
        }
    }
}

fn appended_page(written: Written, changes: &Changes, from: usize) -> (Page, Option<Position>) {
    let mut page = Page::default();
    for (index, &spot) in changes.items.iter().enumerate().skip(from) {
        if is_full(&page, index - from) {
            return (page, Some(Position::Appended(index)));
        }
        page.values.push(written.value_at(spot));
    }
    (page, None)
}

fn written_page(
    written: Written,
    changes: &Changes,
    after: Option<&[u8]>,
) -> (Page, Option<Position>) {
    let mut page = Page::default();
    let start = after.map_or(Bound::Unbounded, Bound::Excluded);
    let entries = changes.entries.range::<[u8], _>((start, Bound::Unbounded));
    for (index, (name, spot)) in entries.enumerate() {
        if let Some(spot) = *spot {
            page.names.push(name);
            page.values.push(written.value_at(spot));
        }
        if is_full(&page, index + 1) {
            return (page, Some(Position::Written(Some(name.to_vec()))));
        }
    }
    (page, (!changes.cleared).then_some(Position::Stored(None)))
}

fn without_rewritten(stored: Page, changes: &Changes) -> Page {
    if changes.entries.is_empty() {
        return stored;
    }
    let mut page = Page::default();
    for (name, value) in stored.names.iter().zip(stored.values.iter()) {
        if !changes.entries.contains_key(name) {
            page.names.push(name);
            page.values.push(value);
        }
    }
    page
}

fn is_full(page: &Page, rows_seen: usize) -> bool {
    rows_seen >= PAGE_ROWS || page.names.data().len() + page.values.data().len() >= PAGE_BYTES
}
