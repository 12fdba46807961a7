//! Line and row numbers for messages.
//!
//! A split in the middle of a file numbers its lines from its own start. The lines before it are
//! counted only when a message needs them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rillgate_model::Place;

use super::files::Files;

/// For some offsets of one file, how many lines come before. Its splits share it, so that each
/// counts on from the nearest.
pub(super) type LineCounts = Arc<Mutex<BTreeMap<u64, u64>>>;

/// Lines that are numbered from the file's start.
#[derive(Debug)]
pub(super) struct LinesOf(pub(super) PathBuf);

#[derive(Debug)]
pub(super) struct RowsOf(pub(super) PathBuf);

#[derive(Debug)]
pub(super) struct WholeOf(pub(super) PathBuf);

/// Lines that are numbered from the middle of a file.
pub(super) struct LaterLines {
    files: Arc<Files>,
    name: String,
    path: PathBuf,
    /// The offset of the line numbered 1.
    origin: u64,
    lines_before: OnceLock<Option<u64>>,
}

impl Place for LinesOf {
    fn describe(&self, line: u64) -> String {
        format!("{}:{line}", self.0.display())
    }
}

impl Place for RowsOf {
    fn describe(&self, row: u64) -> String {
        format!("{}, row {row}", self.0.display())
    }
}

impl Place for WholeOf {
    fn describe(&self, _: u64) -> String {
        self.0.display().to_string()
    }
}

impl LaterLines {
    pub(super) fn new(files: Arc<Files>, name: String, path: PathBuf, origin: u64) -> Self {
        Self { files, name, path, origin, lines_before: OnceLock::new() }
    }

    /// None if the file can no longer be read.
    fn count_lines_before(&self) -> Option<u64> {
        let counts = self.files.line_counts.lock().entry(self.name.clone()).or_default().clone();
        let mut counts = counts.lock();
        let nearest = counts.range(..=self.origin).next_back();
        let (offset, mut lines) = nearest.map_or((0, 0), |(&offset, &lines)| (offset, lines));
        if offset < self.origin {
            let mut text = self.files.text(self.files.open(&self.name).ok()?).ok()?;
            text.jump_to(offset).ok()?;
            text.set_line(lines);
            lines = text.advance_to(self.origin).ok()?.then(|| text.line())?;
            counts.insert(self.origin, lines);
        }
        Some(lines)
    }
}

impl fmt::Debug for LaterLines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LaterLines").field(&self.path).field(&self.origin).finish()
    }
}

impl Place for LaterLines {
    fn describe(&self, line: u64) -> String {
        let path = self.path.display();
        match self.lines_before.get_or_init(|| self.count_lines_before()) {
            Some(before) => format!("{path}:{}", before + line),
            None => format!("{path}, line {line} counted from byte {}", self.origin),
        }
    }
}
