//! From the rows that Flink delivers to batches.

use std::collections::BTreeMap;

use rillgate_model::fields::Extractor;
use rillgate_model::key::KeyGroups;
use rillgate_model::{Batch, Edge, Parsed, Projection, RecordsBuilder};

use super::seat::Seat;
use crate::wire::Reader;

/// By input. A row travels whole, so its key and fields are read again here.
pub(super) struct Inlets(BTreeMap<usize, Inlet>);

struct Inlet {
    extractor: Extractor,
    projection: Projection,
    is_keyed: bool,
}

impl Inlets {
    pub(super) fn new(seat: &Seat) -> Self {
        let inlet = |edge: &Edge| {
            let mut extractor = Extractor::default();
            let projection = Projection::new(edge, &mut extractor);
            (edge.input, Inlet { extractor, projection, is_keyed: edge.key().is_some() })
        };
        Self(seat.plan.edges_into(seat.index).map(inlet).collect())
    }

    /// Reads an input's number, and then at least one row of it, each a time and a value.
    pub(super) fn read(&self, mut request: Reader) -> (usize, Batch) {
        let (input, mut records) = (request.index(), RecordsBuilder::default());
        while !request.is_empty() {
            let time = request.number();
            records.push(request.bytes(), time);
        }
        let Inlet { extractor, projection, is_keyed } = &self.0[&input];
        let parsed = Parsed::new(records.take(), extractor, false);
        let batch = match is_keyed {
            true => projection.by_key(&parsed, &parsed.all_rows(), KeyGroups(1), 1).remove(0).1,
            false => projection.whole(&parsed, &parsed.all_rows()),
        };
        (input, batch)
    }
}
