//! Reads one partition.

use std::sync::Arc;

use rillgate_model::time::NO_TIME;
use rillgate_model::{Failure, Records, Reject};

use super::envelope::Envelope;
use super::position::{Landmark, Position};
use super::session::Session;
use crate::kafka::{Consumer, Event, MessageParts, Partition, Stream};
use crate::warnings::warn;
use crate::{Read, SplitReader};

/// A batch is closed at about this size.
const BATCH_BYTES: usize = 1 << 20;

pub(super) struct PartitionReader {
    position: Position,
    place: Arc<Partition>,
    envelope: Arc<Envelope>,
    allows_missing: bool,
    /// With the offset from which it fetches. Opened by the first read.
    stream: Option<(Stream, i64)>,
    /// Whether the broker has said that nothing follows.
    has_caught_up: bool,
    /// The size of the last batch, as a guess at the next.
    batch_bytes: usize,
    fetcher: Arc<Consumer>,
    session: Arc<Session>,
}

/// Why a batch ends before it is full.
enum Halt {
    Exhausted,
    Rejected(Reject),
    OutOfRange,
    /// A message that was read before is not what it was.
    Replaced,
    Failed(Failure),
}

#[derive(Default)]
struct Gathered {
    buffer: Vec<u8>,
    spans: Vec<std::ops::Range<u32>>,
    offsets: Vec<u64>,
}

impl PartitionReader {
    pub(super) fn new(
        position: Position,
        envelope: Arc<Envelope>,
        allows_missing: bool,
        session: Arc<Session>,
    ) -> Result<Self, Failure> {
        Ok(Self {
            place: Arc::new(position.partition.clone()),
            position,
            envelope,
            allows_missing,
            stream: None,
            has_caught_up: false,
            batch_bytes: 0,
            fetcher: session.fetcher()?,
            session,
        })
    }

    /// A halt other than `Exhausted` comes only with an empty batch, and so in its turn.
    fn gather(&mut self, batch: &mut Gathered, most: usize) -> Result<Halt, Failure> {
        let Self { position, envelope, .. } = self;
        let (stream, _) = match &mut self.stream {
            Some(open) => open,
            closed => {
                let from = position.last.map_or(position.next, |last| last.offset);
                closed.insert((Stream::open(&self.fetcher, &self.place, from)?, from))
            }
        };
        let limit = position.limit();
        while batch.spans.len() < most && batch.buffer.len() < BATCH_BYTES && position.next < limit
        {
            let Some(event) = stream.peek() else { break };
            let is_first = batch.spans.is_empty();
            match event {
                Event::Message(message) if message.offset() >= limit => position.next = limit,
                Event::Message(message) if message.offset() < position.next => {
                    if position.last != Some(Landmark::of(message)) {
                        return Ok(Halt::Replaced);
                    }
                }
                Event::Message(message) => {
                    let (start, offset) = (batch.buffer.len(), message.offset());
                    let written = envelope.write(&self.place, message, &mut batch.buffer);
                    if written.is_err() && !is_first {
                        batch.buffer.truncate(start);
                        break;
                    }
                    (position.next, position.last) = (offset + 1, Some(Landmark::of(message)));
                    self.has_caught_up = false;
                    if let Err(cause) = written {
                        let reject = Envelope::reject(&self.place, message, cause);
                        stream.advance();
                        return Ok(Halt::Rejected(reject));
                    }
                    batch.spans.push(start as u32..batch.buffer.len() as u32);
                    batch.offsets.push(offset as u64);
                }
                // This passes transactions' markers, which retention could otherwise take first.
                Event::End(offset) => {
                    position.next = position.next.max(offset.min(limit));
                    self.has_caught_up = true;
                }
                Event::OutOfRange | Event::Failed(_) if !is_first => break,
                Event::OutOfRange => return Ok(Halt::OutOfRange),
                Event::Failed(failure) => return Ok(Halt::Failed(failure)),
            }
            stream.advance();
        }
        Ok(Halt::Exhausted)
    }

    /// Goes on at the beginning of a partition that lacks an offset, if nothing unread is gone or
    /// the job may do without it.
    fn skip_gap(&mut self, is_replaced: bool) -> Result<(), Failure> {
        let asked = self.stream.take().map_or(self.position.next, |(_, from)| from);
        let (next, partition) = (self.position.next, &self.place);
        let beginning = self.session.scout.beginnings(&[Partition::clone(partition)])?[0];
        let loss = if is_replaced || beginning <= asked && beginning <= next {
            format!(
                "{partition} no longer holds what the job has read up to offset {next}: the topic \
                 was created anew, has lost messages, or is on another cluster"
            )
        } else if beginning > next {
            format!(
                "{partition} has lost the offsets {next} to {} before the job read them, to \
                 retention or deletion",
                beginning - 1
            )
        } else {
            self.position.last = None;
            return Ok(());
        };
        if !self.allows_missing {
            return Err(Failure::permanent(format!(
                "{loss}. To go on at offset {beginning}, set the source's `on_missing` to \"warn\""
            )));
        }
        warn(format_args!("{loss}. The job goes on at offset {beginning}"));
        self.position.first = self.position.first.min(beginning);
        (self.position.next, self.position.last) = (beginning, None);
        Ok(())
    }

    fn without_records(&self) -> Result<Read, Failure> {
        if self.position.next >= self.position.limit() {
            return Ok(Read::End);
        }
        self.session.check()?;
        let is_silent =
            self.has_caught_up && self.session.end_of(&self.place) <= self.position.next;
        Ok(if is_silent { Read::Pending } else { Read::Delayed })
    }
}

impl SplitReader for PartitionReader {
    fn read(&mut self, max_records: usize) -> Result<Read, Failure> {
        if self.position.next >= self.position.limit() {
            return Ok(Read::End);
        }
        let mut batch = Gathered { buffer: Vec::with_capacity(self.batch_bytes), ..<_>::default() };
        let halt = self.gather(&mut batch, max_records)?;
        self.batch_bytes = (batch.buffer.len() + batch.buffer.len() / 16).min(BATCH_BYTES);
        match halt {
            Halt::Exhausted if batch.spans.is_empty() => self.without_records(),
            Halt::Exhausted => {
                let times = vec![NO_TIME; batch.spans.len()];
                let records = Records::new(batch.buffer.into(), batch.spans, times);
                Ok(Read::Records(records.read_at(self.place.clone(), batch.offsets)))
            }
            Halt::Rejected(reject) => Ok(Read::Rejected(reject)),
            Halt::OutOfRange => self.skip_gap(false).map(|()| Read::Delayed),
            Halt::Replaced => self.skip_gap(true).map(|()| Read::Delayed),
            Halt::Failed(failure) => Err(failure),
        }
    }

    fn position(&self) -> serde_json::Value {
        serde_json::json!(self.position)
    }
}
