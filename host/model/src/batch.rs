//! Records as a node receives them: with the key and the fields that it reads already extracted.

use std::borrow::Cow;
use std::ops::Range;

use crate::fields::Fields;
use crate::key::Keys;
use crate::{Records, Reject};

/// Records on their way along one edge.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    /// The whole records.
    pub records: Records,
    /// Each row's key, if the edge is keyed.
    pub keys: Option<Keys>,
    /// The fields that the receiver declared.
    pub fields: Fields,
    /// Rows whose key or fields could not be read, in order. The receiver's `on_error` deals with
    /// them; their key and fields mean nothing.
    pub unreadable: Vec<Unreadable>,
}

/// A row that is no JSON object, or has no usable key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unreadable {
    /// The row in its batch.
    pub row: usize,
    /// What is wrong with it.
    pub cause: String,
}

impl Batch {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// The records of the rows that could be read, and the others as rejects.
    pub fn readable(&self) -> (Cow<'_, Records>, Vec<Reject>) {
        if self.unreadable.is_empty() {
            return (Cow::Borrowed(&self.records), Vec::new());
        }
        let is_readable = |row: &u32| {
            self.unreadable.binary_search_by_key(&(*row as usize), |bad| bad.row).is_err()
        };
        let rows = Vec::from_iter((0..self.len() as u32).filter(is_readable));
        let reject = |bad: &Unreadable| Reject::row(&self.records, bad.row, &bad.cause);
        (Cow::Owned(self.records.select(&rows)), self.unreadable.iter().map(reject).collect())
    }

    /// The rows of several batches of one edge, in order.
    pub fn concat(parts: &[&Self]) -> Self {
        let records = Records::concat(&Vec::from_iter(parts.iter().map(|part| &part.records)));
        let width = parts.first().map_or(0, |part| part.fields.width());
        let (mut fields, mut unreadable) = (Fields::absent(records.len(), width), Vec::new());
        let (mut keys, mut before) = (None::<Keys>, 0);
        for part in parts {
            for row in 0..part.len() {
                (0..width).for_each(|column| {
                    fields.set(before + row, column, part.fields.get(row, column))
                });
                if let Some(own) = &part.keys {
                    keys.get_or_insert_default().push(own.get(row));
                }
            }
            unreadable.extend(
                part.unreadable
                    .iter()
                    .map(|bad| Unreadable { row: before + bad.row, cause: bad.cause.clone() }),
            );
            before += part.len();
        }
        Self { records, keys, fields, unreadable }
    }

    /// A run of its rows.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let indexes: Vec<u32> = rows.clone().map(|row| row as u32).collect();
        let unreadable = self.unreadable.iter().filter(|bad| rows.contains(&bad.row));
        Self {
            records: self.records.select(&indexes),
            keys: self.keys.as_ref().map(|keys| rows.clone().map(|row| keys.get(row)).collect()),
            fields: self.fields.slice(rows.clone()),
            unreadable: unreadable
                .map(|bad| Unreadable { row: bad.row - rows.start, cause: bad.cause.clone() })
                .collect(),
        }
    }
}
