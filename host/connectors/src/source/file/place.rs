//! Line numbers for messages.
//!
//! A split in the middle of a file numbers its lines from its own start. The lines before it are
//! counted only when a message needs them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use encoding_rs::Encoding;
use parking_lot::Mutex;
use rillgate_model::Place;

use crate::format::Text;

/// For some offsets of one file, how many lines come before. Its splits share it, so that each
/// counts on from the nearest.
pub(super) type LineCounts = Arc<Mutex<BTreeMap<u64, u64>>>;

#[derive(Debug)]
pub(super) struct FilePlace {
    pub(super) path: PathBuf,
    pub(super) encoding: Option<&'static Encoding>,
    /// The offset of the line numbered 1.
    pub(super) origin: u64,
    pub(super) counts: LineCounts,
    pub(super) lines_before: OnceLock<Option<u64>>,
}

impl FilePlace {
    /// None if the file can no longer be read.
    fn count_lines_before(&self) -> Option<u64> {
        let mut counts = self.counts.lock();
        let nearest = counts.range(..=self.origin).next_back();
        let (offset, mut lines) = nearest.map_or((0, 0), |(&offset, &lines)| (offset, lines));
        if offset < self.origin {
            let mut text = Text::open(&self.path, self.encoding).ok()?;
            text.jump_to(offset).ok()?;
            text.set_line(lines);
            lines = text.advance_to(self.origin).ok()?.then(|| text.line())?;
            counts.insert(self.origin, lines);
        }
        Some(lines)
    }
}

impl Place for FilePlace {
    fn describe(&self, line: u64) -> String {
        let path = self.path.display();
        match self.lines_before.get_or_init(|| self.count_lines_before()) {
            Some(before) => format!("{path}:{}", before + line),
            None => format!("{path}, line {line} counted from byte {}", self.origin),
        }
    }
}
