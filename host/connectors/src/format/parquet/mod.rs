//! Parquet, each row of which becomes a JSON object.
//!
//! The [`footer`] tells the file's [`columns`] and row groups. One row group is read at a time, a
//! page of each column at once, and [`json`] writes its rows.

mod columns;
mod footer;
mod json;
mod pages;
mod scalars;

use std::fmt::Display;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use rillgate_model::{Failure, Place};

pub(crate) use self::footer::Footer;
use self::json::RowWriter;
use self::pages::Pages;
use super::{BATCH_BYTES, Copies, Input, KEPT_BYTES, reject};
use crate::Read;

/// The most rows that are decoded at once.
const BATCH_ROWS: u64 = 1024;

/// Reads some row groups of one file.
pub(crate) struct Parquet {
    input: Input,
    footer: Footer,
    pages: Pages,
    /// Members that each record gains, unless the file has such a column: names and JSON.
    added: Vec<(String, String)>,
    /// The rows that are left, counted from the file's start.
    rows: Range<u64>,
    /// With the row at which its group ends.
    group: Option<(ParquetRecordBatchReader, u64)>,
    /// Decoded rows, from the next one on.
    batch: Option<RecordBatch>,
}

impl Parquet {
    pub(crate) fn new(
        input: Input,
        footer: Footer,
        rows: Range<u64>,
        added: Vec<(String, String)>,
    ) -> Self {
        let pages = Pages::new(input.clone());
        Self { input, footer, pages, added, rows, group: None, batch: None }
    }

    pub(crate) fn footer(&self) -> &Footer {
        &self.footer
    }

    /// The rows that are left.
    pub(crate) fn rows(&self) -> &Range<u64> {
        &self.rows
    }

    pub(crate) fn read(
        &mut self,
        place: &Arc<dyn Place>,
        max_records: usize,
    ) -> Result<Read, Failure> {
        // The library panics on some kinds of damage.
        let read = catch_unwind(AssertUnwindSafe(|| self.read_rows(place, max_records)));
        read.unwrap_or_else(|_| Err(self.damaged("its data does not fit its description")))
    }

    fn read_rows(&mut self, place: &Arc<dyn Place>, max_records: usize) -> Result<Read, Failure> {
        if self.rows.is_empty() {
            return Ok(Read::End);
        }
        let batch = self.batch.take().map_or_else(|| self.decode(), Ok)?;
        let writer = RowWriter::new(&batch, &self.footer.leaves, &self.added);
        let mut writer = writer.map_err(|error| self.damaged(error))?;
        let (mut copies, mut object) = (Copies::default(), Vec::new());
        let (mut taken, mut rejected) = (0, None);
        while taken < batch.num_rows() && copies.has_room(max_records) && rejected.is_none() {
            let number = self.rows.start + taken as u64 + 1;
            object.clear();
            match writer.write(taken, &mut object) {
                Ok(()) => copies.push(&object, number),
                Err(_) if !copies.is_empty() => break,
                Err(cause) => {
                    if object.len() > rillgate_model::MAX_RECORD_BYTES {
                        object.truncate(KEPT_BYTES);
                    }
                    rejected = Some(reject(&**place, number, &object, cause));
                }
            }
            taken += 1;
        }
        self.rows.start += taken as u64;
        let left = batch.num_rows() - taken;
        self.batch = (left > 0).then(|| batch.slice(taken, left));
        Ok(rejected.unwrap_or_else(|| copies.finish(place)))
    }

    /// One or more rows, from the next one on.
    fn decode(&mut self) -> Result<RecordBatch, Failure> {
        let open = self.group.take().filter(|&(_, end)| self.rows.start < end);
        let (mut reader, end) = open.map_or_else(|| self.open_group(), Ok)?;
        let batch = reader.next().transpose().map_err(|error| self.damaged(error))?;
        self.input.check_unchanged(0, &[])?;
        self.group = Some((reader, end));
        let fits =
            |batch: &RecordBatch| (1..=end - self.rows.start).contains(&(batch.num_rows() as u64));
        batch.filter(fits).ok_or_else(|| self.damaged("a row group lacks the rows that it lists"))
    }

    fn open_group(&self) -> Result<(ParquetRecordBatchReader, u64), Failure> {
        let (index, group) = self.footer.group_of(self.rows.start);
        let row_bytes = group.unpacked_bytes / (group.rows.end - group.rows.start);
        let batch_rows = (BATCH_BYTES as u64 / row_bytes.max(1)).clamp(1, BATCH_ROWS);
        let metadata = self.footer.metadata.clone();
        let reader =
            ParquetRecordBatchReaderBuilder::new_with_metadata(self.pages.clone(), metadata)
                .with_row_groups(vec![index])
                .with_batch_size(batch_rows as usize);
        let reader = match self.rows.start - group.rows.start {
            0 => reader,
            passed => reader.with_offset(passed as usize),
        };
        Ok((reader.build().map_err(|error| self.damaged(error))?, group.rows.end))
    }

    /// Blames the file, unless it could not be read at all.
    fn damaged(&self, why: impl Display) -> Failure {
        let unreadable = self.pages.failure().or_else(|| self.input.check_unchanged(0, &[]).err());
        unreadable.unwrap_or_else(|| {
            damaged(&self.input, format_args!("at or after row {}, {why}", self.rows.start + 1))
        })
    }
}

fn damaged(input: &Input, why: impl Display) -> Failure {
    Failure::permanent(format!(
        "{} is damaged: {why}; put a whole copy in its place",
        input.path().display()
    ))
}
