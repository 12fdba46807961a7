//! The stored records of one side, for each key in order of position and then of arrival.
//!
//! They form a B+ tree of small pages, so a record touches only a few pages besides those that hold
//! its matches. The root is a value state, which is all that a key with few records needs. Entries
//! leave only from the front, so pages are never merged.

mod page;

use std::fmt::Display;
use std::ops::RangeInclusive;

use rillgate_sdk::{Context, Error, MapState, Result, Setup, ValueState};

pub(crate) use self::page::Entry;
use self::page::{Child, Page, PageCodec};
use crate::JoinOperator;

/// A timer removes about so much and leaves the rest to another, to stay within a call's limits.
pub(crate) const BYTES_PER_TIMER: usize = 16 << 10;

#[derive(Clone, Copy)]
enum Place {
    Root,
    Page(u64),
}

pub(crate) struct Timeline {
    root: ValueState<Page>,
    pages: MapState<u64, Page>,
}

impl Timeline {
    /// Declares the states `NAME` and `NAME-pages`, whose positions have this `meaning`.
    pub(crate) fn new(setup: &mut Setup<JoinOperator>, name: &str, meaning: impl Display) -> Self {
        let codec = || PageCodec { meaning: meaning.to_string() };
        Self {
            root: setup.state_with_codec(name, codec()).value(),
            pages: setup.state_with_codec(&format!("{name}-pages"), codec()).map(),
        }
    }

    /// The least position, if there is any entry.
    pub(crate) fn first(&self, cx: &Context) -> Result<Option<i64>> {
        self.root.read(cx, |root| root?.first())
    }

    pub(crate) fn insert(&self, cx: &Context, entry: Entry) -> Result<()> {
        let mut overflow = self.insert_below(cx, Place::Root, entry)?;
        if !overflow.is_empty() {
            let old_root = self.root.update(cx, |root| {
                let empty = Page { numbered: root.numbered, ..Page::default() };
                std::mem::replace(root, empty)
            })?;
            overflow.insert(0, old_root);
            let children = self.store(cx, overflow)?;
            self.root.update(cx, |root| root.children = children)?;
        }
        Ok(())
    }

    /// Visits the entries at these positions in order, and marks them as matched.
    pub(crate) fn match_all(
        &self,
        cx: &Context,
        positions: &RangeInclusive<i64>,
        visit: &mut impl FnMut(&Entry) -> Result<()>,
    ) -> Result<()> {
        self.match_below(cx, Place::Root, positions, visit)
    }

    /// Removes the first entry, which must exist.
    pub(crate) fn pop(&self, cx: &Context) -> Result<Entry> {
        let (entry, first) = self.pop_below(cx, Place::Root)?;
        if first.is_none() {
            self.root.clear(cx)?;
        }
        let only_child =
            |root: &Page| root.children.first().copied().filter(|_| root.children.len() == 1);
        while let Some(Child { number, .. }) = self.read(cx, Place::Root, only_child)? {
            let page = self.pages.update(cx, &number, std::mem::take)?;
            self.pages.remove(cx, &number)?;
            self.root.update(cx, |root| *root = Page { numbered: root.numbered, ..page })?;
        }
        Ok(entry)
    }

    /// Gives the pages that were split off, for the parent to adopt.
    fn insert_below(&self, cx: &Context, place: Place, entry: Entry) -> Result<Vec<Page>> {
        let position = entry.position;
        let Some((index, child)) = self.read(cx, place, |page| page.child_for(position))? else {
            return self.update(cx, place, |leaf| {
                leaf.insert(entry);
                leaf.split()
            });
        };
        let overflow = self.insert_below(cx, Place::Page(child.number), entry)?;
        if overflow.is_empty() && child.first <= position {
            return Ok(Vec::new());
        }
        let adopted = self.store(cx, overflow)?;
        self.update(cx, place, |branch| {
            branch.children[index].first = child.first.min(position);
            branch.children.splice(index + 1..index + 1, adopted);
            branch.split()
        })
    }

    fn match_below(
        &self,
        cx: &Context,
        place: Place,
        positions: &RangeInclusive<i64>,
        visit: &mut impl FnMut(&Entry) -> Result<()>,
    ) -> Result<()> {
        let (children, any_first_match) = self.read(cx, place, |page| -> Result<_> {
            let mut entries = page.entries.range(page.entries_within(positions));
            entries.clone().try_for_each(&mut *visit)?;
            Ok((page.children_within(positions).to_vec(), entries.any(|entry| !entry.matched)))
        })??;
        if any_first_match {
            self.update(cx, place, |leaf| {
                let indexes = leaf.entries_within(positions);
                leaf.entries.range_mut(indexes).for_each(|entry| entry.matched = true);
            })?;
        }
        for child in children {
            self.match_below(cx, Place::Page(child.number), positions, visit)?;
        }
        Ok(())
    }

    /// Gives the first entry, and the least position that remains below this place.
    fn pop_below(&self, cx: &Context, place: Place) -> Result<(Entry, Option<i64>)> {
        let Some(child) = self.read(cx, place, |page| page.children.first().copied())? else {
            let popped =
                self.update(cx, place, |leaf| Some((leaf.entries.pop_front()?, leaf.first())))?;
            return popped.ok_or_else(lost_page);
        };
        let (entry, first) = self.pop_below(cx, Place::Page(child.number))?;
        if first.is_none() {
            self.pages.remove(cx, &child.number)?;
        }
        self.update(cx, place, |branch| {
            match first {
                Some(first) => branch.children[0].first = first,
                None => _ = branch.children.remove(0),
            }
            (entry, branch.first())
        })
    }

    /// Numbers and stores new pages.
    fn store(&self, cx: &Context, pages: Vec<Page>) -> Result<Vec<Child>> {
        let store = |page: Page| {
            let number = self.root.update(cx, |root| {
                root.numbered += 1;
                root.numbered
            })?;
            let first = page.first().ok_or_else(lost_page)?;
            self.pages.insert(cx, &number, page)?;
            Ok(Child { first, number })
        };
        pages.into_iter().map(store).collect()
    }

    fn read<R>(&self, cx: &Context, place: Place, read: impl FnOnce(&Page) -> R) -> Result<R> {
        match place {
            Place::Root => self.root.read(cx, |root| read(root.unwrap_or(&Page::default()))),
            Place::Page(number) => {
                self.pages.read(cx, &number, |page| page.map(read))?.ok_or_else(lost_page)
            }
        }
    }

    fn update<R>(
        &self,
        cx: &Context,
        place: Place,
        change: impl FnOnce(&mut Page) -> R,
    ) -> Result<R> {
        match place {
            Place::Root => self.root.update(cx, change),
            Place::Page(number) => self.pages.update(cx, &number, change),
        }
    }
}

fn lost_page() -> Error {
    Error::new("a page of the join's state is missing; discard the state with `--drop-state NODE`")
}
