//! How the index and the filter of an SST file are laid out, which decides what a lookup costs.

use rocksdb::{
    BlockBasedIndexType, BlockBasedOptions, BlockBasedTablePinningTier, Cache, ChecksumType,
};

/// The layout of the indexes and filters of new files. RocksDB reads a mix of both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Indexes {
    /// Pinned in the block cache. A lookup asks the filter of every sorted run, and these answer
    /// with one memory access each.
    Whole,
    /// In small parts that come and go, so that no amount of state outgrows the block cache.
    Paged,
}

impl Indexes {
    /// The layout for a column family whose files have these `properties`, in RocksDB's text.
    pub(crate) fn fitting(properties: &str, room: usize) -> Self {
        let properties = properties.split("; ").filter_map(|property| property.rsplit_once('='));
        let bytes: usize = properties
            .filter(|(name, _)| {
                name.starts_with("index block size") || *name == "filter block size"
            })
            .filter_map(|(_, bytes)| bytes.parse::<usize>().ok())
            .sum();
        if bytes <= room { Self::Whole } else { Self::Paged }
    }

    pub(crate) fn table_options(self, blocks: &Cache) -> BlockBasedOptions {
        let mut table = BlockBasedOptions::default();
        // Stored files must not change with the defaults of a later RocksDB.
        table.set_format_version(7);
        table.set_checksum_type(ChecksumType::XXH3);
        table.set_block_cache(blocks);
        table.set_bloom_filter(10.0, false);
        table.set_cache_index_and_filter_blocks(true);
        table.set_unpartitioned_pinning_tier(BlockBasedTablePinningTier::All);
        table.set_pin_top_level_index_and_filter(true);
        if self == Self::Paged {
            table.set_index_type(BlockBasedIndexType::TwoLevelIndexSearch);
            table.set_partition_filters(true);
        }
        table
    }

    /// The option that changes an open column family to this layout.
    pub(crate) fn option(self) -> (&'static str, &'static str) {
        let value = match self {
            Self::Whole => "{index_type=kBinarySearch;partition_filters=false}",
            Self::Paged => "{index_type=kTwoLevelIndexSearch;partition_filters=true}",
        };
        ("block_based_table_factory", value)
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use crate::database::{Database, Family};
    use crate::loader::Loader;
    use crate::memory::Memory;

    const BLOCK_CACHE: usize = 100_000;
    /// A filter takes ten bits per row.
    const FILTER_OF_A_FILE: usize = 10_000 * 10 / 8;

    fn ingest(database: &Database, files: Range<u32>) {
        let mut loader = Loader::new(database, Family::State);
        for file in files {
            for row in 0..10_000_u32 {
                loader.add(&(row * 100 + file).to_be_bytes(), Some(b"")).unwrap();
            }
            loader.finish().unwrap();
        }
    }

    fn compact(database: &Database) {
        let all = None::<&[u8]>;
        database.db.compact_range_cf(database.family(Family::State), all, all);
    }

    #[test]
    fn indexes_are_pinned_only_while_they_fit_the_block_cache() {
        let (dir, memory) = (tempfile::tempdir().unwrap(), Memory::new(5 * BLOCK_CACHE as u64, 1));
        let database = Database::open(dir.path(), &memory).unwrap();
        let fitting = 3 * FILTER_OF_A_FILE..BLOCK_CACHE;

        ingest(&database, 0..3);
        assert!(fitting.contains(&memory.blocks.get_pinned_usage()));
        compact(&database);
        assert!(fitting.contains(&memory.blocks.get_pinned_usage()));

        ingest(&database, 3..40);
        compact(&database);
        assert!(memory.blocks.get_pinned_usage() < FILTER_OF_A_FILE);
        for file in 0..100_u32 {
            let found = database.db.get((500_000 + file).to_be_bytes()).unwrap();
            assert_eq!(found.is_some(), file < 40);
        }
    }
}
