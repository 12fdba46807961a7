//! Spooling one subtask's records. What passes here cannot fail to become part of a file.

use std::collections::HashMap;

use jiff::Timestamp;
use rillgate_model::fields::{Field, Fields};
use rillgate_model::{Failure, Records, Reject, Unreadable};

use super::stored::{self, Note, Recipe};
use crate::sink::encode::Format;
use crate::sink::file::part::Part;
use crate::sink::file::partition::Partitioning;
use crate::warnings::warn;
use crate::{Commit, SinkWriter, Spooler};

/// Between two barriers. Each becomes at least one file.
const MAX_PARTITIONS: usize = 10_000;

/// So many records without a field make its name a likely slip.
const SUSPICIOUS_RECORDS: usize = 100;

pub(crate) struct SpoolWriter {
    spooler: Spooler,
    recipe: Recipe,
    partitioning: Partitioning,
    /// Of the spool at hand.
    note: Note,
    /// The partitions that were met lately, each with the sequence number of its last spool.
    partitions: HashMap<String, u64>,
    /// How many of them the spool at hand has.
    in_spool: usize,
    /// The partitioning's fields that no record has had, and the number of those records.
    unseen: (Vec<usize>, usize),
    path: String,
    line: Vec<u8>,
}

impl SpoolWriter {
    pub(in crate::sink::file) fn new(
        spooler: Spooler,
        part: Part,
        recipe: &Recipe,
        partitioning: &Partitioning,
    ) -> Self {
        Self {
            spooler,
            recipe: recipe.clone(),
            partitioning: partitioning.clone(),
            note: Note { part, bytes: 0, since: 0, crowded: false },
            partitions: HashMap::new(),
            in_spool: 0,
            unseen: (partitioning.field_columns().collect(), 0),
            path: String::new(),
            line: Vec::new(),
        }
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

    /// Leaves the record's partition in `path`, and what to spool of it in `line`.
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

    fn count_partition(&mut self) -> Result<(), Failure> {
        let sequence = self.note.part.sequence;
        if self.partitions.get(&self.path) == Some(&sequence) {
            return Ok(());
        }
        self.partitions.insert(self.path.clone(), sequence);
        self.in_spool += 1;
        if self.in_spool <= MAX_PARTITIONS {
            return Ok(());
        }
        Err(Failure::permanent(format!(
            "one subtask has met more than the limit of {MAX_PARTITIONS} partitions between two \
             checkpoints, the last of them {}; give `partition_by` fields with fewer values, or \
             shorten `checkpoints.interval`",
            self.path
        )))
    }
}

impl SinkWriter for SpoolWriter {
    fn write(&mut self, records: &Records) -> Result<Vec<Reject>, Failure> {
        if self.note.bytes == 0 {
            self.note.since = Timestamp::now().as_millisecond();
        }
        let (fields, unreadable) = self.extract(records);
        let (mut unreadable, mut rejects) = (unreadable.into_iter().peekable(), Vec::new());
        for row in 0..records.len() {
            let admitted = match unreadable.next_if(|bad| bad.row == row) {
                Some(bad) => Err(bad.cause),
                None => self.admit(records, &fields, row),
            };
            if let Err(cause) = admitted {
                rejects.push(Reject::row(records, row, cause));
                continue;
            }
            self.count_partition()?;
            stored::push_record(&mut self.spooler, &self.path, &self.line)?;
            self.note.bytes += self.line.len() as u64;
        }
        Ok(rejects)
    }

    fn flush(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    fn prepare(&mut self) -> Result<Option<Commit>, Failure> {
        if self.note.bytes == 0 {
            return Ok(None);
        }
        stored::push_recipe(&mut self.spooler, &self.recipe)?;
        self.note.crowded = self.partitions.len() >= MAX_PARTITIONS;
        if self.note.crowded {
            self.partitions.clear();
        }
        let commit = Commit { note: serde_json::json!(self.note), spool: self.spooler.finish()? };
        self.note.part.sequence += 1;
        (self.note.bytes, self.in_spool) = (0, 0);
        Ok(Some(commit))
    }
}
