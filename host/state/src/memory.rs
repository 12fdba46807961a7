//! How a job's memory for state is divided.

use rocksdb::{Cache, LruCacheOptions};

/// Below this, a cache could not hold its own tables.
const MIN_SHARE: u64 = 16 << 10;

/// The cache's addresses reach no further, with a margin.
const MAX_SHARE: u64 = 4 << 30;

/// A shard of the block cache holds many whole filters, so that they fill the shards evenly.
const MIN_SHARD: u64 = 4 << 20;
const MAX_SHARDS: u64 = 64;

/// A job's one budget for state. Clones share it.
///
/// The back ends' caches get equal shares of four fifths. The rest is one RocksDB block cache for
/// all of them, which also holds their indexes and filters.
#[derive(Clone)]
pub struct Memory {
    pub(crate) blocks: Cache,
    pub(crate) share: usize,
    /// How much of the block cache each back end may pin.
    pub(crate) room_for_indexes: usize,
}

impl Memory {
    /// Divides `bytes` among this many back ends.
    pub fn new(bytes: u64, backends: usize) -> Self {
        let backends = backends.max(1) as u64;
        let share = (bytes / 5 * 4 / backends).min(MAX_SHARE);
        let block_bytes = bytes - share * backends;
        let mut blocks = LruCacheOptions::default();
        blocks.set_capacity(block_bytes as usize);
        blocks.set_num_shard_bits((block_bytes / MIN_SHARD).clamp(1, MAX_SHARDS).ilog2() as i32);
        Self {
            blocks: Cache::new_lru_cache_opts(&blocks),
            share: share.max(MIN_SHARE) as usize,
            room_for_indexes: (block_bytes / backends) as usize,
        }
    }
}
