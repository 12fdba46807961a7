//! Reads a log from a position, as it grows.

use std::sync::Arc;

use rillgate_model::time::NO_TIME;
use rillgate_model::{Failure, Place, RecordsBuilder};
use serde_json::json;

use super::log::Log;
use super::{Intake, Position};
use crate::{Read, SplitReader};

const BATCH_BYTES: usize = 1 << 20;

pub(super) struct Reader {
    intake: Arc<Intake>,
    log: Log,
    position: Position,
    /// Whole lines, of which those from `next` on follow the position.
    fetched: Vec<u8>,
    next: usize,
}

impl Reader {
    pub(super) fn open(intake: Arc<Intake>, position: Position) -> Result<Self, Failure> {
        let log = intake.file().map(|file| Log::open(&file)).transpose()?.flatten();
        let log = log.ok_or_else(|| Failure::permanent("its log of requests is not open"))?;
        Ok(Self { intake, log, position, fetched: Vec::new(), next: 0 })
    }
}

impl SplitReader for Reader {
    fn read(&mut self, max_records: usize) -> Result<Read, Failure> {
        let offset = &mut self.position.offset;
        if self.next == self.fetched.len() {
            (self.fetched, self.next) = (Vec::new(), 0);
            if !self.intake.note_read(*offset) {
                return Ok(Read::Pending);
            }
            self.fetched = self.log.lines(offset.bytes, BATCH_BYTES)?;
        }
        let (mut records, mut taken) = (RecordsBuilder::default(), 0);
        let rest = &self.fetched[self.next..];
        for end in memchr::memchr_iter(b'\n', rest).take(max_records) {
            records.push(&rest[taken..end], NO_TIME);
            taken = end + 1;
            if taken >= BATCH_BYTES {
                break;
            }
        }
        let numbers = (offset.records + 1..).take(records.len()).collect();
        self.next += taken;
        offset.bytes += taken as u64;
        offset.records += records.len() as u64;
        self.intake.note_read(*offset);
        Ok(Read::Records(records.take().read_at(Arc::new(Posted), numbers)))
    }

    fn position(&self) -> serde_json::Value {
        json!(self.position)
    }
}

#[derive(Debug)]
struct Posted;

impl Place for Posted {
    fn describe(&self, number: u64) -> String {
        format!("posted record {number}")
    }
}
