//! Writes sorted rows into RocksDB as whole files, which is many times cheaper than its memtable.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use rillgate_model::Failure;
use rocksdb::{IngestExternalFileOptions, SstFileWriter};

use crate::database::{Database, Family};

const FILE_BYTES: u64 = 128 << 20;

/// Fewer bytes than this say little about how well the state compresses.
const SAMPLE_BYTES: u64 = 1 << 20;

/// What RocksDB adds to each key.
const TRAILER_BYTES: usize = 8;

/// Takes rows in ascending order. A database has one loader at work at a time.
pub(crate) struct Loader<'a> {
    database: &'a Database,
    family: Family,
    /// Begun at the first row, as a file cannot be empty.
    file: Option<SstFileWriter<'a>>,
    /// Those of its rows, before compression.
    plain_bytes: u64,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(database: &'a Database, family: Family) -> Self {
        Self { database, family, file: None, plain_bytes: 0 }
    }

    /// Adds a value, or else a tombstone.
    pub(crate) fn add(&mut self, key: &[u8], value: Option<&[u8]>) -> Result<(), Failure> {
        let size =
            self.write(key, value).map_err(|error| self.database.failure("write", &error))?;
        if size >= FILE_BYTES { self.finish() } else { Ok(()) }
    }

    /// Ingests what was added. The order of rows may begin anew afterwards.
    pub(crate) fn finish(&mut self) -> Result<(), Failure> {
        let Some(mut file) = self.file.take() else { return Ok(()) };
        let failed = |error| self.database.failure("write", &error);
        file.finish().map_err(failed)?;
        let plain_bytes = std::mem::take(&mut self.plain_bytes);
        if self.family == Family::State && plain_bytes >= SAMPLE_BYTES {
            // RocksDB throws away a compressed block that saves less than an eighth.
            let is_compressible = file.file_size() <= plain_bytes / 8 * 7;
            self.database.set_compressible(is_compressible).map_err(failed)?;
        }
        // RocksDB drops the file from the page cache, so each lookup would wait for the disk.
        File::open(self.path()).and_then(|mut file| io::copy(&mut file, &mut io::sink())).ok();
        let mut options = IngestExternalFileOptions::default();
        options.set_move_files(true);
        let family = self.database.family(self.family);
        let files = vec![self.path()];
        self.database.db.ingest_external_file_cf_opts(family, &options, files).map_err(failed)
    }

    fn write(&mut self, key: &[u8], value: Option<&[u8]>) -> Result<u64, rocksdb::Error> {
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let file = SstFileWriter::create(self.database.prepare_file(self.family)?);
                file.open(self.path())?;
                self.file.insert(file)
            }
        };
        match value {
            Some(value) => file.put(key, value)?,
            None => file.delete(key)?,
        }
        self.plain_bytes += (key.len() + TRAILER_BYTES + value.map_or(0, <[u8]>::len)) as u64;
        Ok(file.file_size())
    }

    fn path(&self) -> PathBuf {
        self.database.db.path().join("incoming")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Memory;

    const ROWS: u32 = 5000;
    const VALUE_BYTES: usize = 256;

    /// Writes every other row from `first`, and returns the size of the state once compacted.
    fn compacted_bytes(database: &Database, first: u32, mut byte: impl FnMut() -> u8) -> usize {
        let mut loader = Loader::new(database, Family::State);
        for row in 0..ROWS {
            let value: [u8; VALUE_BYTES] = std::array::from_fn(|_| byte());
            loader.add(&(first + 2 * row).to_be_bytes(), Some(&value)).unwrap();
        }
        loader.finish().unwrap();
        let all = None::<&[u8]>;
        database.db.compact_range_cf(database.family(Family::State), all, all);
        database.totals(Family::State).unwrap().bytes
    }

    #[test]
    fn compactions_compress_only_while_that_pays_for_the_latest_file() {
        let dir = tempfile::tempdir().unwrap();
        let database = Database::open(dir.path(), &Memory::new(1 << 20, 1)).unwrap();
        let (mut rng, half) = (fastrand::Rng::with_seed(1), ROWS as usize * VALUE_BYTES);

        assert!(compacted_bytes(&database, 0, || 0) < half / 4);
        assert!(compacted_bytes(&database, 1, || rng.u8(..)) > 2 * half);
        assert!(compacted_bytes(&database, 1, || 0) < half / 2);
    }
}
