//! Extracted fields, laid out as `fields` in `wit/operator.wit`.

use std::fmt;
use std::ops::Range;

const ABSENT: u8 = 0;
const NULL: u8 = 1;
const BOOL: u8 = 2;
const INT: u8 = 3;
const FLOAT: u8 = 4;
const TEXT: u8 = 5;
const JSON: u8 = 6;

/// One field of one record.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field<'a> {
    /// The record has no such field.
    Absent,
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number with no fraction or exponent.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// A string's UTF-8, unescaped.
    Text(&'a [u8]),
    /// An object, an array or an oversized number, as it was written.
    Json(&'a [u8]),
}

impl fmt::Display for Field<'_> {
    /// Shows the start of the value, for an error message.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start =
            |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(80)]).into_owned();
        match *self {
            Self::Absent => f.write_str("nothing"),
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(text) => write!(f, "{:?}", start(text)),
            Self::Json(json) => f.write_str(&start(json)),
        }
    }
}

/// Reads a valid JSON number. One that would lose its size or its digits stays text.
#[inline]
pub(crate) fn read_number(digits: &[u8]) -> Field<'_> {
    let Ok(text) = std::str::from_utf8(digits) else { return Field::Json(digits) };
    if text.contains(['.', 'e', 'E']) {
        let finite = text.parse().ok().filter(|value: &f64| value.is_finite());
        finite.map_or(Field::Json(digits), Field::Float)
    } else {
        text.parse().map_or(Field::Json(digits), Field::Int)
    }
}

/// The same fields of many records, row by row.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fields {
    width: usize,
    kinds: Vec<u8>,
    cells: Vec<u64>,
    text: Vec<u8>,
}

impl Fields {
    /// A table of `rows` records in which all `width` fields are absent.
    pub fn absent(rows: usize, width: usize) -> Self {
        let size = rows * width;
        Self { width, kinds: vec![ABSENT; size], cells: vec![0; size], text: Vec::new() }
    }

    /// The number of fields per record.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One field of one record.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> Field<'_> {
        let index = row * self.width + column;
        let cell = self.cells[index];
        match self.kinds[index] {
            NULL => Field::Null,
            BOOL => Field::Bool(cell != 0),
            INT => Field::Int(cell as i64),
            FLOAT => Field::Float(f64::from_bits(cell)),
            TEXT => Field::Text(self.text_at(cell)),
            JSON => Field::Json(self.text_at(cell)),
            _ => Field::Absent,
        }
    }

    /// Replaces one field of one record.
    #[inline]
    pub fn set(&mut self, row: usize, column: usize, field: Field) {
        let index = row * self.width + column;
        (self.kinds[index], self.cells[index]) = match field {
            Field::Absent => (ABSENT, 0),
            Field::Null => (NULL, 0),
            Field::Bool(value) => (BOOL, value.into()),
            Field::Int(value) => (INT, value as u64),
            Field::Float(value) => (FLOAT, value.to_bits()),
            Field::Text(text) => (TEXT, self.add_text(text)),
            Field::Json(json) => (JSON, self.add_text(json)),
        };
    }

    /// The given columns of the given rows.
    pub fn select(&self, rows: impl ExactSizeIterator<Item = usize>, columns: &[usize]) -> Self {
        let mut part = Self::absent(rows.len(), columns.len());
        let mut to = 0;
        for row in rows {
            for column in columns {
                let from = row * self.width + column;
                let (kind, cell) = (self.kinds[from], self.cells[from]);
                part.kinds[to] = kind;
                part.cells[to] = if kind < TEXT { cell } else { part.add_text(self.text_at(cell)) };
                to += 1;
            }
        }
        part
    }

    /// All columns of a run of rows.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        self.select(rows, &(0..self.width).collect::<Vec<_>>())
    }

    /// The kinds, the cells and the text.
    pub fn parts(&self) -> (&[u8], &[u64], &[u8]) {
        (&self.kinds, &self.cells, &self.text)
    }

    #[inline]
    fn text_at(&self, cell: u64) -> &[u8] {
        &self.text[(cell >> 32) as usize..][..cell as u32 as usize]
    }

    #[inline]
    fn add_text(&mut self, text: &[u8]) -> u64 {
        let start = self.text.len() as u64;
        self.text.extend_from_slice(text);
        start << 32 | text.len() as u64
    }
}
