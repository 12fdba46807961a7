//! An index of a journal by key, so that reads can see the call's own writes.

use std::collections::{BTreeMap, HashMap};

use super::journal::Write;

/// Where a value lies in the journal.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    write: u32,
    row: u32,
}

/// The net effect of the journal on one key.
#[derive(Default)]
pub(super) struct Changes {
    /// Whether what the store holds is gone.
    pub(super) cleared: bool,
    value: Option<Spot>,
    pub(super) items: Vec<Spot>,
    /// None marks a removal. The order lets a page go on after a name, whatever is written between.
    pub(super) entries: BTreeMap<Box<[u8]>, Option<Spot>>,
}

#[derive(Default)]
pub(super) struct Overlay {
    by_key: HashMap<u32, Changes>,
    indexed_writes: usize,
}

/// A journal with its index up to date.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    writes: &'a [(Vec<u32>, Write)],
    by_key: &'a HashMap<u32, Changes>,
}

/// What a journal knows of one value or entry.
pub(super) enum Known<'a> {
    Is(Option<&'a [u8]>),
    AsStored,
}

impl Overlay {
    /// Indexes the writes that are new since the last time.
    pub(super) fn catch_up<'a>(&'a mut self, writes: &'a [(Vec<u32>, Write)]) -> Written<'a> {
        for (number, (keys, write)) in writes.iter().enumerate().skip(self.indexed_writes) {
            for (row, &key) in keys.iter().enumerate() {
                let changes = self.by_key.entry(key).or_default();
                let spot = Spot { write: number as u32, row: row as u32 };
                match write {
                    Write::PutValues { .. } => changes.value = Some(spot),
                    Write::AppendItems { .. } => changes.items.push(spot),
                    Write::PutEntries { names, .. } => {
                        changes.entries.insert(names.get(row).into(), Some(spot));
                    }
                    Write::RemoveEntries { names } => {
                        changes.entries.insert(names.get(row).into(), None);
                    }
                    Write::Clear => *changes = Changes { cleared: true, ..Changes::default() },
                }
            }
        }
        self.indexed_writes = writes.len();
        Written { writes, by_key: &self.by_key }
    }
}

impl<'a> Written<'a> {
    pub(super) fn changes(self, key: u32) -> Option<&'a Changes> {
        self.by_key.get(&key)
    }

    pub(super) fn value_at(self, spot: Spot) -> &'a [u8] {
        let (_, write) = &self.writes[spot.write as usize];
        write.values().map_or(&[], |values| values.get(spot.row as usize))
    }

    /// A key's value, or with a `name`, that entry of its map.
    pub(super) fn find(self, key: u32, name: Option<&[u8]>) -> Known<'a> {
        let Some(changes) = self.changes(key) else { return Known::AsStored };
        let latest = match name {
            Some(name) => changes.entries.get(name).copied(),
            None => changes.value.map(Some),
        };
        match latest {
            Some(spot) => Known::Is(spot.map(|spot| self.value_at(spot))),
            None if changes.cleared => Known::Is(None),
            None => Known::AsStored,
        }
    }
}
