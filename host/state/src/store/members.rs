//! Ordered scans over the members of one list or map.
//!
//! The cache has no order. So each generation keeps the names of the members that it adds in a
//! tree, and a scan merges those with RocksDB's names and asks the cache first for each value.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;

use rillgate_model::Failure;
use rocksdb::{IterateBounds, PrefixRange};

use super::Store;
use crate::database::Family;
use crate::row::{Row, Stamped};

const PAGE_ROWS: usize = 512;
const PAGE_BYTES: usize = 256 << 10;

/// A name's share of a half-filled node of the tree, and the rounding of its allocation.
const NAME_OVERHEAD: usize = 48;

/// The keys in RocksDB of the members that a generation adds.
#[derive(Default)]
pub(crate) struct MemberNames {
    keys: BTreeSet<Box<[u8]>>,
    bytes: usize,
}

impl MemberNames {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    fn page<'a>(&'a self, start: &[u8], prefix: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let from_start = self.keys.range::<[u8], _>((Bound::Included(start), Bound::Unbounded));
        from_start.map(|key| &**key).take_while(move |key| key.starts_with(prefix)).take(PAGE_ROWS)
    }
}

impl Store {
    /// Writes a member that has no value yet, or an expired one.
    pub(crate) fn add_member(&mut self, row: Row, value: Stamped) {
        let key = row.stored();
        let bytes = key.len() + NAME_OVERHEAD;
        if self.member_names.keys.insert(key.into()) {
            self.member_names.bytes += bytes;
        }
        self.put(row, value);
    }

    pub(crate) fn delete_member(&mut self, row: Row) {
        if let Some(key) = self.member_names.keys.take(&row.stored()[..]) {
            self.member_names.bytes -= key.len() + NAME_OVERHEAD;
        }
        self.delete(row);
    }

    /// Visits a page of the rows that begin as `parent` does, in order, each with the rest of its
    /// bytes as its name. Returns the name to go on after, unless this was the last page.
    pub(crate) fn scan_members(
        &self,
        parent: Row,
        after: Option<&[u8]>,
        mut visit: impl FnMut(&[u8], Stamped),
    ) -> Result<Option<Vec<u8>>, Failure> {
        let prefix = parent.stored();
        let start = after.map_or_else(|| prefix.clone(), |name| [&prefix, name, &[0]].concat());

        // In this order: a generation whose names are gone is in RocksDB, or has failed.
        let frozen: Vec<Arc<MemberNames>> =
            self.pending.iter().filter_map(|pending| pending.member_names.upgrade()).collect();
        self.background.ingested()?;
        let end = PrefixRange(&prefix[..]).into_bounds().1;
        let mut scan = match end {
            Some(end) => self.database.scan(Family::State, start.clone()..end),
            None => self.database.scan(Family::State, start.clone()..),
        };

        let generations = frozen.iter().map(Arc::as_ref).chain([&self.member_names]);
        let mut added: Vec<&[u8]> =
            generations.flat_map(|names| names.page(&start, &prefix)).collect();
        added.sort();
        added.dedup();
        let mut added = added.into_iter().peekable();

        let (mut rows, mut bytes) = (0, 0);
        loop {
            let stored = scan.current()?;
            let candidates = stored.map(|(key, _)| key).into_iter().chain(added.peek().copied());
            let Some(key) = candidates.min() else { return Ok(None) };
            added.next_if(|&added| added == key);
            let stored = stored.filter(|&(stored, _)| stored == key);
            let value = match self.cache.get(Row::from_stored(key)) {
                Some(record) => record.value(),
                None => stored.map(|(_, value)| Stamped::from_stored(value)),
            };
            let name = &key[prefix.len()..];
            if let Some(value) = value {
                bytes += key.len() + value.bytes.len();
                visit(name, value);
            }
            rows += 1;
            if rows == PAGE_ROWS || bytes >= PAGE_BYTES {
                return Ok(Some(name.to_vec()));
            }
            if stored.is_some() {
                scan.rows.next();
            }
        }
    }
}
