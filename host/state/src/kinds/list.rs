//! List state: items gather in the head, and move out together as a numbered chunk.

use rillgate_model::key::Key;
use rillgate_model::state::{Page, Picked};
use rillgate_model::{Blobs, Failure};

use super::head::{Head, Item};
use super::{State, in_windows, member_row};
use crate::store::Store;

/// Bounds what an append copies, and what the next checkpoint writes again.
const CHUNK_BYTES: usize = 512;

pub(crate) fn append(
    store: &mut Store,
    state: State,
    keys: Picked,
    items: &Blobs,
) -> Result<(), Failure> {
    let (mut bytes, mut buffer) = (Vec::new(), Vec::new());
    in_windows(store, state, keys, |store, window| {
        store.load(window.heads())?;
        for (position, row) in window.enumerate() {
            let item = Item { name: &[], value: state.stamp(items.get(position)) };
            let head = state.read_head(store, row);
            let next_chunk = head.members;
            let is_full = head.item_bytes() + item.value.bytes.len() >= CHUNK_BYTES;
            Head::begin(if is_full { 0 } else { next_chunk }, &mut bytes);
            head.copy_items(&mut bytes);
            item.write(&mut bytes);
            if is_full {
                let chunk = member_row(row, &next_chunk.to_be_bytes(), &mut buffer);
                store.add_member(chunk, state.stamp(&bytes));
                Head::begin(next_chunk + 1, &mut bytes);
            }
            store.put(row, state.stamp(&bytes));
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
    let mut add = |items: Head| {
        items.items(state.cutoff).for_each(|item| page.values.push(item.value.bytes));
    };
    if head.members > 0 {
        let mut buffer = Vec::new();
        let parent = member_row(row, &[], &mut buffer);
        page.next = store.scan_members(parent, after, |_, chunk| add(Head::parse(chunk.bytes)))?;
    }
    if page.next.is_none() {
        add(head);
    }
    Ok(page)
}
