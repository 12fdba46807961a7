//! Records as lines of output: always exactly one line each.

use memchr::memchr2;
use rillgate_model::fields::{self, Extractor};
use rillgate_model::settings::{JobError, Table};
use rillgate_model::{Failure, Records, Reject};
use serde::{Deserialize, Serialize};

use crate::counterpart::{Shape, Take};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LineFormat {
    Json,
    Plain,
}

impl LineFormat {
    pub(super) fn read(table: Table, text_input: bool) -> Result<Self, JobError> {
        let words = [("json", Self::Json), ("lines", Self::Plain)];
        let given = table.read("format", |format| format.choice(&words))?;
        Ok(given.unwrap_or(if text_input { Self::Plain } else { Self::Json }))
    }

    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::Json => "jsonl",
            Self::Plain => "txt",
        }
    }

    /// Appends a line for each record, and returns the records that have none.
    pub(super) fn write(self, records: &Records, out: &mut Vec<u8>) -> Vec<Reject> {
        // Checking a batch is quicker than checking each of its records.
        let are_valid = self == Self::Plain || Extractor::default().extract(records).1.is_empty();
        let write = |(row, value)| {
            let written =
                if are_valid { self.write_valid(value, out) } else { self.write_one(value, out) };
            written.err().map(|cause| Reject::row(records, row, cause))
        };
        records.values().enumerate().filter_map(write).collect()
    }

    #[inline]
    pub(super) fn write_one(self, value: &[u8], out: &mut Vec<u8>) -> Result<(), String> {
        if self == Self::Json {
            fields::validate(value).map_err(|cause| {
                format!("{cause}; to write plain text, set the sink's `format` to \"lines\"")
            })?;
        }
        self.write_valid(value, out)
    }

    #[inline]
    fn write_valid(self, value: &[u8], out: &mut Vec<u8>) -> Result<(), String> {
        match (memchr2(b'\n', b'\r', value), self) {
            (None, _) => out.extend_from_slice(value),
            // In valid JSON, a line break can only stand between tokens.
            (_, Self::Json) => out.extend(value.iter().filter(|byte| !b"\n\r".contains(byte))),
            (_, Self::Plain) => {
                return Err("it holds a line break, so it cannot be written as one line".to_owned());
            }
        }
        out.push(b'\n');
        Ok(())
    }
}

impl Shape for LineFormat {
    fn shape(&mut self, records: &Records, take: Take) -> Result<Vec<Reject>, Failure> {
        let mut lines = Vec::new();
        let rejects = self.write(records, &mut lines);
        lines.split_inclusive(|&byte| byte == b'\n').for_each(|line| take("", line));
        Ok(rejects)
    }
}
