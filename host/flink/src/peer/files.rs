//! Lists a file source's splits, or reads one of them.
//!
//! Flink keeps two numbers for a split. They are the count of the records that were read and a
//! digest of them, so a split goes on by reading those records again, and notices if they changed.

use std::sync::Arc;

use rillgate_connectors::{Needs, Read, Source, Split, SplitReader, Unfit};
use rillgate_model::job::Role;
use rillgate_model::time::NO_TIME;
use rillgate_model::{Failure, Records};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::frames::Framer;
use super::seat::Seat;
use super::{Peer, lasting, unknown};
use crate::wire::{Reader, Writer};

const RECORDS_PER_READ: usize = 1024;
/// A source with a `rate` waits after each frame, and no barrier passes meanwhile.
const LONGEST_PAUSE_SECONDS: f64 = 0.02;

pub(super) struct FilesPeer {
    source: Box<dyn Source>,
    framer: Framer,
    records_per_read: usize,
    reader: Option<Box<dyn SplitReader>>,
    position: Position,
    watermark: i64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Position {
    records: i64,
    /// Flink takes no negative number.
    digest: i64,
}

impl Position {
    fn pass(&mut self, record: &[u8]) {
        self.records += 1;
        self.digest = (xxh3_64_with_seed(record, self.digest as u64) >> 1) as i64;
    }
}

impl FilesPeer {
    pub(super) fn open(seat: Arc<Seat>) -> Result<Self, Failure> {
        let source = seat.source()?;
        let rate =
            if let Role::Source(settings) = &seat.node().role { settings.rate } else { None };
        let paced = rate.map_or(usize::MAX, |rate| (rate * LONGEST_PAUSE_SECONDS) as usize);
        Ok(Self {
            framer: Framer::new(&seat, &*source)?,
            source,
            records_per_read: paced.clamp(1, RECORDS_PER_READ),
            reader: None,
            position: Position::default(),
            watermark: NO_TIME,
        })
    }

    fn list(&self, parallelism: usize, reply: &mut Writer) -> Result<(), Failure> {
        let needs = Needs { parallelism, ..self.framer.needs.clone() };
        self.source.check(&needs).map_err(|unfit| match unfit {
            Unfit::Job(error) => lasting(error.message),
            Unfit::Failed(failure) => failure,
        })?;
        for split in self.source.splits(&needs, Vec::new())? {
            reply.bytes(serde_json::to_vec(&split).map_err(lasting)?);
        }
        Ok(())
    }

    fn go_to(&mut self, split: &Split, wanted: Position) -> Result<(), Failure> {
        let mut reader = self.source.open(split, &self.framer.needs)?;
        while self.position.records < wanted.records {
            let left = (wanted.records - self.position.records) as usize;
            match reader.read(left.min(RECORDS_PER_READ))? {
                Read::Records(records) => {
                    records.values().for_each(|record| self.position.pass(record));
                    let (_, stamped) = self.framer.stamp(records, self.watermark);
                    self.watermark = stamped.watermarks.last().map_or(NO_TIME, |&(_, last)| last);
                }
                Read::Rejected(reject) => self.position.pass(&reject.value),
                Read::Pending | Read::Delayed | Read::End => break,
            }
        }
        if self.position != wanted {
            return Err(lasting(format_args!(
                "{} has been changed since the job read from it; put the old file back, or start \
                 the job without its snapshot",
                split.id
            )));
        }
        self.reader = Some(reader);
        Ok(())
    }

    /// Replies with frames, each with the position after it. There are none at the split's end.
    fn read(&mut self, reply: &mut Writer) -> Result<(), Failure> {
        let reader = self.reader.as_mut().ok_or_else(|| lasting("no split is open"))?;
        match reader.read(self.records_per_read)? {
            Read::Records(records) => self.send(records, reply)?,
            Read::Rejected(reject) => {
                self.position.pass(&reject.value);
                self.framer.outlets.reject([reject])?;
                self.close_frame(1, reply);
            }
            Read::Pending | Read::Delayed | Read::End => {}
        }
        Ok(())
    }

    fn send(&mut self, records: Records, reply: &mut Writer) -> Result<(), Failure> {
        let (parsed, stamped) = self.framer.stamp(records, self.watermark);
        let (mut rejects, mut sent, mut passed) = (stamped.rejects.into_iter(), 0, 0);
        for (rows_before, watermark) in stamped.watermarks {
            let rows = &stamped.rows[sent..rows_before];
            let end = stamped.rows.get(rows_before).map_or(parsed.records.len(), |&r| r as usize);
            self.framer.outlets.reject(rejects.by_ref().take(end - passed - rows.len()))?;
            self.framer.outlets.send(0, &parsed, rows);
            (passed..end).for_each(|row| self.position.pass(parsed.records.value(row)));
            self.watermark = watermark;
            self.close_frame(end - passed, reply);
            (sent, passed) = (rows_before, end);
        }
        Ok(())
    }

    fn close_frame(&mut self, records: usize, reply: &mut Writer) {
        let frame = self.framer.close(self.watermark, records);
        reply.bytes(frame).number(self.position.digest).number(self.position.records);
    }
}

impl Peer for FilesPeer {
    fn call(&mut self, verb: &str, mut request: Reader, reply: &mut Writer) -> Result<(), Failure> {
        match verb {
            "list" => self.list(request.index(), reply),
            "go to" => {
                let split = serde_json::from_slice(request.bytes()).map_err(lasting)?;
                self.go_to(&split, Position { digest: request.number(), records: request.number() })
            }
            "read" => self.read(reply),
            _ => Err(unknown(verb)),
        }
    }
}
