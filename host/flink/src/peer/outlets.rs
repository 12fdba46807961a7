//! Gathers what a node sends and counts, for `Outlets.java` to pass on.

use std::sync::Arc;

use rillgate_model::fields::Extractor;
use rillgate_model::job::LATE_OUTPUT;
use rillgate_model::{Failure, Parsed, Projection, Records, Reject, Rejects};
use rillgate_sandbox::{Level, Log};

use super::seat::Seat;
use crate::wire::Writer;

/// In place of an edge's number: the row is for the sink's connector.
const TO_CONNECTOR: usize = u32::MAX as usize;

pub(super) struct Outlets {
    seat: Arc<Seat>,
    /// By output; `errors` is last.
    outlets: Vec<Outlet>,
    pub(super) rejects: Rejects,
    has_warned: bool,
    /// Each an edge's number, a key, a value and a time.
    rows: Writer,
    /// Each a name and an amount.
    counts: Writer,
}

#[derive(Default)]
struct Outlet {
    extractor: Extractor,
    /// Each an edge's number, and how to read its key if it has one.
    routes: Vec<(usize, Option<Projection>)>,
}

impl Outlets {
    pub(super) fn new(seat: Arc<Seat>) -> Self {
        let mut outlets =
            Vec::from_iter(seat.node_plan().outputs.iter().map(|_| Outlet::default()));
        for (number, edge) in seat.plan.edges.iter().enumerate() {
            if edge.from == seat.index {
                let Outlet { extractor, routes } = &mut outlets[edge.output];
                routes.push((number, edge.key().map(|key| Projection::of_key(key, extractor))));
            }
        }
        let node = seat.node();
        let rejects = Rejects::new(&node.name, node.on_error).hiding_secrets_of(&seat.job);
        let (rows, counts) = Default::default();
        Self { seat, outlets, rejects, has_warned: false, rows, counts }
    }

    /// What reads the records of the main output.
    pub(super) fn extractor(&mut self) -> &mut Extractor {
        &mut self.outlets[0].extractor
    }

    pub(super) fn reject(
        &mut self,
        rejects: impl IntoIterator<Item = Reject>,
    ) -> Result<(), Failure> {
        rejects.into_iter().try_for_each(|reject| self.rejects.add(reject))
    }

    pub(super) fn emit(&mut self, output: usize, records: Records) {
        if self.seat.node_plan().outputs[output] == LATE_OUTPUT {
            self.count("late", records.len() as u64);
        } else if self.outlets[output].routes.is_empty() {
            self.count("unread", records.len() as u64);
        }
        let parsed = Parsed::new(records, &self.outlets[output].extractor, false);
        self.send(output, &parsed, &parsed.all_rows());
    }

    /// Sends some rows of records that the output's extractor has read.
    pub(super) fn send(&mut self, output: usize, parsed: &Parsed, rows: &[u32]) {
        let (records, mut key) = (&parsed.records, Vec::new());
        for (edge, projection) in &self.outlets[output].routes {
            key.clear();
            for row in rows.iter().map(|&row| row as usize) {
                if let Some(projection) = projection {
                    // The receiver finds the same fault, and it is the receiver's to deal with.
                    projection.read_key(parsed, row, &mut key).ok();
                }
                let (value, time) = (records.value(row), records.times()[row]);
                self.rows.index(*edge).bytes(&key).bytes(value).number(time);
            }
        }
    }

    pub(super) fn send_to_connector(&mut self, partition: &str, entry: &[u8]) {
        self.rows.index(TO_CONNECTOR).bytes(partition).bytes(entry).number(0);
    }

    pub(super) fn count(&mut self, name: &str, amount: u64) {
        self.counts.bytes(name).number(amount as i64);
    }

    /// Writes all that was gathered since the last time.
    pub(super) fn pass_on(&mut self, reply: &mut Writer) {
        if let Some((count, first)) = self.rejects.take_count() {
            self.count("errors", count);
            if !std::mem::replace(&mut self.has_warned, true) {
                self.seat.write(Level::Warn, &format!("the first record set aside: {first}"));
            }
            for letters in self.rejects.take_letters() {
                self.emit(self.outlets.len() - 1, letters);
            }
        }
        reply.bytes(&self.rows.0).bytes(&self.counts.0);
        self.rows.0.clear();
        self.counts.0.clear();
    }
}
