//! A window that moves forward over the text of a file.
//!
//! The window is one shared buffer, so records can point into it. Offsets count bytes of UTF-8:
//! those of the file itself, or of what it is unpacked and decoded to. A line ends at LF, CRLF or a
//! lone CR.

use std::path::Path;

use bytes::Bytes;
use encoding_rs::Encoding;
use memchr::memchr_iter;
use rillgate_model::{Failure, MAX_RECORD_BYTES};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::decoder::{Decoder, SIGNATURE_BYTES};
use super::{Facts, Input, KEPT_BYTES};

/// Blocks start small, so that a reader that is soon closed again has cost little.
const FIRST_BLOCK_BYTES: usize = 4 << 10;
const BLOCK_BYTES: usize = 512 << 10;
/// Blocks grow with a long record, so that it is not carried over too often.
const MAX_BLOCK_BYTES: usize = 4 << 20;
/// How much of the file's start, and of the text before an offset, a fingerprint covers.
const FINGERPRINT_BYTES: usize = 1 << 10;
/// How far a compressed file may expand in search of the next record.
const MAX_BARREN_BYTES: u64 = 256 << 20;
/// What the decoder makes of a last character whose other bytes are yet to be written.
const HALF_WRITTEN: &[u8] = "\u{fffd}".as_bytes();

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
    /// The window would have to move, or the rest of it is yet to be written.
    Beyond,
}

pub(super) struct Oversize {
    pub(super) size: u64,
    pub(super) start: Vec<u8>,
}

pub(crate) struct Text {
    decoder: Decoder,
    input_ended: bool,
    /// Whether more may be written, so that the end of the input ends no record.
    may_grow: bool,
    /// The offset from which a record is being looked for.
    search_start: Option<u64>,
    block_bytes: usize,
    head: Vec<u8>,
    window: Bytes,
    window_offset: u64,
    cursor: usize,
    line: u64,
}

impl Text {
    /// Opens a file at its start. A byte-order mark outranks `encoding`.
    pub(crate) fn open(input: Input, encoding: Option<&'static Encoding>) -> Result<Self, Failure> {
        let mut text = Self {
            decoder: Decoder::open(input, encoding)?,
            input_ended: false,
            may_grow: false,
            search_start: None,
            block_bytes: FIRST_BLOCK_BYTES,
            head: Vec::new(),
            window: Bytes::new(),
            window_offset: 0,
            cursor: 0,
            line: 1,
        };
        text.fill()?;
        text.cursor = text.decoder.mark_length.min(text.window.len());
        Ok(text)
    }

    /// Leaves a record unread while only the end of the file ends it.
    pub(crate) fn allow_growth(&mut self) {
        self.may_grow = true;
    }

    /// Whether the window holds all that is written so far, and more may come.
    pub(crate) fn awaits_more(&self) -> bool {
        self.input_ended && self.may_grow
    }

    /// Takes in what has been appended since the input ended. Returns the file's facts, and whether
    /// there was anything. None if only opening the file again can tell.
    pub(crate) fn look_again(&mut self) -> Result<Option<(Facts, bool)>, Failure> {
        // A very short file may yet turn out to be in another encoding.
        if !self.awaits_more() || !self.is_seekable() || self.head.len() < SIGNATURE_BYTES {
            return Ok(None);
        }
        let facts = self.decoder.input.current_facts()?;
        let end = self.window_offset + self.window.len() as u64;
        if facts.length > end {
            self.input_ended = false;
            self.fill()?;
        }
        Ok((facts.length >= end).then_some((facts, facts.length > end)))
    }

    /// Begins to count how far the file expands without a record.
    pub(crate) fn expect_record(&mut self) {
        self.search_start = self.decoder.compression.map(|_| self.offset());
    }

    pub(crate) fn path(&self) -> &Path {
        self.decoder.input.path()
    }

    /// Whether far offsets can be reached without reading up to them.
    pub(crate) fn is_seekable(&self) -> bool {
        self.decoder.is_plain()
    }

    #[inline]
    pub(crate) fn offset(&self) -> u64 {
        self.window_offset + self.cursor as u64
    }

    /// About how far into the file the offset is.
    pub(crate) fn file_offset(&self) -> u64 {
        let length = self.decoder.input.length();
        match (self.is_seekable(), self.is_used_up()) {
            (true, _) => self.offset(),
            (false, true) => length,
            (false, false) => self.decoder.taken().min(length.saturating_sub(1)),
        }
    }

    /// Whether no byte is known to follow the offset.
    pub(crate) fn is_used_up(&self) -> bool {
        self.input_ended && self.cursor == self.window.len()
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
        if self.holds_end() {
            return rest;
        }
        let whole = rest.strip_suffix(HALF_WRITTEN).filter(|_| self.input_ended).unwrap_or(rest);
        whole.strip_suffix(b"\r").unwrap_or(whole)
    }

