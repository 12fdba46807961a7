//! RocksDB, set up to be written only by ingesting sorted files.

use std::collections::BTreeMap;
use std::path::Path;

use parking_lot::Mutex;
use rillgate_model::Failure;
use rocksdb::{
    ColumnFamily, ColumnFamilyDescriptor, DB, DBCompressionType, DBRawIterator, ErrorKind,
    IterateBounds, LogLevel, Options, ReadOptions,
};

use crate::expiry::ExpiryFilter;
use crate::indexes::Indexes;
use crate::memory::Memory;
use crate::row::Space;

/// Tuning that the `rocksdb` crate has no setters for, with the settings that go with it.
///
/// Universal compaction mostly merges small new files with each other, so the large old ones stay
/// as they are from checkpoint to checkpoint. Every checkpoint uploads the MANIFEST, which is
/// therefore rewritten once it has doubled. Write stalls would only hold up checkpoints.
const TUNING: &str = "compaction_style=kCompactionStyleUniversal;\
    compaction_options_universal={min_merge_width=4;size_ratio=10;\
    max_size_amplification_percent=50;max_read_amp=12};\
    level0_file_num_compaction_trigger=4;\
    level0_slowdown_writes_trigger=1000000;level0_stop_writes_trigger=1000000;\
    soft_pending_compaction_bytes_limit=0;hard_pending_compaction_bytes_limit=0;\
    max_manifest_file_size=4096;max_manifest_space_amp_pct=100;manifest_preallocation_size=0";

/// A column family. Timers have their own, so that compacting their many tombstones rewrites no
/// other state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    State,
    Timers,
}

impl Family {
    pub(crate) const ALL: [Self; 2] = [Self::State, Self::Timers];

    pub(crate) fn of(space: Space) -> Self {
        if space.holds_timers() { Self::Timers } else { Self::State }
    }

    fn name(self) -> &'static str {
        match self {
            Self::State => "default",
            Self::Timers => "timers",
        }
    }
}

/// The sums over a column family's files.
#[derive(Default)]
pub(crate) struct Totals {
    pub(crate) bytes: usize,
    pub(crate) entries: u64,
    pub(crate) tombstones: u64,
}

pub(crate) struct Database {
    pub(crate) db: DB,
    pub(crate) filter: ExpiryFilter,
    /// The options of state that have been changed since the opening. Those of timers never are.
    changed: Mutex<BTreeMap<&'static str, &'static str>>,
    room_for_indexes: usize,
    with_whole_indexes: Options,
    with_paged_indexes: Options,
}

impl Database {
    /// Opens the database in `dir`, or creates one.
    pub(crate) fn open(dir: &Path, memory: &Memory) -> Result<Self, Failure> {
        Self::open_by(dir, memory, |options, families| {
            DB::open_cf_descriptors(options, dir, families)
        })
    }

    pub(crate) fn open_read_only(dir: &Path, memory: &Memory) -> Result<Self, Failure> {
        Self::open_by(dir, memory, |options, families| {
            DB::open_cf_descriptors_read_only(options, dir, families, false)
        })
    }

    fn open_by(
        dir: &Path,
        memory: &Memory,
        open: impl FnOnce(&Options, [ColumnFamilyDescriptor; 2]) -> Result<DB, rocksdb::Error>,
    ) -> Result<Self, Failure> {
        let failed = |error| failure("open", dir, &error);
        let with_whole_indexes = options(memory, Indexes::Whole).map_err(failed)?;
        let with_paged_indexes = options(memory, Indexes::Paged).map_err(failed)?;
        let filter = ExpiryFilter::default();
        let families = Family::ALL.map(|family| {
            // A compaction may begin before the size of the state is known.
            let mut options = with_paged_indexes.clone();
            if family == Family::State {
                options.set_compaction_filter_factory(filter.clone());
            }
            ColumnFamilyDescriptor::new(family.name(), options)
        });
        Ok(Self {
            db: open(&with_paged_indexes, families).map_err(failed)?,
            filter,
            changed: Mutex::default(),
            room_for_indexes: memory.room_for_indexes,
            with_whole_indexes,
            with_paged_indexes,
        })
    }

