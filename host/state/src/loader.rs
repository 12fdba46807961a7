//! Writes sorted rows into RocksDB as whole files, which is many times cheaper than its memtable.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use rillgate_model::Failure;
use rocksdb::{IngestExternalFileOptions, SstFileWriter};

use crate::database::{Database, Family};

const FILE_BYTES: u64 = 128 << 20;

/// Takes rows in ascending order. A database has one loader at work at a time.
pub(crate) struct Loader<'a> {
    database: &'a Database,
    family: Family,
    /// Begun at the first row, as a file cannot be empty.
    file: Option<SstFileWriter<'a>>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(database: &'a Database, family: Family) -> Self {
        Self { database, family, file: None }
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
                let file = SstFileWriter::create(&self.database.options);
                file.open(self.path())?;
                self.file.insert(file)
            }
        };
        match value {
            Some(value) => file.put(key, value)?,
            None => file.delete(key)?,
        }
        Ok(file.file_size())
    }

    fn path(&self) -> PathBuf {
        self.database.db.path().join("incoming")
    }
}
