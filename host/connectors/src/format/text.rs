//! A window that moves forward over the text of a file.
//!
//! The window is one shared buffer, so records can point into it. Offsets count bytes of UTF-8:
//! those of the file itself, or of what it decodes to. A line ends at LF, CRLF or a lone CR.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memchr_iter;
use rillgate_model::{Failure, MAX_RECORD_BYTES};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::unsupported;

/// Blocks start small, so that a reader that is soon closed again has cost little.
const FIRST_BLOCK_BYTES: usize = 4 << 10;
const BLOCK_BYTES: usize = 512 << 10;
/// Blocks grow with a long record, so that it is not carried over too often.
const MAX_BLOCK_BYTES: usize = 4 << 20;
/// How much of the file's start, and of the text before an offset, a fingerprint covers.
const FINGERPRINT_BYTES: usize = 1 << 10;
/// How much is kept of a record that is too large.
const KEPT_BYTES: usize = 1 << 10;

/// Finds the end of a record in text that arrives in parts.
pub(super) trait Scanner {
    /// Looks at the next part, and says where in it the record ends, if it does.
    fn scan(&mut self, part: &[u8]) -> Option<usize>;
}

/// The text of one record.
pub(super) enum Piece {
    /// It is the first so many bytes of [`Text::rest`].
    Held(usize),
    /// It was too large to hold, and has been passed.
    Passed(Oversize),
    /// The window would have to move.
    Beyond,
}

pub(super) struct Oversize {
    pub(super) size: u64,
    pub(super) start: Vec<u8>,
}

pub(crate) struct Text {
    path: PathBuf,
    file: Arc<File>,
    file_length: u64,
    /// None if the file is read as it is.
    encoding: Option<&'static Encoding>,
    input: Box<dyn Read + Send>,
    input_ended: bool,
    block_bytes: usize,
    head: Vec<u8>,
    window: Bytes,
    window_offset: u64,
    cursor: usize,
    line: u64,
}

impl Text {
    /// Opens a file at its start. A byte-order mark outranks `encoding`.
    pub(crate) fn open(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self, Failure> {
        let unreadable = |error| cannot_read(path, &error);
        let mut file = Arc::new(File::open(path).map_err(unreadable)?);
        let mut start = Vec::new();
        (&mut file).take(8).read_to_end(&mut start).map_err(unreadable)?;
        file.rewind().map_err(unreadable)?;

        let refuse = |advice| Err(Failure::permanent(format!("{} {advice}", path.display())));
        if let Some(advice) = unsupported::advice(path, &start) {
            return refuse(advice);
        }
        let mark = Encoding::for_bom(&start);
        let encoding = mark.map(|(encoding, _)| encoding).or(encoding);
        let is_wide = matches!(start[..], [a, 0, b, 0, ..] | [0, a, 0, b, ..] if a != 0 && b != 0);
        if encoding.is_none() && is_wide {
            return refuse(
                "looks like UTF-16 without a byte-order mark; set `encoding` to \"utf-16le\" or \
                 \"utf-16be\"",
            );
        }
        let encoding = encoding.filter(|&encoding| encoding != UTF_8);
        let input: Box<dyn Read + Send> = match encoding {
            Some(_) => {
                Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).build(file.clone()))
            }
            None => Box::new(file.clone()),
        };
        let mut text = Self {
            path: path.to_owned(),
            file_length: file.metadata().map_err(unreadable)?.len(),
            file,
            encoding,
            input,
            input_ended: false,
            block_bytes: FIRST_BLOCK_BYTES,
            head: Vec::new(),
            window: Bytes::new(),
            window_offset: 0,
            cursor: 0,
            line: 1,
        };
        text.fill()?;
        text.head = text.window.iter().take(FINGERPRINT_BYTES).copied().collect();
        if let (None, Some((_, length))) = (encoding, mark) {
            text.cursor = length.min(text.window.len());
        }
        Ok(text)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The file's length when it was opened.
    pub(crate) fn file_length(&self) -> u64 {
        self.file_length
    }

    /// Whether far offsets can be reached without reading up to them.
    pub(crate) fn is_seekable(&self) -> bool {
        self.encoding.is_none()
    }

    #[inline]
    pub(crate) fn offset(&self) -> u64 {
        self.window_offset + self.cursor as u64
    }

    /// About how far into the file the offset is.
    pub(crate) fn file_offset(&self) -> u64 {
        let wide = self.encoding == Some(UTF_16LE) || self.encoding == Some(UTF_16BE);
        self.offset() * if wide { 2 } else { 1 }
    }

    /// The number of the line at the offset.
    #[inline]
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    pub(crate) fn set_line(&mut self, line: u64) {
        self.line = line;
    }

    /// What the window holds from the offset on. It never ends in the middle of a CRLF.
    #[inline]
    pub(crate) fn rest(&self) -> &[u8] {
        let rest = &self.window[self.cursor..];
        if self.input_ended { rest } else { rest.strip_suffix(b"\r").unwrap_or(rest) }
    }

    /// The first `length` bytes of [`Self::rest`], without a copy.
    pub(super) fn share(&self, length: usize) -> Bytes {
        self.window.slice(self.cursor..self.cursor + length)
    }

    /// Whether [`Self::rest`] is all that is left.
    pub(crate) fn holds_end(&self) -> bool {
        self.input_ended
    }

    /// Whether the offset is in the middle of a line.
    pub(crate) fn is_within_line(&self) -> bool {
        !matches!(self.window[..self.cursor], [] | [.., b'\n' | b'\r'])
    }

