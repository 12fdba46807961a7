//! Cutting one row into cells.
//!
//! The `csv` crate takes any input for valid: after a stray quote it merges rows without a word.
//! This scanner reports such a quote, and allows spaces around a quoted cell.

use std::borrow::Cow;
use std::ops::Range;

use crate::format::Scanner;

/// The most columns of a file.
pub(super) const MAX_COLUMNS: usize = 20_000;

/// A row may have so many cells too many, and still be followed across lines.
const SPARE_CELLS: usize = 16;

#[derive(Debug, Clone)]
pub(super) struct Cell {
    /// Within the row, without the quotes around it.
    range: Range<usize>,
    pub(super) quoted: bool,
}

impl Cell {
    #[inline]
    pub(super) fn text<'a>(&self, row: &'a str) -> Cow<'a, str> {
        let text = &row[self.range.clone()];
        if self.quoted && text.contains(['"', '\r']) {
            // A line break reads the same, whichever system saved the file.
            return text.replace("\"\"", "\"").replace("\r\n", "\n").replace('\r', "\n").into();
        }
        text.into()
    }

    pub(super) fn bytes<'a>(&self, row: &'a [u8]) -> &'a [u8] {
        &row[self.range.clone()]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The cell has only spaces so far.
    Start,
    Plain,
    Quoted,
    /// The last byte was a quote, which closes the cell unless another follows.
    Quote,
    /// Spaces followed the closing quote.
    Closed,
}

pub(super) struct Row {
    delimiter: u8,
    quotes: bool,
    expected_cells: usize,
    cells: Vec<Cell>,
    state: State,
    scanned: usize,
    /// Where the text of the current cell starts and, once a quote has closed it, ends.
    cell: Range<usize>,
}

impl Row {
    pub(super) fn new(delimiter: u8, quotes: bool, expected_cells: usize) -> Self {
        let cells = Vec::new();
        Self {
            delimiter,
            quotes,
            expected_cells,
            cells,
            state: State::Start,
            scanned: 0,
            cell: 0..0,
        }
    }

    pub(super) fn delimiter(&self) -> u8 {
        self.delimiter
    }

    /// Gets ready for the next row.
    pub(super) fn clear(&mut self) {
        self.cells.clear();
        (self.state, self.scanned, self.cell) = (State::Start, 0, 0..0);
    }

    /// The cells of the scanned row, or the offset just after a quote that is not closed.
    pub(super) fn finish(&mut self) -> Result<&[Cell], usize> {
        if self.state == State::Quoted {
            return Err(self.cell.start);
        }
        self.close_cell(self.scanned);
        Ok(&self.cells)
    }

    #[inline]
    fn close_cell(&mut self, at: usize) {
        let quoted = matches!(self.state, State::Quote | State::Closed);
        let range = self.cell.start..if quoted { self.cell.end } else { at };
        if self.cells.len() <= MAX_COLUMNS {
            self.cells.push(Cell { range, quoted });
        }
        (self.state, self.cell.start) = (State::Start, at + 1);
    }

    /// Takes the byte at offset `at`, and says whether the row goes on.
    #[inline]
    fn step(&mut self, byte: u8, at: usize) -> bool {
        match (self.state, byte) {
            (State::Quoted, b'"') => (self.state, self.cell.end) = (State::Quote, at),
            // Otherwise each of many bad lines could be followed to the end of the file.
            (State::Quoted, b'\n' | b'\r') => {
                return self.cells.len() < self.expected_cells + SPARE_CELLS;
            }
            (State::Quoted, _) => {}
            (_, b'\n' | b'\r') => return false,
            _ if byte == self.delimiter => self.close_cell(at),
            (State::Plain, _) | (State::Start, b' ') => {}
            (State::Start, b'"') if self.quotes => {
                (self.state, self.cell.start) = (State::Quoted, at + 1);
            }
            (State::Start, _) => self.state = State::Plain,
            (State::Quote, b'"') => self.state = State::Quoted,
            (State::Quote | State::Closed, b' ') => self.state = State::Closed,
            (State::Quote | State::Closed, _) => {
                self.state = State::Quoted;
                return false;
            }
        }
        true
    }
}

impl Scanner for Row {
    fn scan(&mut self, part: &[u8]) -> Option<usize> {
        let start = self.scanned;
        let end = (0..part.len()).find(|&index| !self.step(part[index], start + index));
        self.scanned += end.unwrap_or(part.len());
        end
    }
}
