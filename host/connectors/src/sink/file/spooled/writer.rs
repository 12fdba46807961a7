//! Spooling one subtask's records.

use std::collections::HashMap;

use jiff::Timestamp;
use rillgate_model::{Failure, Records, Reject};

use super::stored::{self, Note};
use crate::sink::file::admission::Admission;
use crate::sink::file::part::Part;
use crate::{Commit, SinkWriter, Spooler};

/// Between two barriers. Each becomes at least one file.
const MAX_PARTITIONS: usize = 10_000;

pub(crate) struct SpoolWriter {
    spooler: Spooler,
    admission: Admission,
    /// Of the spool at hand.
    note: Note,
    partitions: Partitions,
}

#[derive(Default)]
struct Partitions {
    /// Those that were met lately, each with the sequence number of its last spool.
    met: HashMap<String, u64>,
    /// How many of them the spool at hand has.
    in_spool: usize,
}

impl SpoolWriter {
    pub(in crate::sink::file) fn new(spooler: Spooler, part: Part, admission: Admission) -> Self {
        let note = Note { part, bytes: 0, since: 0, crowded: false };
        Self { spooler, admission, note, partitions: Partitions::default() }
    }
}

impl Partitions {
    fn count(&mut self, path: &str, sequence: u64) -> Result<(), Failure> {
        if self.met.get(path) == Some(&sequence) {
            return Ok(());
        }
        self.met.insert(path.to_owned(), sequence);
        self.in_spool += 1;
        if self.in_spool <= MAX_PARTITIONS {
            return Ok(());
        }
        Err(Failure::permanent(format!(
            "one subtask has met more than the limit of {MAX_PARTITIONS} partitions between two \
             checkpoints, the last of them {path}; give `partition_by` fields with fewer values, or \
             shorten `checkpoints.interval`"
        )))
    }
}

impl SinkWriter for SpoolWriter {
    fn write(&mut self, records: &Records) -> Result<Vec<Reject>, Failure> {
        if self.note.bytes == 0 {
            self.note.since = Timestamp::now().as_millisecond();
        }
        self.admission.each(records, |path, line| {
            self.partitions.count(path, self.note.part.sequence)?;
            self.note.bytes += line.len() as u64;
            stored::push_record(&mut self.spooler, path, line)
        })
    }

    fn flush(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    fn prepare(&mut self) -> Result<Option<Commit>, Failure> {
        if self.note.bytes == 0 {
            return Ok(None);
        }
        stored::push_recipe(&mut self.spooler, &self.admission.recipe)?;
        self.note.crowded = self.partitions.met.len() >= MAX_PARTITIONS;
        if self.note.crowded {
            self.partitions.met.clear();
        }
        let commit = Commit { note: serde_json::json!(self.note), spool: self.spooler.finish()? };
        self.note.part.sequence += 1;
        (self.note.bytes, self.partitions.in_spool) = (0, 0);
        Ok(Some(commit))
    }
}
