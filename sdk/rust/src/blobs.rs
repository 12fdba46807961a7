//! Many byte strings in one buffer: the shape in which everything crosses the boundary.

use std::ops::Range;

use crate::Result;
use crate::wit::{Blobs, Lookup};

/// A buffer is handed to the host in mid-call once it holds this much.
pub(crate) const FLUSH_BYTES: usize = 1 << 20;

impl Blobs {
    pub(crate) const fn new() -> Self {
        Self { data: Vec::new(), ends: Vec::new() }
    }

    pub(crate) fn single(item: &[u8]) -> Self {
        Self { data: item.to_vec(), ends: vec![item.len() as u32] }
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.data.len() + size_of_val(self.ends.as_slice()) >= FLUSH_BYTES
    }

    pub(crate) fn range(&self, index: usize) -> Range<usize> {
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        start as usize..self.ends[index] as usize
    }

    pub(crate) fn get(&self, index: usize) -> &[u8] {
        &self.data[self.range(index)]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(crate) fn push(&mut self, item: &[u8]) {
        self.data.extend_from_slice(item);
        self.end_item();
    }

    /// Makes an item of what has been appended to `data` since the last.
    pub(crate) fn end_item(&mut self) {
        self.ends.push(self.data.len() as u32);
    }

    /// Adds the item that `write` appends, or nothing if it fails.
    pub(crate) fn write(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let start = self.data.len();
        write(&mut self.data).inspect_err(|_| self.data.truncate(start))?;
        self.end_item();
        Ok(())
    }

    pub(crate) fn clear(&mut self) {
        self.data.clear();
        self.ends.clear();
    }
}

impl Default for Blobs {
    fn default() -> Self {
        Self::new()
    }
}

impl Lookup {
    pub(crate) fn get(&self, index: usize) -> Option<&[u8]> {
        (self.found[index] != 0).then(|| self.values.get(index))
    }
}
