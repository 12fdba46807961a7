//! Makes a frame of each thing that Flink's connector finds: a number, or a message of Kafka.

use std::sync::Arc;

use rillgate_connectors::Read;
use rillgate_connectors::counterpart::{Fetched, Input};
use rillgate_model::Failure;
use rillgate_model::time::NO_TIME;

use super::frames::Framer;
use super::seat::Seat;
use super::{Peer, unknown};
use crate::wire::{Reader, Writer};

pub(super) struct MessagesPeer {
    input: Option<Input>,
    framer: Framer,
}

impl MessagesPeer {
    pub(super) fn open(seat: Arc<Seat>) -> Result<Self, Failure> {
        let source = seat.source()?;
        Ok(Self { input: source.counterpart(), framer: Framer::new(&seat, &*source)? })
    }
}

impl Peer for MessagesPeer {
    fn call(&mut self, verb: &str, mut request: Reader, reply: &mut Writer) -> Result<(), Failure> {
        let read = match (verb, &self.input) {
            ("number", Some(Input::Generator { record, .. })) => record(request.number() as u64),
            ("message", Some(Input::Kafka { record, .. })) => record(&read_message(request)),
            _ => return Err(unknown(verb)),
        };
        let mut watermark = NO_TIME;
        match read {
            Read::Records(records) => {
                let (parsed, stamped) = self.framer.stamp(records, NO_TIME);
                self.framer.outlets.reject(stamped.rejects)?;
                self.framer.outlets.send(0, &parsed, &stamped.rows);
                watermark = stamped.watermarks.last().map_or(NO_TIME, |&(_, last)| last);
            }
            Read::Rejected(reject) => self.framer.outlets.reject([reject])?,
            Read::Pending | Read::Delayed | Read::End => {}
        }
        reply.bytes(self.framer.close(watermark, 1));
        Ok(())
    }
}

fn read_message(mut request: Reader) -> Fetched {
    let mut message = Fetched {
        topic: request.text(),
        partition: request.index() as i32,
        offset: request.number(),
        timestamp: Some(request.number()).filter(|&time| time >= 0),
        key: request.optional(),
        value: request.optional(),
        headers: Vec::new(),
    };
    while !request.is_empty() {
        message.headers.push((request.bytes(), request.optional()));
    }
    message
}
