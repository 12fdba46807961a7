//! One record per line: JSON lines and plain lines.
//!
//! This is the hot path. Records point into the text's window, and only line breaks are looked at.

use std::sync::Arc;

use memchr::memchr2;
use rillgate_model::time::NO_TIME;
use rillgate_model::{Failure, MAX_RECORD_BYTES, Place, Records};

use super::json::is_whole;
use super::{Piece, Scanner, Text, line_break, reject};
use crate::Read;

/// Room is made at once for at most so many records.
const USUAL_BATCH: usize = 4096;

/// Reads the lines that start before the offset `end`.
pub(crate) struct Lines {
    pub(crate) end: u64,
    pub(crate) keep_blank: bool,
}

impl Lines {
    pub(crate) fn read(
        &self,
        text: &mut Text,
        place: &Arc<dyn Place>,
        max_records: usize,
    ) -> Result<Read, Failure> {
        loop {
            if let Some(records) = self.cut(text, place, max_records) {
                return Ok(Read::Records(records));
            }
            if text.offset() >= self.end || text.holds_end() && text.rest().is_empty() {
                return Ok(Read::End);
            }
            let line = text.line();
            match text.piece(&mut LineEnd { after: 0 }, true)? {
                Piece::Held(_) => {}
                Piece::Passed(oversize) => {
                    text.pass_line_break();
                    return Ok(oversize.reject(&**place, line));
                }
                Piece::Beyond => {
                    return Ok(self.cut(text, place, max_records).map_or(Read::End, Read::Records));
                }
            }
        }
    }

    /// Whether `tail`, which has no line break, is a whole record. An object is so once it closes.
    #[cold]
    fn ends_record(&self, text: &Text, tail: &[u8]) -> bool {
        text.holds_end() || text.awaits_more() && !self.keep_blank && is_whole(tail)
    }

    /// Takes whole lines from the window, up to one that is too large.
    fn cut(&self, text: &mut Text, place: &Arc<dyn Place>, max_records: usize) -> Option<Records> {
        let rest = text.rest();
        let limit = self.end.saturating_sub(text.offset()).min(rest.len() as u64) as usize;
        let mut spans = Vec::with_capacity(max_records.min(USUAL_BATCH));
        let mut numbers = Vec::with_capacity(spans.capacity());
        let (mut start, mut number) = (0, text.line());
        while start < limit && spans.len() < max_records {
            let (end, next) = match memchr2(b'\n', b'\r', &rest[start..]) {
                Some(length) => (start + length, line_break(&rest[start + length..])),
                None if self.ends_record(text, &rest[start..]) => (rest.len(), 0),
                None => break,
            };
            if end - start > MAX_RECORD_BYTES {
                break;
            }
            if self.keep_blank || !rest[start..end].iter().all(u8::is_ascii_whitespace) {
                spans.push(start as u32..end as u32);
                numbers.push(number);
            }
            start = end + next;
            number += u64::from(next > 0);
        }
        // No more than the lines, as a batch's whole buffer is scanned at once.
        let buffer = text.share(start);
        text.advance_counted(start, number - text.line());
        let times = vec![NO_TIME; spans.len()];
        (!spans.is_empty())
            .then(|| Records::new(buffer, spans, times).read_at(place.clone(), numbers))
    }
}

/// Passes the rest of the line at the offset, but gives up beyond the offset `end`.
pub(crate) fn pass_line(text: &mut Text, end: u64) -> Result<(), Failure> {
    loop {
        let length = memchr2(b'\n', b'\r', text.rest());
        text.advance(length.unwrap_or(text.rest().len()));
        if text.pass_line_break() || text.offset() >= end || !text.fill()? {
            return Ok(());
        }
    }
}

/// Passes the rest of a line whose start was taken for a whole record, as the file ended there.
/// Says what to return, unless that rest is blank.
pub(crate) fn pass_extension(text: &mut Text, place: &dyn Place) -> Result<Option<Read>, Failure> {
    let line = text.line();
    let read = match text.piece(&mut LineEnd { after: 0 }, true)? {
        Piece::Held(length) => {
            let rest = &text.rest()[..length];
            let cause = "it goes on with a line that the file had ended in, and that has been read";
            let is_blank = rest.trim_ascii().is_empty();
            let rejected = (!is_blank).then(|| reject(place, line, rest, cause.to_owned()));
            text.advance(length);
            rejected
        }
        Piece::Passed(oversize) => Some(oversize.reject(place, line)),
        Piece::Beyond => return Ok(Some(Read::End)),
    };
    text.pass_line_break();
    Ok(read)
}

/// Finds the first line break that comes after so many bytes.
pub(super) struct LineEnd {
    pub(super) after: usize,
}

impl Scanner for LineEnd {
    fn scan(&mut self, part: &[u8]) -> Option<usize> {
        let skipped = self.after.min(part.len());
        self.after -= skipped;
        memchr2(b'\n', b'\r', &part[skipped..]).map(|length| skipped + length)
    }
}
