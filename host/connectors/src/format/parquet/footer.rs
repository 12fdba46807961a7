//! The description with which a Parquet file ends.

use std::ops::Range;
use std::sync::Arc;
use std::thread;

use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use rillgate_model::Failure;
use xxhash_rust::xxh3::xxh3_64;

use super::columns::{Columns, Leaf, MAX_DEPTH};
use super::damaged;
use crate::format::Input;

const MAX_FOOTER_BYTES: usize = 64 << 20;

/// The library descends through a schema without a limit, so the stack must fit any that a footer
/// of this size can hold.
const STACK_PER_FOOTER_BYTE: usize = 512;
const STACK_BYTES: Range<usize> = 4 << 20..1 << 30;

pub(crate) struct Footer {
    /// Tells this file from another.
    pub(crate) fingerprint: u64,
    pub(super) metadata: ArrowReaderMetadata,
    pub(super) leaves: Vec<Leaf>,
    groups: Vec<Group>,
    file_length: u64,
}

pub(super) struct Group {
    pub(super) rows: Range<u64>,
    pub(super) unpacked_bytes: u64,
}

impl Footer {
    pub(crate) fn read(input: &Input) -> Result<Self, Failure> {
        let refuse = |why: &str| Failure::permanent(format!("{} {why}", input.path().display()));
        let end = input.length().saturating_sub(8);
        let length = match input.read_at(end, 8)?[..] {
            [a, b, c, d, b'P', b'A', b'R', b'1'] => u32::from_le_bytes([a, b, c, d]) as usize,
            [.., b'P', b'A', b'R', b'E'] => {
                return Err(refuse("is encrypted, which Rillgate does not read"));
            }
            _ if b"PAR1".iter().zip(input.start()).all(|(wanted, found)| wanted == found) => {
                return Err(refuse("is cut short: it lacks the footer of a Parquet file"));
            }
            _ => return Err(refuse("is no Parquet file; set `format` to what it holds")),
        };
        let Some(start) = end.checked_sub(length as u64) else {
            return Err(damaged(input, "its footer is longer than the file"));
        };
        if length > MAX_FOOTER_BYTES {
            let limit = MAX_FOOTER_BYTES >> 20;
            return Err(refuse(&format!("has a footer over the limit of {limit} MiB")));
        }
        let bytes = input.read_at(start, length)?;
        let stack = (length * STACK_PER_FOOTER_BYTE).clamp(STACK_BYTES.start, STACK_BYTES.end);
        let file_length = input.length();
        let parser = thread::Builder::new()
            .stack_size(stack)
            .spawn(move || Self::parse(&bytes, file_length));
        match parser.map_err(|error| Failure::io("cannot start a thread", &error))?.join() {
            Ok(Ok(Some(footer))) => Ok(footer),
            Ok(Ok(None)) => {
                Err(refuse(&format!("nests its columns deeper than the limit of {MAX_DEPTH}")))
            }
            Ok(Err(error)) => Err(damaged(input, format_args!("in its footer, {error}"))),
            Err(_) => Err(damaged(input, "its footer cannot be understood")),
        }
    }

    /// None if it nests too deeply.
    fn parse(bytes: &[u8], file_length: u64) -> Result<Option<Self>, ParquetError> {
        let Some(columns) = Columns::new(&*ParquetMetaDataReader::decode_schema(bytes)?)? else {
            return Ok(None);
        };
        let options = ParquetMetaDataOptions::new()
            .with_schema(columns.stored)
            .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let metadata = ParquetMetaDataReader::decode_metadata_with_options(bytes, Some(&options))?;
        let mismatch = || ParquetError::General("the numbers of rows do not add up".to_owned());
        let (mut groups, mut rows) = (Vec::new(), 0_i64);
        for group in metadata.row_groups() {
            let end = rows.checked_add(group.num_rows()).filter(|&end| end >= rows);
            let end = end.ok_or_else(mismatch)?;
            let unpacked_bytes = group.total_byte_size().unsigned_abs();
            groups.push(Group { rows: rows as u64..end as u64, unpacked_bytes });
            rows = end;
        }
        if rows != metadata.file_metadata().num_rows() {
            return Err(mismatch());
        }
        let options = ArrowReaderOptions::new().with_schema(columns.decoded);
        let metadata = ArrowReaderMetadata::try_new(Arc::new(metadata), options)?;
        let fingerprint = xxh3_64(bytes);
        Ok(Some(Self { fingerprint, metadata, leaves: columns.leaves, groups, file_length }))
    }

    /// About how far into the file a row starts.
    pub(crate) fn offset_of(&self, row: u64) -> u64 {
        let rows = self.groups.last().map_or(0, |group| group.rows.end);
        let offset = (u128::from(self.file_length) * u128::from(row)).checked_div(rows.into());
        offset.map_or(self.file_length, |offset| offset as u64)
    }

    /// The rows of the groups that [start](Self::offset_of) from `start` up to `end`.
    pub(crate) fn rows_within(&self, start: u64, end: Option<u64>) -> Range<u64> {
        let rows_before = |offset: u64| {
            let before = |group: &&Group| self.offset_of(group.rows.start) < offset;
            self.groups.iter().take_while(before).last().map_or(0, |group| group.rows.end)
        };
        rows_before(start)..rows_before(end.unwrap_or(u64::MAX))
    }

    /// The group that holds a row of the file, with its number.
    pub(super) fn group_of(&self, row: u64) -> (usize, &Group) {
        let index = self.groups.partition_point(|group| group.rows.end <= row);
        (index, &self.groups[index])
    }
}
