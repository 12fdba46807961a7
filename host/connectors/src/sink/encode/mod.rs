//! Records as the bytes of a file.

mod csv;
mod draft;
mod parquet;
mod text;

use std::collections::BTreeSet;
use std::fs::File;
use std::io;

use rillgate_model::settings::{JobError, Table};
use serde::{Deserialize, Serialize};

use self::csv::{CsvFile, CsvStyle};
pub use self::draft::Draft;
use self::parquet::ParquetFile;
use self::text::TextFile;
use super::line_format::LineFormat;
use super::table::{Columns, Members, Type};

/// The settings that only some formats have, with those formats.
pub(super) const FORMAT_KEYS: [(&str, &[&str]); 6] = [
    ("columns", &["csv", "parquet"]),
    ("other_fields", &["csv", "parquet"]),
    ("types", &["parquet"]),
    ("delimiter", &["csv"]),
    ("escape_formulas", &["csv"]),
    ("bom", &["csv"]),
];

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Format {
    Lines(LineFormat, Option<Compression>),
    Csv(CsvStyle, Option<Compression>),
    Parquet(parquet::Codec),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Compression {
    Gzip,
    Zstd,
}

/// Writes one file.
pub(super) trait Encoder {
    /// Takes a whole line, or a record that the table's columns have admitted.
    fn push(&mut self, record: &[u8]) -> io::Result<()>;

    fn finish(self: Box<Self>) -> io::Result<()>;
}

impl Format {
    pub(super) fn read(table: Table, text_input: bool) -> Result<Self, JobError> {
        let words = ["json", "lines", "csv", "parquet"].map(|word| (word, word));
        let word = table.read("format", |format| format.choice(&words))?;
        let word = word.unwrap_or(if text_input { "lines" } else { "json" });
        for (key, formats) in FORMAT_KEYS {
            if let Some(setting) = table.get(key).filter(|_| !formats.contains(&word)) {
                let error = setting.error(format!("the format \"{word}\" has no `{key}`"));
                return Err(error.help(format!("set `format` to \"{}\"", formats.join("\" or \""))));
            }
        }
        if word == "parquet" {
            return parquet::Codec::read(table).map(Self::Parquet);
        }
        let words =
            [("none", None), ("gzip", Some(Compression::Gzip)), ("zstd", Some(Compression::Zstd))];
        let compression = table.read("compression", |word| word.choice(&words))?.flatten();
        Ok(match word {
            "csv" => Self::Csv(CsvStyle::read(table)?, compression),
            _ => Self::Lines(LineFormat::read(table, text_input)?, compression),
        })
    }

    /// The columns, if this is a format of tables. The `omitted` fields get none.
    pub(super) fn read_columns(
        self,
        table: Table,
        omitted: BTreeSet<String>,
    ) -> Result<Option<Columns>, JobError> {
        match self {
            Self::Lines(..) => Ok(None),
            _ => Columns::read(table, matches!(self, Self::Parquet(_)), omitted).map(Some),
        }
    }

    pub(super) fn extension(self) -> String {
        let (plain, compression) = match self {
            Self::Lines(lines, compression) => (lines.extension(), compression),
            Self::Csv(style, compression) => (style.extension(), compression),
            Self::Parquet(_) => ("parquet", None),
        };
        match compression {
            None => plain.to_owned(),
            Some(Compression::Gzip) => format!("{plain}.gz"),
            Some(Compression::Zstd) => format!("{plain}.zst"),
        }
    }

    pub(super) fn encoder(
        self,
        file: File,
        schema: &Members<Type>,
    ) -> io::Result<Box<dyn Encoder + '_>> {
        Ok(match self {
            Self::Lines(_, compression) => Box::new(TextFile::new(file, compression)?),
            Self::Csv(style, compression) => {
                Box::new(CsvFile::new(TextFile::new(file, compression)?, style, schema)?)
            }
            Self::Parquet(codec) => Box::new(ParquetFile::new(file, codec, schema)?),
        })
    }
}
