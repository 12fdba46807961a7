//! From the body of a request to one line per record.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use rillgate_model::fields::MAX_NESTING;
use rillgate_model::time::NO_TIME;
use rillgate_model::{MAX_RECORD_BYTES, Place, Records};

use super::Refusal;

/// The size of the largest body, both as it is sent and as plain UTF-8.
pub const MAX_POST_BYTES: usize = MAX_RECORD_BYTES;

const MAX_POST_RECORDS: usize = 1_000_000;

/// One request to an `http` source.
#[derive(Debug, Clone, Default)]
pub struct Post {
    /// JSON values, one after another. An array stands for its items.
    pub body: Bytes,
    /// Whether the body is compressed with gzip.
    pub is_gzipped: bool,
    /// Makes the request count once, however often it is sent.
    pub key: Option<String>,
}

impl Post {
    /// Its records, each with its line in the body. Their buffer holds them as JSON lines.
    pub(super) fn records(&self) -> Result<Records, Refusal> {
        let bytes = if self.is_gzipped { gunzip(&self.body)?.into() } else { self.body.clone() };
        let text = decode(&bytes)?;
        if text.len() > MAX_POST_BYTES {
            return Err(too_large());
        }
        Splitter::new(&text).split()
    }
}

fn too_large() -> Refusal {
    let most = MAX_POST_BYTES >> 20;
    Refusal::TooLarge(format!("a body may have {most} MiB as plain UTF-8, and this has more"))
}

fn gunzip(body: &[u8]) -> Result<Vec<u8>, Refusal> {
    let mut plain = Vec::new();
    match MultiGzDecoder::new(body).take(MAX_POST_BYTES as u64 + 1).read_to_end(&mut plain) {
        Ok(length) if length > MAX_POST_BYTES => Err(too_large()),
        Ok(_) => Ok(plain),
        Err(error) => Err(Refusal::Unreadable(format!("the body is not valid gzip: {error}"))),
    }
}

fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Refusal> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if !is_malformed {
        return Ok(text);
    }
    let (line, _) = place(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default());
    Err(Refusal::Unreadable(format!(
        "line {line}: it is not {}; send UTF-8, and compressed data with `Content-Encoding: gzip`",
        encoding.name()
    )))
}

/// The line and the column of a byte.
fn place(text: &str, index: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(index)];
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    (1 + before.matches('\n').count(), 1 + last_line.chars().count())
}

struct Splitter<'a> {
    text: &'a str,
    parser: Jiter<'a>,
    /// Where the value at hand begins, and on which line.
    start: usize,
    line: u64,
    lines: Vec<u8>,
    spans: Vec<Range<u32>>,
    line_numbers: Vec<u64>,
}

impl<'a> Splitter<'a> {
    fn new(text: &'a str) -> Self {
        let (lines, spans, line_numbers) = (Vec::with_capacity(text.len() + 1), vec![], vec![]);
        let parser = Jiter::new(text.as_bytes());
        Self { text, parser, start: 0, line: 1, lines, spans, line_numbers }
    }

    fn split(mut self) -> Result<Records, Refusal> {
        while self.parser.finish().is_err() {
            self.begin_value();
            let first = self.parser.peek().map_err(|error| self.explain(error))?;
            if first == Peek::Array {
                self.take_items()?;
                continue;
            }
            self.take(first)?;
            // Or the text `2024-12` would pass as two numbers.
            let next = self.text.as_bytes().get(self.parser.current_index());
            if first != Peek::Object && !next.is_none_or(u8::is_ascii_whitespace) {
                self.parser.finish().map_err(|error| self.explain(error))?;
            }
        }
        let times = vec![NO_TIME; self.spans.len()];
        let records = Records::new(self.lines.into(), self.spans, times);
        Ok(records.read_at(Arc::new(InBody), self.line_numbers))
    }

    fn take_items(&mut self) -> Result<(), Refusal> {
        let mut next = self.parser.known_array();
        while let Some(item) = next.map_err(|error| self.explain(error))? {
            self.begin_value();
            self.take(item)?;
            next = self.parser.array_step();
        }
        Ok(())
    }

    fn begin_value(&mut self) {
        let passed = &self.text.as_bytes()[self.start..self.parser.current_index()];
        self.line += memchr::memchr_iter(b'\n', passed).count() as u64;
        self.start += passed.len();
    }

    fn take(&mut self, first: Peek) -> Result<(), Refusal> {
        if self.spans.len() == MAX_POST_RECORDS {
            let limit = format!("a body may have {MAX_POST_RECORDS} records, and this has more");
            return Err(Refusal::TooLarge(limit));
        }
        self.parser.known_skip(first).map_err(|error| self.explain(error))?;
        let (value, start) = (self.parser.slice_to_current(self.start), self.lines.len());
        match memchr::memchr2(b'\n', b'\r', value) {
            Some(_) => self.lines.extend(without_spaces(value)),
            None => self.lines.extend_from_slice(value),
        }
        self.spans.push(start as u32..self.lines.len() as u32);
        self.lines.push(b'\n');
        self.line_numbers.push(self.line);
        Ok(())
    }

    /// Names the line on which the value begins too, as a missing bracket shows only later.
    fn explain(&self, error: JiterError) -> Refusal {
        let (line, column) = place(self.text, error.index);
        let cause = match error.error_type {
            JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => {
                format!("it nests deeper than the limit of {MAX_NESTING} levels")
            }
            cause => format!("it is not valid JSON: {cause} at line {line}, column {column}"),
        };
        Refusal::Unreadable(format!("line {}: {cause}", self.line))
    }
}

/// Valid JSON without the white space between its tokens.
fn without_spaces(value: &[u8]) -> impl Iterator<Item = u8> {
    let (mut in_string, mut is_escaped) = (false, false);
    value.iter().copied().filter(move |&byte| {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        in_string || !byte.is_ascii_whitespace()
    })
}

#[derive(Debug)]
struct InBody;

impl Place for InBody {
    fn describe(&self, line: u64) -> String {
        format!("line {line}")
    }
}
