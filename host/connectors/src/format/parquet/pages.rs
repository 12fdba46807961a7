//! A file as the Parquet library reads it: the header of a page, and then its body.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};
use rillgate_model::Failure;

use crate::format::Input;

/// Reading ahead saves requests, as columns take turns and their pages may be small.
const FILE_BLOCK_BYTES: usize = 8 << 10;
const OBJECT_BLOCK_BYTES: usize = 256 << 10;
const KEPT_BLOCKS: usize = 16;

#[derive(Clone)]
pub(super) struct Pages(Arc<Shared>);

struct Shared {
    input: Input,
    /// With their offsets, newest first.
    blocks: Mutex<VecDeque<(u64, Bytes)>>,
    /// The library turns errors into text, which would lose whether a restart can help.
    failure: Mutex<Option<Failure>>,
}

impl Pages {
    pub(super) fn new(input: Input) -> Self {
        Self(Arc::new(Shared { input, blocks: Mutex::default(), failure: Mutex::default() }))
    }

    /// Why the file could not be read, if so.
    pub(super) fn failure(&self) -> Option<Failure> {
        self.0.failure.lock().clone()
    }

    /// At least `length` bytes from `offset` on, unless the file ends before.
    fn fetch(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        let Shared { input, blocks, failure } = &*self.0;
        let mut blocks = blocks.lock();
        let held = blocks.iter().find_map(|(start, block)| {
            let passed = usize::try_from(offset.checked_sub(*start)?).ok()?;
            (block.len().checked_sub(passed)? >= length).then(|| block.slice(passed..))
        });
        if let Some(held) = held {
            return Ok(held);
        }
        let block_bytes = if input.is_local() { FILE_BLOCK_BYTES } else { OBJECT_BLOCK_BYTES };
        let block = input.read_at(offset, length.max(block_bytes));
        let block =
            block.map_err(|cause| io::Error::other(failure.lock().insert(cause).clone()))?;
        if length <= block_bytes {
            blocks.push_front((offset, block.clone()));
            blocks.truncate(KEPT_BLOCKS);
        }
        Ok(block)
    }
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.0.input.length()
    }
}

impl ChunkReader for Pages {
    type T = Onward;

    fn get_read(&self, start: u64) -> Result<Onward> {
        Ok(Onward { pages: self.clone(), part: Bytes::new(), next: start })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let bytes = self.fetch(start, length)?;
        if bytes.len() < length {
            return Err(ParquetError::EOF("a page reaches beyond the file's end".to_owned()));
        }
        Ok(bytes.slice(..length))
    }
}

/// The file from some offset on.
pub(super) struct Onward {
    pages: Pages,
    part: Bytes,
    next: u64,
}

impl Read for Onward {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.part.is_empty() {
            self.part = self.pages.fetch(self.next, 1)?;
            self.next += self.part.len() as u64;
        }
        (&mut self.part).reader().read(buffer)
    }
}
