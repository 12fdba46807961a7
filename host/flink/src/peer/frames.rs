//! What a source's peer hands to Flink's connector.
//!
//! A *frame* is one element of that connector: its split's watermark, and the rows before that.

use std::sync::Arc;

use jiff::Timestamp;
use rillgate_connectors::{Needs, Source};
use rillgate_model::job::Role;
use rillgate_model::time::{Stamped, Stamper};
use rillgate_model::{Failure, Parsed, Records};

use super::lasting;
use super::outlets::Outlets;
use super::seat::Seat;
use crate::RolePlan;
use crate::wire::Writer;

pub(super) struct Framer {
    pub(super) outlets: Outlets,
    pub(super) needs: Needs,
    stamper: Stamper,
}

impl Framer {
    pub(super) fn new(seat: &Arc<Seat>, source: &dyn Source) -> Result<Self, Failure> {
        let (Role::Source(settings), RolePlan::Source { fields, any_order }) =
            (&seat.node().role, &seat.node_plan().role)
        else {
            return Err(lasting("it is no source"));
        };
        let mut outlets = Outlets::new(seat.clone());
        // A record that is no object, where fields are read, is the source's to refuse.
        fields.iter().for_each(|field| _ = outlets.extractor().add(field));
        let stamper = Stamper::new(settings, source.is_json(), outlets.extractor());
        let needs = Needs { fields: fields.clone(), any_order: *any_order, parallelism: 1 };
        Ok(Self { outlets, needs, stamper })
    }

    /// Reads and times some records of a split that has reached `watermark`.
    pub(super) fn stamp(&mut self, records: Records, watermark: i64) -> (Parsed, Stamped) {
        let mut parsed = Parsed::new(records, self.outlets.extractor(), self.stamper.validates());
        let stamped = self.stamper.stamp(&mut parsed, watermark, Timestamp::now().as_millisecond());
        (parsed, stamped)
    }

    /// The frame of all that was sent and rejected since the last, which took so many `records`.
    pub(super) fn close(&mut self, watermark: i64, records: usize) -> Vec<u8> {
        let mut frame = Writer::default();
        self.outlets.pass_on(frame.number(watermark).index(records));
        frame.0
    }
}