    /// Tells this text up to the offset from another, by its start and its end.
    pub(crate) fn fingerprint(&self) -> u64 {
        let head = &self.head[..self.offset().min(self.head.len() as u64) as usize];
        let recent = &self.window[self.cursor.saturating_sub(FINGERPRINT_BYTES)..self.cursor];
        xxh3_64_with_seed(recent, xxh3_64(head))
    }

    /// Passes the first `length` bytes of [`Self::rest`].
    pub(crate) fn advance(&mut self, length: usize) {
        let rest = self.rest();
        let lone = |&at: &usize| rest.get(at + 1) != Some(&b'\n');
        let passed = &rest[..length];
        let breaks =
            memchr_iter(b'\n', passed).count() + memchr_iter(b'\r', passed).filter(lone).count();
        self.advance_counted(length, breaks as u64);
    }

    /// The same, for a caller that has counted the line breaks.
    #[inline]
    pub(super) fn advance_counted(&mut self, length: usize, breaks: u64) {
        self.cursor += length;
        self.line += breaks;
    }

    /// Passes the line break at the offset, and says whether there was one.
    pub(crate) fn pass_line_break(&mut self) -> bool {
        let length = line_break(self.rest());
        self.advance_counted(length, u64::from(length > 0));
        length > 0
    }

    /// Reads up to `offset`, counting lines. False if the text ends before.
    pub(crate) fn advance_to(&mut self, offset: u64) -> Result<bool, Failure> {
        loop {
            let gap = offset.saturating_sub(self.offset());
            self.advance(gap.min(self.rest().len() as u64) as usize);
            if self.offset() >= offset {
                return Ok(true);
            }
            if !self.fill()? {
                return Ok(false);
            }
        }
    }

    /// Goes forward to `offset`, and loses count of the lines. False if the text ends before.
    pub(crate) fn jump_to(&mut self, offset: u64) -> Result<bool, Failure> {
        let from = offset.saturating_sub(FINGERPRINT_BYTES as u64);
        if self.is_seekable() && from > self.window_offset + self.window.len() as u64 {
            self.file.seek(SeekFrom::Start(from)).map_err(|e| cannot_read(&self.path, &e))?;
            (self.window, self.window_offset, self.cursor) = (Bytes::new(), from, 0);
        }
        self.advance_to(offset)
    }

    /// Widens the window until it holds `length` bytes or the end, and returns at most so many.
    pub(crate) fn hold(&mut self, length: usize) -> Result<&[u8], Failure> {
        while self.rest().len() < length && self.fill()? {}
        Ok(&self.rest()[..length.min(self.rest().len())])
    }

    /// Finds the record that starts at the offset. The end of the text ends it too.
    pub(super) fn piece(
        &mut self,
        scanner: &mut impl Scanner,
        may_move: bool,
    ) -> Result<Piece, Failure> {
        let mut length = 0;
        let mut found = false;
        while !found && length <= MAX_RECORD_BYTES {
            let part = &self.rest()[length..];
            let end = scanner.scan(part);
            length += end.unwrap_or(part.len());
            found = end.is_some() || self.input_ended;
            if !may_move && (!found || length > MAX_RECORD_BYTES) {
                return Ok(Piece::Beyond);
            }
            if !found && length <= MAX_RECORD_BYTES {
                self.fill()?;
            }
        }
        if length <= MAX_RECORD_BYTES {
            return Ok(Piece::Held(length));
        }
        let (offset, start) = (self.offset(), self.rest()[..KEPT_BYTES].to_vec());
        self.advance(length);
        while !found && self.fill()? {
            let end = scanner.scan(self.rest());
            self.advance(end.unwrap_or(self.rest().len()));
            found = end.is_some();
        }
        Ok(Piece::Passed(Oversize { size: self.offset() - offset, start }))
    }

    /// Moves the window up to the offset and adds a block. False if it already held the end.
    pub(crate) fn fill(&mut self) -> Result<bool, Failure> {
        if self.input_ended {
            return Ok(false);
        }
        let dropped = self.cursor.saturating_sub(FINGERPRINT_BYTES);
        let carried = &self.window[dropped..];
        let wanted = carried.len().clamp(self.block_bytes, MAX_BLOCK_BYTES);
        let mut window = Vec::with_capacity(carried.len() + wanted);
        window.extend_from_slice(carried);
        // This reads into spare capacity, which need not be zeroed first.
        let read = (&mut self.input).take(wanted as u64).read_to_end(&mut window);
        self.input_ended = read.map_err(|error| cannot_read(&self.path, &error))? < wanted;
        if self.input_ended {
            self.check_length()?;
            window.shrink_to_fit();
        }
        self.window = window.into();
        self.window_offset += dropped as u64;
        self.cursor -= dropped;
        self.block_bytes = BLOCK_BYTES.min(self.block_bytes * 4);
        Ok(true)
    }

    fn check_length(&self) -> Result<(), Failure> {
        let length = self.file.metadata().map_err(|error| cannot_read(&self.path, &error))?.len();
        if length < self.file_length {
            return Err(Failure::permanent(format!(
                "{} was truncated from {} to {length} bytes while it was being read",
                self.path.display(),
                self.file_length
            )));
        }
        Ok(())
    }
}

/// The length of the line break with which `text` starts, or 0.
#[inline]
pub(super) fn line_break(text: &[u8]) -> usize {
    match text {
        [b'\r', b'\n', ..] => 2,
        [b'\n' | b'\r', ..] => 1,
        _ => 0,
    }
}

fn cannot_read(path: &Path, error: &io::Error) -> Failure {
    Failure::io(format_args!("cannot read {}", path.display()), error)
}
