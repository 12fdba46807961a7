//! How a file is cut into records.
//!
//! Each format of text reads from a [`Text`] and leaves it at the end of what it returned, so the text's
//! offset is all that a reader needs in order to go on later. To keep that true, a format that
//! meets a bad record first returns the good ones before it, and meets it again on the next call.

pub(crate) mod csv;
mod decoder;
pub(crate) mod input;
pub(crate) mod json;
pub(crate) mod lines;
pub(crate) mod name;
pub(crate) mod parquet;
mod text;
mod unsupported;
pub(crate) mod whole;

use std::path::Path;
use std::sync::Arc;

use rillgate_model::time::NO_TIME;
use rillgate_model::{MAX_RECORD_BYTES, Place, RecordsBuilder, Reject};

pub(crate) use self::decoder::Compression;
pub(crate) use self::input::{Facts, Input};
use self::name::extension;
pub(crate) use self::text::Text;
use self::text::{Oversize, Piece, Scanner, line_break};
use crate::Read;

/// A batch of copied records is closed at about this size.
const BATCH_BYTES: usize = 1 << 20;

/// How much of a file's start may be looked at to learn its layout.
pub(crate) const SAMPLE_BYTES: usize = 256 << 10;

/// How much is kept of a record that is too large.
const KEPT_BYTES: usize = 1 << 10;

/// What a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Json,
    Csv,
    Lines,
    Bytes,
    Parquet,
}

impl Format {
    pub(crate) const WORDS: [(&str, Self); 5] = [
        ("json", Self::Json),
        ("csv", Self::Csv),
        ("lines", Self::Lines),
        ("bytes", Self::Bytes),
        ("parquet", Self::Parquet),
    ];

    /// The format that a file's name suggests.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "json" | "jsonl" | "ndjson" => Some(Self::Json),
            "csv" | "tsv" => Some(Self::Csv),
            "txt" | "log" => Some(Self::Lines),
            "parquet" | "parq" | "pq" => Some(Self::Parquet),
            _ => None,
        }
    }

    /// Whether its records are JSON.
    pub(crate) fn gives_json(self) -> bool {
        !matches!(self, Self::Lines | Self::Bytes)
    }

    /// Whether it is read through a [`Text`].
    pub(crate) fn is_text(self) -> bool {
        !matches!(self, Self::Bytes | Self::Parquet)
    }
}

fn reject(place: &dyn Place, line: u64, value: &[u8], cause: String) -> Read {
    let position = Some(place.describe(line));
    Read::Rejected(Reject { cause, position, value: value.to_vec(), time: NO_TIME })
}

fn too_large(size: u64) -> String {
    format!("it has {size} bytes, over the limit of {} MiB for a record", MAX_RECORD_BYTES >> 20)
}

impl Oversize {
    fn reject(self, place: &dyn Place, line: u64) -> Read {
        let cause = format!("{}; only its start is kept", too_large(self.size));
        reject(place, line, &self.start, cause)
    }
}

/// Records that are not in the file as they stand, and so are copied.
#[derive(Default)]
struct Copies {
    records: RecordsBuilder,
    lines: Vec<u64>,
}

impl Copies {
    fn push(&mut self, value: &[u8], line: u64) {
        self.records.push(value, NO_TIME);
        self.lines.push(line);
    }

    fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    fn has_room(&self, max_records: usize) -> bool {
        self.lines.len() < max_records && self.records.value_bytes() < BATCH_BYTES
    }

    fn finish(mut self, place: &Arc<dyn Place>) -> Read {
        if self.is_empty() {
            return Read::End;
        }
        Read::Records(self.records.take().read_at(place.clone(), self.lines))
    }
}
