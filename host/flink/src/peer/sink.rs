//! Makes the entries that Flink's connector writes, and sets aside the records that have none.

use std::sync::Arc;

use rillgate_connectors::counterpart::Shape;
use rillgate_model::Failure;

use super::inlets::Inlets;
use super::outlets::Outlets;
use super::seat::Seat;
use super::{Peer, unknown};
use crate::wire::{Reader, Writer};

pub(super) struct SinkPeer {
    shape: Box<dyn Shape>,
    inlets: Inlets,
    outlets: Outlets,
}

impl SinkPeer {
    pub(super) fn open(seat: Arc<Seat>) -> Result<Self, Failure> {
        let shape = seat.sink()?.counterpart().shape;
        Ok(Self { shape, inlets: Inlets::new(&seat), outlets: Outlets::new(seat) })
    }
}

impl Peer for SinkPeer {
    fn call(&mut self, verb: &str, request: Reader, reply: &mut Writer) -> Result<(), Failure> {
        if verb != "write" {
            return Err(unknown(verb));
        }
        let (_, batch) = self.inlets.read(request);
        let (readable, keyless) = batch.readable();
        self.outlets.reject(keyless)?;
        let mut take =
            |partition: &str, entry: &[u8]| self.outlets.send_to_connector(partition, entry);
        let refused = self.shape.shape(&readable, &mut take)?;
        self.outlets.reject(refused)?;
        self.outlets.pass_on(reply);
        Ok(())
    }
}
