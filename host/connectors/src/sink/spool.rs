//! Output that waits within checkpoints, for a sink whose target cannot hold it back.
//!
//! A spool is one LZ4 frame of entries, each a little-endian `u32` length and that many bytes.
//! What an entry means is its sink's matter.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use rillgate_model::Failure;
use tempfile::{NamedTempFile, TempPath};

const LENGTH_BYTES: usize = size_of::<u32>();
const BUFFER_BYTES: usize = 256 << 10;

/// What one subtask wrote between two barriers. Its local file goes with the last clone.
#[derive(Debug, Clone)]
pub struct Spool {
    file: Arc<TempPath>,
    bytes: u64,
}

impl PartialEq for Spool {
    fn eq(&self, other: &Self) -> bool {
        self.path() == other.path()
    }
}

impl Spool {
    /// Takes over a file that a snapshot held, whose entries have so many `bytes`.
    pub fn restored(file: TempPath, bytes: u64) -> Self {
        Self { file: Arc::new(file), bytes }
    }

    /// Its local file, which no other spool has.
    pub fn path(&self) -> &Path {
        &self.file
    }

    /// The size of its entries, uncompressed.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Calls `visit` with each entry, in order.
    pub(crate) fn each_entry(
        &self,
        mut visit: impl FnMut(&[u8]) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let failed = |error| Failure::io(format!("cannot read {}", self.path().display()), &error);
        let file = File::open(self.path()).map_err(failed)?;
        let mut entries = FrameDecoder::new(BufReader::with_capacity(BUFFER_BYTES, file));
        let mut entry = Vec::new();
        while !entries.fill_buf().map_err(failed)?.is_empty() {
            let mut length = [0; LENGTH_BYTES];
            entries.read_exact(&mut length).map_err(failed)?;
            entry.resize(u32::from_le_bytes(length) as usize, 0);
            entries.read_exact(&mut entry).map_err(failed)?;
            visit(&entry)?;
        }
        Ok(())
    }
}

/// Writes one subtask's spools.
pub struct Spooler {
    folder: PathBuf,
    /// Shared by all spoolers of a job, whose sources wait while it is large.
    backlog: Arc<AtomicU64>,
    buffer: Vec<u8>,
    /// Created with its first entries, and with their size.
    open: Option<(FrameEncoder<NamedTempFile>, u64)>,
}

impl Spooler {
    /// Writes into `folder`, and adds the size of all entries to `backlog`.
    pub fn new(folder: PathBuf, backlog: Arc<AtomicU64>) -> Self {
        Self { folder, backlog, buffer: Vec::new(), open: None }
    }

    /// Adds the entry that `write` appends, which must stay below 4 GiB.
    pub fn push(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<(), Failure> {
        let start = self.buffer.len();
        self.buffer.extend([0; LENGTH_BYTES]);
        write(&mut self.buffer);
        let length = (self.buffer.len() - start - LENGTH_BYTES) as u32;
        self.buffer[start..][..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
        if self.buffer.len() < BUFFER_BYTES {
            return Ok(());
        }
        self.write_out().map_err(|error| self.explain(&error))
    }

    /// The entries since the last call, if there are any.
    pub fn finish(&mut self) -> Result<Option<Spool>, Failure> {
        self.write_out().map_err(|error| self.explain(&error))?;
        let Some((encoder, bytes)) = self.open.take() else { return Ok(None) };
        let file = encoder.finish().map_err(|error| self.explain(&error.into()))?;
        Ok(Some(Spool { file: Arc::new(file.into_temp_path()), bytes }))
    }

    fn write_out(&mut self) -> io::Result<()> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        let (encoder, bytes) = match &mut self.open {
            Some(open) => open,
            None => {
                let file = NamedTempFile::with_prefix_in("spool-", &self.folder)?;
                let frame = FrameInfo::new().block_size(BlockSize::Max256KB);
                self.open.insert((FrameEncoder::with_frame_info(frame, file), 0))
            }
        };
        encoder.write_all(&self.buffer)?;
        *bytes += self.buffer.len() as u64;
        self.backlog.fetch_add(self.buffer.len() as u64, Ordering::Relaxed);
        self.buffer.clear();
        Ok(())
    }

    fn explain(&self, error: &io::Error) -> Failure {
        Failure::io(format!("cannot write output to {}", self.folder.display()), error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_come_back_in_order_and_the_file_goes_with_the_spool() {
        let (folder, backlog) = (tempfile::tempdir().unwrap(), Arc::default());
        let mut spooler = Spooler::new(folder.path().into(), Arc::clone(&backlog));
        let mut random = fastrand::Rng::with_seed(1);
        let mut spooled = 0;
        for count in [1, 2000] {
            assert!(spooler.finish().unwrap().is_none());
            let entry = |_| vec![random.u8(..); random.choice([0, 1, 700, 9000]).unwrap()];
            let entries = Vec::from_iter((0..count).map(entry));
            entries.iter().for_each(|entry| spooler.push(|out| out.extend(entry)).unwrap());

            let (spool, mut read) = (spooler.finish().unwrap().unwrap(), Vec::new());
            let keep = |entry: &[u8]| {
                read.push(entry.to_vec());
                Ok(())
            };
            spool.each_entry(keep).unwrap();
            assert_eq!(read, entries);
            spooled += spool.bytes();
            assert_eq!(backlog.load(Ordering::Relaxed), spooled);
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
