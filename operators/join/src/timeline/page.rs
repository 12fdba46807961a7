//! One node of a timeline's tree, and its stored form.

use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};

use rillgate_sdk::binary::{Reader, put_bytes, put_i64, put_u64};
use rillgate_sdk::{Codec, Result};

/// A leaf is split when its entries weigh more, unless it has only one.
const MAX_WEIGHT: usize = 4096;
const MAX_CHILDREN: usize = 64;
/// About what an entry takes in memory besides its record.
const ENTRY_OVERHEAD: usize = 32;

/// A stored record.
pub(crate) struct Entry {
    pub(crate) position: i64,
    /// Whether it has been part of a pair.
    pub(crate) matched: bool,
    pub(crate) record: Vec<u8>,
}

impl Entry {
    pub(crate) fn weight(&self) -> usize {
        self.record.len() + ENTRY_OVERHEAD
    }
}

#[derive(Clone, Copy)]
pub(super) struct Child {
    /// The least position below it.
    pub(super) first: i64,
    pub(super) number: u64,
}

/// A leaf has entries and a branch has children, each in order of position.
#[derive(Default)]
pub(super) struct Page {
    pub(super) entries: VecDeque<Entry>,
    pub(super) children: Vec<Child>,
    /// In the root, how many page numbers have been given out.
    pub(super) numbered: u64,
}

impl Page {
    pub(super) fn first(&self) -> Option<i64> {
        let of_leaf = self.entries.front().map(|entry| entry.position);
        of_leaf.or(self.children.first().map(|child| child.first))
    }

    /// The child, with its index, in which a new entry goes after all that are not later.
    pub(super) fn child_for(&self, position: i64) -> Option<(usize, Child)> {
        let index = self.children.partition_point(|c| c.first <= position).saturating_sub(1);
        Some((index, *self.children.get(index)?))
    }

    /// The children that may hold any of these positions.
    pub(super) fn children_within(&self, positions: &RangeInclusive<i64>) -> &[Child] {
        let start = self.children.partition_point(|child| child.first < *positions.start());
        let end = self.children.partition_point(|child| child.first <= *positions.end());
        &self.children[start.saturating_sub(1)..end]
    }

    /// The indexes of the entries at these positions.
    pub(super) fn entries_within(&self, positions: &RangeInclusive<i64>) -> Range<usize> {
        self.entries.partition_point(|entry| entry.position < *positions.start())
            ..self.entries.partition_point(|entry| entry.position <= *positions.end())
    }

    pub(super) fn insert(&mut self, entry: Entry) {
        let index = self.entries.partition_point(|other| other.position <= entry.position);
        self.entries.insert(index, entry);
    }

    /// If the page is too large, keeps its start and gives the rest as the pages that follow it.
    pub(super) fn split(&mut self) -> Vec<Self> {
        if self.children.len() > MAX_CHILDREN {
            let children = self.children.split_off(self.children.len() / 2);
            return vec![Self { children, ..Self::default() }];
        }
        if self.entries.len() < 2
            || self.entries.iter().map(Entry::weight).sum::<usize>() <= MAX_WEIGHT
        {
            return Vec::new();
        }
        let entries = self.entries.split_off(self.entries.len() / 2);
        let mut second = Self { entries, ..Self::default() };
        // Records differ in size, so either half may still be too large.
        let (mut rest, after_second) = (self.split(), second.split());
        rest.push(second);
        rest.extend(after_second);
        rest
    }
}

pub(super) struct PageCodec {
    /// What the positions mean. State that was stored under another meaning is refused.
    pub(super) meaning: String,
}

impl Codec<Page> for PageCodec {
    fn encoding(&self) -> String {
        format!("timeline 1; {}", self.meaning)
    }

    fn encode(&self, page: &Page, out: &mut Vec<u8>) -> Result<()> {
        put_u64(out, page.numbered);
        put_u64(out, page.children.len() as u64);
        for child in &page.children {
            put_i64(out, child.first);
            put_u64(out, child.number);
        }
        for entry in &page.entries {
            put_i64(out, entry.position);
            put_u64(out, entry.matched.into());
            put_bytes(out, &entry.record);
        }
        Ok(())
    }

    fn decode(&self, bytes: &[u8]) -> Result<Page> {
        let mut reader = Reader::new(bytes);
        let mut page = Page { numbered: reader.u64()?, ..Page::default() };
        for _ in 0..reader.u64()? {
            page.children.push(Child { first: reader.i64()?, number: reader.u64()? });
        }
        while reader.remaining() > 0 {
            page.entries.push_back(Entry {
                position: reader.i64()?,
                matched: reader.u64()? != 0,
                record: reader.bytes()?.to_vec(),
            });
        }
        Ok(page)
    }
}
