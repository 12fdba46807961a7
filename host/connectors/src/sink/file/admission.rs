//! Decides each record's partition, and whether it fits the format. What passes here cannot fail to
//! become part of a file.

use rillgate_model::fields::{Field, Fields};
use rillgate_model::{Failure, Records, Reject, Unreadable};

use super::partition::Partitioning;
use super::spooled::Recipe;
use crate::counterpart::{Shape, Take};
use crate::sink::encode::Format;
use crate::warnings::warn;

/// So many records without a field make its name a likely slip.
const SUSPICIOUS_RECORDS: usize = 100;

/// Serves one subtask.
pub(super) struct Admission {
    /// Its columns have room for all that was admitted.
    pub(super) recipe: Recipe,
    partitioning: Partitioning,
    /// The partitioning's fields that no record has had, and the number of those records.
    unseen: (Vec<usize>, usize),
    path: String,
    line: Vec<u8>,
}

impl Admission {
    pub(super) fn new(recipe: &Recipe, partitioning: &Partitioning) -> Self {
        Self {
            recipe: recipe.clone(),
            partitioning: partitioning.clone(),
            unseen: (partitioning.field_columns().collect(), 0),
            path: String::new(),
            line: Vec::new(),
        }
    }

    /// Calls `take` with each record's partition and what its file gets. Returns the other records.
    pub(super) fn each(
        &mut self,
        records: &Records,
        mut take: impl FnMut(&str, &[u8]) -> Result<(), Failure>,
    ) -> Result<Vec<Reject>, Failure> {
        let (fields, unreadable) = self.extract(records);
        let (mut unreadable, mut rejects) = (unreadable.into_iter().peekable(), Vec::new());
        for row in 0..records.len() {
            let admitted = match unreadable.next_if(|bad| bad.row == row) {
                Some(bad) => Err(bad.cause),
                None => self.admit(records, &fields, row),
            };
            match admitted {
                Ok(()) => take(&self.path, &self.line)?,
                Err(cause) => rejects.push(Reject::row(records, row, cause)),
            }
        }
        Ok(rejects)
    }

    /// The fields that partitions need, and the records that lack them for being no object.
    fn extract(&mut self, records: &Records) -> (Fields, Vec<Unreadable>) {
        if self.partitioning.is_empty() {
            return Default::default();
        }
        let extractor = self.partitioning.extractor();
        let (fields, mut unreadable) = extractor.extract(records);
        if self.partitioning.field_columns().next().is_none() {
            // A plain line has an event time too.
            unreadable.clear();
        }
        let (columns, count) = &mut self.unseen;
        columns.retain(|&column| {
            (0..records.len()).all(|row| fields.get(row, column) == Field::Absent)
        });
        *count += records.len();
        if *count >= SUSPICIOUS_RECORDS {
            for name in columns.drain(..).map(|column| &extractor.paths()[column]) {
                warn(format_args!(
                    "none of a file sink's first {count} records has the field `{name}` of its \
                     `partition_by`, so they go to the folder for null; check its spelling, or \
                     write {{ time = \"date\" }} for the date of their event time"
                ));
            }
        }
        (fields, unreadable)
    }

    /// Leaves the record's partition in `path`, and what its file gets in `line`.
    fn admit(&mut self, records: &Records, fields: &Fields, row: usize) -> Result<(), String> {
        self.partitioning.write_path(fields, row, records.times()[row], &mut self.path)?;
        let record = records.value(row);
        self.line.clear();
        if let Format::Lines(lines, _) = self.recipe.format {
            return lines.write_one(record, &mut self.line);
        }
        self.line.extend_from_slice(record);
        self.recipe.columns.as_mut().map_or(Ok(()), |columns| columns.admit(record))
    }
}

impl Shape for Admission {
    fn shape(&mut self, records: &Records, take: Take) -> Result<Vec<Reject>, Failure> {
        self.each(records, |partition, entry| {
            take(partition, entry);
            Ok(())
        })
    }
}
