//! CSV in which no text turns into a formula when a spreadsheet opens it.
//!
//! The `csv` crate quotes by what a cell holds, and here it matters whether that was text.

use std::io;

use rillgate_model::settings::{JobError, Setting, Table};
use serde::{Deserialize, Serialize};

use super::Encoder;
use super::text::TextFile;
use crate::sink::table::{Json, Members, Type, Value};

/// Some spreadsheets take the full-width signs for the plain ones.
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// A spreadsheet may split a row at any of these, whichever the file uses.
const DELIMITERS: [(&str, char); 4] = [(",", ','), (";", ';'), ("\t", '\t'), ("|", '|')];
const WORDS_FOR_TAB: [(&str, char); 2] = [("tab", '\t'), ("\\t", '\t')];

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct CsvStyle {
    delimiter: char,
    escape_formulas: bool,
    bom: bool,
}

impl CsvStyle {
    pub(super) fn read(table: Table) -> Result<Self, JobError> {
        let delimiter = table.read("delimiter", |setting| {
            let expected = |_| setting.error(r#"expected ",", ";", "\t" or "|""#);
            setting.choice(&[&DELIMITERS[..], &WORDS_FOR_TAB].concat()).map_err(expected)
        })?;
        Ok(Self {
            delimiter: delimiter.unwrap_or(','),
            escape_formulas: table.read("escape_formulas", Setting::flag)?.unwrap_or(true),
            bom: table.read("bom", Setting::flag)?.unwrap_or(false),
        })
    }

    pub(super) fn extension(self) -> &'static str {
        if self.delimiter == '\t' { "tsv" } else { "csv" }
    }

    fn write_text(self, text: &str, row: &mut String) {
        let guard = if self.escape_formulas && is_formula(text) { "'" } else { "" };
        if guard.is_empty() && !needs_quotes(text) {
            return row.push_str(text);
        }
        row.extend(["\"", guard, &text.replace('"', "\"\""), "\""]);
    }
}

/// A negative number is none, and is often text because it came from a CSV file.
fn is_formula(text: &str) -> bool {
    let is_negative_number = || {
        let digits = text.strip_prefix('-').unwrap_or_default();
        digits.starts_with(|c: char| c.is_ascii_digit()) && digits.parse::<f64>().is_ok()
    };
    let shown = text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control());
    text.starts_with(['\t', '\r', '\n'])
        || shown.starts_with(FORMULA_SIGNS) && !is_negative_number()
}

/// Quotes also tell empty text from null, and digits from a number.
fn needs_quotes(text: &str) -> bool {
    let is_special = |c: char| {
        matches!(c, '"' | '\r' | '\n' | '\u{feff}') || DELIMITERS.iter().any(|&(_, d)| d == c)
    };
    text.is_empty()
        || text.trim() != text
        || text.contains(is_special)
        || text.parse::<f64>().is_ok()
}

pub(super) struct CsvFile<'a> {
    file: TextFile,
    style: CsvStyle,
    schema: &'a Members<Type>,
    row: String,
}

impl<'a> CsvFile<'a> {
    pub(super) fn new(
        file: TextFile,
        style: CsvStyle,
        schema: &'a Members<Type>,
    ) -> io::Result<Self> {
        let row = if style.bom { "\u{feff}" } else { "" }.to_owned();
        let mut csv = Self { file, style, schema, row };
        for (name, _) in schema.iter() {
            style.write_text(name, &mut csv.row);
            csv.row.push(style.delimiter);
        }
        csv.end_row().map(|()| csv)
    }

    fn write_cells(&mut self, record: &[u8]) -> Result<(), String> {
        for json in self.schema.pick(Json::of_valid(record)?)? {
            match json.value()? {
                Value::Null => {}
                Value::Bool | Value::Number(_) => self.row.push_str(json.as_written()),
                Value::Text(text) => self.style.write_text(&text, &mut self.row),
                Value::List | Value::Object => {
                    self.style.write_text(json.as_written(), &mut self.row)
                }
            }
            self.row.push(self.style.delimiter);
        }
        Ok(())
    }

    /// Each cell of the row has a delimiter after it.
    fn end_row(&mut self) -> io::Result<()> {
        self.row.pop();
        // Readers skip an empty line.
        self.row.push_str(if self.row.is_empty() { "\"\"\n" } else { "\n" });
        self.file.push(self.row.as_bytes()).map(|()| self.row.clear())
    }
}

impl Encoder for CsvFile<'_> {
    fn push(&mut self, record: &[u8]) -> io::Result<()> {
        self.write_cells(record).map_err(io::Error::other)?;
        self.end_row()
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.file.close()
    }
}
