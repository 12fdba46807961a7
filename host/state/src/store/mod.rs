//! Rows by name, wherever they are, within the memory budget.
//!
//! Callers work in *windows* of rows: [`Store::make_room`], then [`Store::load`] for the rows that
//! they will read, then any reads and writes. Nothing is evicted until room is made again, so
//! within a window a loaded row that the cache lacks does not exist.

mod budget;
mod members;
mod warm;

use std::collections::VecDeque;
use std::sync::Arc;

use rillgate_model::Failure;
use rocksdb::ReadOptions;

pub(crate) use members::MemberNames;

use crate::background::Background;
use crate::cache::Cache;
use crate::catalog::Catalog;
use crate::database::{Database, Family};
use crate::row::{Row, Stamped};
use budget::Pending;

/// The rows of a window fit the processor's first cache.
const MAX_WINDOW: usize = 256;

/// One request in this many leaves its blocks in the block cache. Its rows are cached here anyway,
/// so most blocks are not wanted again, and those that are get in soon enough.
const CACHE_BLOCKS_EVERY: u64 = 16;

pub(crate) struct Store {
    pub(crate) catalog: Catalog,
    pub(crate) cache: Cache,
    pub(crate) background: Background,
    pub(crate) database: Arc<Database>,
    pub(crate) budget: usize,
    /// Memory of the timer queues, which counts against the budget too.
    pub(crate) queue_bytes: usize,
    pub(crate) largest_value: usize,
    /// Those of the open generation.
    member_names: MemberNames,
    /// The generations that are frozen and not known to be ingested, oldest first.
    pending: VecDeque<Pending>,
    pending_bytes: usize,
    tidied_at: u64,
    requests: u64,
}

impl Store {
    pub(crate) fn new(
        catalog: Catalog,
        database: Arc<Database>,
        background: Background,
        budget: usize,
    ) -> Self {
        Self {
            largest_value: catalog.handle().largest_value,
            catalog,
            cache: Cache::new(budget),
            background,
            database,
            budget,
            queue_bytes: 0,
            member_names: MemberNames::default(),
            pending: VecDeque::new(),
            pending_bytes: 0,
            tidied_at: 0,
            requests: 0,
        }
    }

    /// How many rows a window may have, so that even the largest take a small part of the budget.
    pub(crate) fn window(&self) -> usize {
        (self.budget / 8 / self.largest_value.max(1)).clamp(1, MAX_WINDOW)
    }

    /// Gets rows of one space ready for [`Store::get`], with at most one request to RocksDB.
    #[inline]
    pub(crate) fn load<'a>(
        &mut self,
        rows: impl Iterator<Item = Row<'a>> + Clone,
    ) -> Result<(), Failure> {
        self.cache.prefetch(rows.clone());
        if self.cache.gaps.is_empty() {
            return Ok(());
        }
        let missing: Vec<Row> = rows.filter(|&row| self.cache.lacks(row)).collect();
        self.fetch(&missing)
    }

    /// The value of a loaded row.
    #[inline(always)]
    pub(crate) fn get(&self, row: Row) -> Option<Stamped<'_>> {
        self.cache.get(row)?.value()
    }

    /// The row need not be loaded.
    #[inline(always)]
    pub(crate) fn put(&mut self, row: Row, value: Stamped) {
        self.largest_value = self.largest_value.max(value.bytes.len());
        self.cache.write(row, Some(value));
    }

    /// The row need not be loaded.
    #[inline(always)]
    pub(crate) fn delete(&mut self, row: Row) {
        self.cache.write(row, None);
    }

    fn fetch(&mut self, rows: &[Row]) -> Result<(), Failure> {
        let Some(first) = rows.first() else { return Ok(()) };
        let family = self.database.family(Family::of(first.prefix.space()));
        let keys: Vec<Vec<u8>> = rows.iter().map(|row| row.stored()).collect();
        let mut options = ReadOptions::default();
        options.fill_cache(self.requests.is_multiple_of(CACHE_BLOCKS_EVERY));
        self.requests += 1;
        let values = self.database.db.batched_multi_get_cf_opt(family, &keys, false, &options);
        for (&row, value) in rows.iter().zip(values) {
            let value = value.map_err(|error| self.database.failure("read", &error))?;
            self.cache.fill(row, value.as_deref().map(Stamped::from_stored));
        }
        Ok(())
    }
}
