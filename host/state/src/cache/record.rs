//! How a row lies in the cache's log: a header, its bytes, its value, and room to grow.

use crate::row::{Prefix, Row, Stamped};

/// Records begin at multiples of this.
pub(super) const ALIGNMENT: usize = 8;

const WRITTEN: usize = 0;
const HASH: usize = 8;
const PREFIX: usize = 12;
const SIZE: usize = 16;
const ROW_LENGTH: usize = 20;
const VALUE_LENGTH: usize = 24;
const FLAGS: usize = 28;
const HEADER: usize = 29;

/// The record's generation must write it to RocksDB.
pub(super) const DIRTY: u8 = 1;
/// RocksDB or an earlier generation may hold a value, so a deletion needs a tombstone.
pub(super) const SHADOWS: u8 = 2;
/// The row has no value.
const ABSENT: u8 = 4;
/// The index no longer points here. A record that was replaced while frozen lacks this mark.
const RETIRED: u8 = 8;

/// A view of the record at the start of some bytes.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    header: &'a [u8; HEADER],
    body: &'a [u8],
}

impl<'a> Record<'a> {
    #[inline]
    pub(super) fn at(segment: &'a [u8], offset: usize) -> Self {
        let (header, body) = segment[offset..].split_first_chunk().expect("records are whole");
        Self { header, body }
    }

    #[inline]
    fn field<const N: usize>(self, at: usize) -> [u8; N] {
        std::array::from_fn(|index| self.header[at + index])
    }

    #[inline]
    fn number(self, at: usize) -> u32 {
        u32::from_ne_bytes(self.field(at))
    }

    /// The bytes that it takes up in its segment.
    #[inline]
    pub(super) fn size(self) -> usize {
        self.number(SIZE) as usize
    }

    /// Its [`DIRTY`] and [`SHADOWS`].
    #[inline]
    pub(super) fn flags(self) -> u8 {
        self.header[FLAGS] & (DIRTY | SHADOWS)
    }

    #[inline]
    pub(super) fn is_dirty(self) -> bool {
        self.flags() & DIRTY != 0
    }

    #[inline]
    pub(super) fn is_absent(self) -> bool {
        self.header[FLAGS] & ABSENT != 0
    }

    #[inline]
    pub(super) fn is_retired(self) -> bool {
        self.header[FLAGS] & RETIRED != 0
    }

    #[inline]
    pub(crate) fn row(self) -> Row<'a> {
        Row {
            prefix: Prefix(self.number(PREFIX)),
            bytes: &self.body[..self.number(ROW_LENGTH) as usize],
            hash: self.number(HASH),
        }
    }

    #[inline]
    pub(crate) fn value(self) -> Option<Stamped<'a>> {
        let start = self.number(ROW_LENGTH) as usize;
        (!self.is_absent()).then(|| Stamped {
            written: i64::from_ne_bytes(self.field(WRITTEN)),
            bytes: &self.body[start..][..self.number(VALUE_LENGTH) as usize],
        })
    }
}

/// The records of a segment, each with its offset.
pub(super) fn records(segment: &[u8]) -> impl Iterator<Item = (usize, Record<'_>)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let offset = next;
        let record = (offset < segment.len()).then(|| Record::at(segment, offset))?;
        next += record.size();
        Some((offset, record))
    })
}

/// Reads the cache lines that a small record lies in.
#[inline]
pub(super) fn touch(segment: &[u8], offset: usize) -> u8 {
    let bytes = &segment[offset..];
    bytes[0] ^ bytes[(bytes.len() - 1).min(63)]
}

/// The size of a record whose value may have `room` bytes.
#[inline]
pub(super) fn size_for(row: Row, room: usize) -> usize {
    (HEADER + row.bytes.len() + room).next_multiple_of(ALIGNMENT)
}

/// Fills a new record, which is all of `record`, except for what [`set_value`] writes.
#[inline(always)]
pub(super) fn set_row(record: &mut [u8], row: Row) {
    set_number(record, HASH, row.hash);
    set_number(record, PREFIX, row.prefix.0);
    set_number(record, SIZE, record.len() as u32);
    set_number(record, ROW_LENGTH, row.bytes.len() as u32);
    record[HEADER..][..row.bytes.len()].copy_from_slice(row.bytes);
}

/// Replaces the value of the record of `row`, which has room for it.
#[inline(always)]
pub(super) fn set_value(record: &mut [u8], row: Row, value: Option<Stamped>, flags: u8) {
    record[FLAGS] = if value.is_some() { flags } else { flags | ABSENT };
    if let Some(Stamped { written, bytes }) = value {
        record[WRITTEN..][..8].copy_from_slice(&written.to_ne_bytes());
        set_number(record, VALUE_LENGTH, bytes.len() as u32);
        record[HEADER + row.bytes.len()..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// Marks a record that was replaced, and keeps it out of its generation.
#[inline]
pub(super) fn retire(record: &mut [u8]) {
    record[FLAGS] = record[FLAGS] & !DIRTY | RETIRED;
}

#[inline]
fn set_number(record: &mut [u8], at: usize, number: u32) {
    record[at..][..4].copy_from_slice(&number.to_ne_bytes());
}