    /// The options of the next file to ingest. Compactions use the same layout from now on.
    pub(crate) fn prepare_file(&self, family: Family) -> Result<&Options, rocksdb::Error> {
        // Timers are mostly scanned, which needs no filter.
        if family == Family::Timers {
            return Ok(&self.with_paged_indexes);
        }
        let state = self.family(family);
        let properties = self.db.property_value_cf(state, "rocksdb.aggregated-table-properties")?;
        let fitting = Indexes::fitting(&properties.unwrap_or_default(), self.room_for_indexes);
        self.change(fitting.option())?;
        Ok(match fitting {
            Indexes::Whole => &self.with_whole_indexes,
            Indexes::Paged => &self.with_paged_indexes,
        })
    }

    /// Says whether compactions of state are to compress. Ingested files always try.
    pub(crate) fn set_compressible(&self, is_compressible: bool) -> Result<(), rocksdb::Error> {
        let compression = if is_compressible { "kLZ4Compression" } else { "kNoCompression" };
        self.change(("compression", compression))
    }

    /// RocksDB writes a file at each change, so it is told only of real ones.
    fn change(&self, (name, value): (&'static str, &'static str)) -> Result<(), rocksdb::Error> {
        let mut changed = self.changed.lock();
        if changed.get(name) != Some(&value) {
            self.db.set_options_cf(self.family(Family::State), &[(name, value)])?;
            changed.insert(name, value);
        }
        Ok(())
    }

    pub(crate) fn family(&self, family: Family) -> &ColumnFamily {
        self.db.cf_handle(family.name()).expect("every family is opened")
    }

    /// An iterator over `range` as it is now, placed at its start.
    pub(crate) fn scan(&self, family: Family, range: impl IterateBounds) -> Scan<'_> {
        let mut options = ReadOptions::default();
        options.set_iterate_range(range);
        let mut rows = self.db.raw_iterator_cf_opt(self.family(family), options);
        rows.seek_to_first();
        Scan { database: self, rows }
    }

    pub(crate) fn totals(&self, family: Family) -> Result<Totals, Failure> {
        let files = self.db.live_files().map_err(|error| self.failure("list", &error))?;
        let mut totals = Totals::default();
        for file in files.iter().filter(|file| file.column_family_name == family.name()) {
            totals.bytes += file.size;
            totals.entries += file.num_entries;
            totals.tombstones += file.num_deletions;
        }
        Ok(totals)
    }

    /// One of RocksDB's numeric properties.
    pub(crate) fn property(&self, family: Family, name: &str) -> Result<u64, Failure> {
        let value = self.db.property_int_value_cf(self.family(family), name);
        value.map(Option::unwrap_or_default).map_err(|error| self.failure("measure", &error))
    }

    pub(crate) fn failure(&self, verb: &str, error: &rocksdb::Error) -> Failure {
        failure(verb, self.db.path(), error)
    }
}

/// An iterator that cannot mistake an error for the end.
pub(crate) struct Scan<'a> {
    database: &'a Database,
    pub(crate) rows: DBRawIterator<'a>,
}

type KeyAndValue<'a> = (&'a [u8], &'a [u8]);

impl Scan<'_> {
    pub(crate) fn current(&self) -> Result<Option<KeyAndValue<'_>>, Failure> {
        let current = self.rows.item();
        if current.is_none() {
            self.rows.status().map_err(|error| self.database.failure("read", &error))?;
        }
        Ok(current)
    }
}

fn options(memory: &Memory, indexes: Indexes) -> Result<Options, rocksdb::Error> {
    let mut options = Options::default().get_options_from_string(TUNING)?;
    options.set_block_based_table_factory(&indexes.table_options(&memory.blocks));
    options.set_compression_type(DBCompressionType::Lz4);
    options.create_if_missing(true);
    options.create_missing_column_families(true);
    options.set_max_background_jobs(4);
    options.set_max_file_opening_threads(1);
    // It warns of every ingested file, and its log would grow without end.
    options.set_log_level(LogLevel::Error);
    options.set_stats_dump_period_sec(0);
    options.set_stats_persist_period_sec(0);
    Ok(options)
}

fn failure(verb: &str, dir: &Path, error: &rocksdb::Error) -> Failure {
    let message =
        |advice: &str| format!("cannot {verb} the state in {}: {error}{advice}", dir.display());
    // RocksDB's C interface tells causes apart only by their text.
    let is_full = ["No space left", "quota exceeded", "File too large"]
        .iter()
        .any(|cause| error.as_ref().contains(cause));
    if is_full {
        Failure::permanent(message(". Make room on that disk, then resume the job"))
    } else if error.kind() == ErrorKind::IOError {
        Failure::transient(message(""))
    } else {
        Failure::permanent(message(""))
    }
}
