//! CSV, each row of which becomes a JSON object.
//!
//! The start of a file gives its [`header`] and its [`columns`]. From then on, [`row`] cuts rows
//! into cells, and [`cell`] reads the typed ones.

mod cell;
mod columns;
mod header;
mod row;
mod settings;
mod total;

use std::sync::Arc;

use rillgate_model::{Failure, Place};
use serde::{Deserialize, Serialize};

use self::columns::Columns;
use self::header::Header;
use self::row::Row;
pub(crate) use self::settings::CsvSettings;
use self::total::{LOOKS_LIKE_TOTALS, TotalRow};
use super::lines::LineEnd;
use super::{Copies, Piece, SAMPLE_BYTES, Text, reject};
use crate::Read;

const UNCLOSED_QUOTE: &str = "a quote opens a cell, and no quote closes it at its end; double the \
    quotes within a quoted cell, or set `quotes = false` if they are ordinary characters";

/// Reads the rows of one file.
pub(crate) struct Csv {
    columns: Columns,
    row: Row,
    total_row: TotalRow,
    /// The offset of the line after the header.
    body: u64,
    /// None if the file has no rows yet.
    dialect: Option<Dialect>,
}

/// What was detected when reading began. It is stored, as a file that has grown, or a later
/// Rillgate, might detect another.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Dialect {
    delimiter: u8,
    header_line: usize,
}

/// What a file's columns depend on, besides the file.
#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    pub(crate) settings: &'a CsvSettings,
    /// The job's spellings of their names.
    pub(crate) fields: &'a [String],
    /// Members that each record gains: names, and values as JSON.
    pub(crate) added: &'a [(String, String)],
}

/// Why the start of a file cannot be understood.
pub(crate) struct Unclear {
    pub(crate) failure: Failure,
    /// The key under `types` that is to blame.
    pub(crate) typed_column: Option<String>,
}

impl From<Failure> for Unclear {
    fn from(failure: Failure) -> Self {
        Self { failure, typed_column: None }
    }
}

impl Csv {
    /// Learns the columns from a text that is at its start, and leaves it there.
    pub(crate) fn new(
        text: &mut Text,
        given: Given,
        known: Option<Dialect>,
    ) -> Result<Self, Unclear> {
        let (path, start) = (text.path().to_owned(), text.offset());
        let mut settings = given.settings.clone();
        settings.delimiter = settings.delimiter.or(known.map(|known| known.delimiter));
        settings.header_line = settings.header_line.or(known.map(|known| known.header_line));
        let header = Header::find(&path, whole_lines(text)?, &settings, given.fields)?;
        let header = header.beyond_doubt(&path)?;
        let columns = Columns::new(&path, &header, given)?;
        let dialect = Dialect { delimiter: header.delimiter, header_line: header.line };
        Ok(Self {
            row: Row::new(header.delimiter, settings.quotes, columns.most_cells()),
            columns,
            total_row: settings.total_row,
            body: start + header.end as u64,
            dialect: (header.line > 0 || !header.rows.is_empty()).then_some(dialect),
        })
    }

    pub(crate) fn dialect(&self) -> Option<Dialect> {
        self.dialect
    }

    /// Whether too little of a growing text has been written to tell its header from a title.
    pub(crate) fn is_undecided(text: &mut Text, settings: &CsvSettings) -> Result<bool, Failure> {
        text.hold(SAMPLE_BYTES)?;
        if !text.awaits_more() {
            return Ok(false);
        }
        let (path, sample) = (text.path().to_owned(), whole_lines(text)?);
        let lines = sample.split(|byte| b"\n\r".contains(byte));
        let filled = lines.filter(|line| !line.is_empty()).count();
        let breaks = memchr::memchr_iter(b'\n', sample).count().max(filled);
        let lacks_rows = || {
            let header = Header::find(&path, sample, settings, &[]);
            header.is_ok_and(|header| header.is_below_title && header.rows.is_empty())
        };
        Ok(settings.header_line.map_or_else(|| filled < 2 || lacks_rows(), |line| breaks <= line))
    }

    pub(crate) fn read(
        &mut self,
        text: &mut Text,
        place: &Arc<dyn Place>,
        max_records: usize,
    ) -> Result<Read, Failure> {
        text.advance_to(self.body)?;
        let mut copies = Copies::default();
        let mut object = Vec::new();
        while copies.has_room(max_records) && !(text.holds_end() && text.rest().is_empty()) {
            let line = text.line();
            self.row.clear();
            object.clear();
            let piece = text.piece(&mut self.row, copies.is_empty())?;
            let (length, written) = match (piece, self.row.finish()) {
                (Piece::Held(length), Ok(cells)) => {
                    let written = match self.total_row.judge(text, length, cells)? {
                        TotalRow::Keep => {
                            self.columns.write(&text.rest()[..length], cells, &mut object)
                        }
                        TotalRow::Skip => Ok(()),
                        TotalRow::Reject => Err(LOOKS_LIKE_TOTALS.to_owned()),
                    };
                    (length, written)
                }
                // The row is taken to end with the line of that quote, so later rows are kept.
                (Piece::Held(_), Err(quote)) => {
                    match text.piece(&mut LineEnd { after: quote }, copies.is_empty())? {
                        Piece::Held(length) => (length, Err(UNCLOSED_QUOTE.to_owned())),
                        Piece::Passed(oversize) => {
                            text.pass_line_break();
                            return Ok(oversize.reject(&**place, line));
                        }
                        Piece::Beyond => break,
                    }
                }
                (Piece::Passed(oversize), Ok(_)) => {
                    text.pass_line_break();
                    return Ok(oversize.reject(&**place, line));
                }
                // Any number of rows may have been passed, and they must not count as one.
                (Piece::Passed(_), Err(_)) => {
                    return Err(Failure::permanent(UNCLOSED_QUOTE).within(place.describe(line)));
                }
                (Piece::Beyond, _) => break,
            };
            let mut rejected = None;
            match written {
                Ok(()) if object.is_empty() => {}
                Ok(()) => copies.push(&object, line),
                Err(_) if !copies.is_empty() => break,
                Err(cause) => {
                    rejected = Some(reject(&**place, line, &text.rest()[..length], cause))
                }
            }
            text.advance(length);
            text.pass_line_break();
            if let Some(rejected) = rejected {
                return Ok(rejected);
            }
        }
        Ok(copies.finish(place))
    }
}

/// The start of a text, without a line that is still being written.
fn whole_lines(text: &mut Text) -> Result<&[u8], Failure> {
    let length = text.hold(SAMPLE_BYTES)?.len();
    let sample = &text.rest()[..length];
    if length == SAMPLE_BYTES || text.holds_end() {
        return Ok(sample);
    }
    Ok(&sample[..memchr::memrchr2(b'\n', b'\r', sample).map_or(0, |at| at + 1)])
}
