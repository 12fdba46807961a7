//! How a job's memory for state is divided.

use rocksdb::Cache;

/// Below this, a cache could not hold its own tables.
const MIN_SHARE: u64 = 16 << 10;

/// The cache's addresses reach no further, with a margin.
const MAX_SHARE: u64 = 4 << 30;

/// A job's one budget for state. Clones share it.
///
/// The back ends' caches get equal shares of four fifths. The rest is one RocksDB block cache for
/// all of them, which also holds their indexes and filters.
#[derive(Clone)]
pub struct Memory {
    pub(crate) blocks: Cache,
    pub(crate) share: usize,
}

impl Memory {
    /// Divides `bytes` among this many back ends.
    pub fn new(bytes: u64, backends: usize) -> Self {
        let backends = backends.max(1) as u64;
        let share = (bytes / 5 * 4 / backends).min(MAX_SHARE);
        Self {
            blocks: Cache::new_lru_cache((bytes - share * backends) as usize),
            share: share.max(MIN_SHARE) as usize,
        }
    }
}
