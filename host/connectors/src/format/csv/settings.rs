//! What a job says about its CSV files.

use rillgate_model::settings::{JobError, Setting, Table};

use super::cell::{self, Decimal, Type};
use super::total::TotalRow;

#[derive(Debug, Clone)]
pub(crate) struct CsvSettings {
    pub(super) types: Vec<(String, Type)>,
    pub(super) nulls: Vec<String>,
    pub(super) delimiter: Option<u8>,
    pub(super) decimal: Option<char>,
    pub(super) quotes: bool,
    pub(super) trim: Option<bool>,
    /// 0 if there is no header.
    pub(super) header_line: Option<usize>,
    pub(super) columns: Option<Vec<String>>,
    pub(super) total_row: TotalRow,
}

impl CsvSettings {
    pub(crate) const KEYS: [&str; 9] = [
        "types",
        "nulls",
        "delimiter",
        "decimal",
        "quotes",
        "trim",
        "header_line",
        "columns",
        "total_row",
    ];

    pub(crate) fn read(table: Table) -> Result<Self, JobError> {
        let header_line = table.read("header_line", |line| line.integer(0..=10_000))?;
        match (table.get("columns"), table.get("header_line")) {
            (Some(columns), None) => {
                return Err(columns.error("`columns` needs `header_line`").help(
                    "set it to the line of the header that these names replace, or to 0 for none",
                ));
            }
            (None, Some(line)) if header_line == Some(0) => {
                return Err(line.error("without a header, `columns` must name the columns"));
            }
            _ => {}
        }
        Ok(Self {
            types: table.read("types", read_types)?.unwrap_or_default(),
            nulls: table.read("nulls", read_texts)?.unwrap_or_default(),
            delimiter: table.read("delimiter", read_delimiter)?,
            decimal: table.read("decimal", |mark| mark.choice(&[(".", '.'), (",", ',')]))?,
            quotes: table.read("quotes", Setting::flag)?.unwrap_or(true),
            trim: table.read("trim", Setting::flag)?,
            header_line: header_line.map(|line| line as usize),
            columns: table.read("columns", read_texts)?,
            total_row: table.read("total_row", |w| w.choice(&TotalRow::WORDS))?.unwrap_or_default(),
        })
    }

    /// The names under `types`.
    pub(crate) fn typed_names(&self) -> impl Iterator<Item = &str> {
        self.types.iter().map(|(name, _)| name.as_str())
    }

    /// `text` as JSON of the type that `name` is given. None if it does not fit.
    pub(crate) fn typed_value(&self, name: &str, text: &str) -> Option<String> {
        let kind = self.types.iter().find(|(typed, _)| typed == name)?.1;
        let mut json = Vec::new();
        cell::write(text, kind, Decimal::Set('.'), &mut json).ok()?;
        String::from_utf8(json).ok()
    }
}

fn read_types(setting: &Setting) -> Result<Vec<(String, Type)>, JobError> {
    let entries = setting.open_table()?.entries();
    entries.map(|(name, _, word)| Ok((name.to_owned(), word.choice(&Type::WORDS)?))).collect()
}

fn read_texts(setting: &Setting) -> Result<Vec<String>, JobError> {
    setting.one_or_more().iter().map(|item| Ok(item.text()?.trim().to_owned())).collect()
}

fn read_delimiter(setting: &Setting) -> Result<u8, JobError> {
    match setting.text()?.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !matches!(byte, b'"' | b'\n' | b'\r') => Ok(byte),
        _ => Err(setting.error("expected one ASCII character, such as \";\" or \"\\t\"")),
    }
}