    /// The first `length` bytes of [`Self::rest`], without a copy.
    pub(super) fn share(&self, length: usize) -> Bytes {
        self.window.slice(self.cursor..self.cursor + length)
    }

    /// Whether [`Self::rest`] is all that is left.
    pub(crate) fn holds_end(&self) -> bool {
        self.input_ended && !self.may_grow
    }

    /// Whether the offset is in the middle of a line.
    pub(crate) fn is_within_line(&self) -> bool {
        self.offset() > self.decoder.mark_length as u64
            && !matches!(self.window[..self.cursor], [] | [.., b'\n' | b'\r'])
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
                // What `rest` holds back may have been passed once before.
                let reaches = offset <= self.window_offset + self.window.len() as u64;
                if reaches {
                    self.cursor = (offset - self.window_offset) as usize;
                }
                return Ok(reaches);
            }
        }
    }

    /// Goes forward to `offset`, and loses count of the lines. False if the text ends before.
    pub(crate) fn jump_to(&mut self, offset: u64) -> Result<bool, Failure> {
        let from = offset.saturating_sub(FINGERPRINT_BYTES as u64);
        if self.is_seekable() && from > self.window_offset + self.window.len() as u64 {
            self.restart_near(offset)?;
        }
        self.advance_to(offset)
    }

    /// Empties the window, and puts it far enough before `offset` for a fingerprint there.
    fn restart_near(&mut self, offset: u64) -> Result<(), Failure> {
        self.window_offset = self.decoder.seek(offset.saturating_sub(FINGERPRINT_BYTES as u64))?;
        (self.window, self.cursor, self.input_ended) = (Bytes::new(), 0, false);
        Ok(())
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
            found = end.is_some() || self.holds_end();
            let is_unfinished = !found && self.awaits_more();
            if is_unfinished || !may_move && (!found || length > MAX_RECORD_BYTES) {
                return Ok(Piece::Beyond);
            }
            if !found && length <= MAX_RECORD_BYTES {
                self.fill()?;
            }
        }
        if length <= MAX_RECORD_BYTES {
            return Ok(Piece::Held(length));
        }
        let (offset, line, start) = (self.offset(), self.line, self.rest()[..KEPT_BYTES].to_vec());
        self.advance(length);
        while !found && self.fill()? {
            let end = scanner.scan(self.rest());
            self.advance(end.unwrap_or(self.rest().len()));
            found = end.is_some();
        }
        if !found && self.may_grow {
            self.restart_near(offset)?;
            self.advance_to(offset)?;
            self.line = line;
            return Ok(Piece::Beyond);
        }
        Ok(Piece::Passed(Oversize { size: self.offset() - offset, start }))
    }

    /// Moves the window up to the offset and adds a block. False if it already held the end.
    pub(crate) fn fill(&mut self) -> Result<bool, Failure> {
        if self.input_ended {
            return Ok(false);
        }
        self.check_expansion()?;
        let dropped = self.cursor.saturating_sub(FINGERPRINT_BYTES);
        let carried = &self.window[dropped..];
        let wanted = carried.len().clamp(self.block_bytes, MAX_BLOCK_BYTES);
        let mut window = Vec::with_capacity(carried.len() + wanted);
        window.extend_from_slice(carried);
        self.input_ended = self.decoder.read(wanted, &mut window)? < wanted;
        self.check_seam(&window, self.window_offset + dropped as u64, carried.len())?;
        if self.input_ended {
            window.shrink_to_fit();
        }
        self.window = window.into();
        self.window_offset += dropped as u64;
        self.cursor -= dropped;
        if self.window_offset == 0 && self.head.len() < self.window.len().min(FINGERPRINT_BYTES) {
            self.head = self.window.iter().take(FINGERPRINT_BYTES).copied().collect();
        }
        self.block_bytes = BLOCK_BYTES.min(self.block_bytes * 4);
        Ok(true)
    }

    /// Makes sure that the two blocks that meet at `seam` of a window are of the same file.
    fn check_seam(&self, window: &[u8], offset: u64, seam: usize) -> Result<(), Failure> {
        let reach = if self.is_seekable() { FINGERPRINT_BYTES } else { 0 };
        let around = seam.saturating_sub(reach)..window.len().min(seam + reach);
        self.decoder.input.check_unchanged(offset + around.start as u64, &window[around])
    }

    fn check_expansion(&self) -> Result<(), Failure> {
        if self.search_start.is_none_or(|start| self.offset() <= start + MAX_BARREN_BYTES) {
            return Ok(());
        }
        Err(Failure::permanent(format!(
            "{}:{}: the file expands by over {} MiB without a record that fits the limit of {} MiB",
            self.path().display(),
            self.line,
            MAX_BARREN_BYTES >> 20,
            MAX_RECORD_BYTES >> 20
        )))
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
