//! One subtask of one node, within its task's chain.

use std::sync::Arc;

use rillgate_checkpoint::Element;
use rillgate_connectors::SinkWriter;
use rillgate_model::key::Keys;
use rillgate_model::state::Clock;
use rillgate_model::time::END_OF_TIME;
use rillgate_model::{Batch, Failure, Records, Reject, Rejects};
use rillgate_sandbox::{Moment, Operator};
use rillgate_state::Backend;

use super::Parcel;
use super::exchange::Exchange;
use super::outlet::{Outlet, Target};
use crate::clock::wall_clock;
use crate::monitor::Meter;

pub(super) struct Stage {
    pub(super) node: usize,
    /// The node's role and name, which goes in front of its failures.
    pub(super) title: String,
    pub(super) work: Work,
    pub(super) rejects: Rejects,
    /// By output; `errors` is last.
    pub(super) outlets: Vec<Outlet>,
    pub(super) late_output: Option<usize>,
    pub(super) meter: Arc<Meter>,
    /// The watermark that its calls see.
    pub(super) watermark: i64,
}

pub(super) enum Work {
    /// The task's reader feeds the outlets.
    Source,
    Operator(Box<Operator<Backend>>),
    Sink(Box<dyn SinkWriter>),
}

impl Stage {
    /// Handles the rows of `batch` from `from` on, and returns the row to go on from.
    pub(super) fn process(
        &mut self,
        input: usize,
        batch: &Batch,
        from: usize,
    ) -> Result<usize, Failure> {
        let at = self.moment();
        let next = self.meter.working.time(|| match &mut self.work {
            Work::Operator(operator) => operator.process(input, batch, from, at, &mut self.rejects),
            Work::Sink(writer) => write(writer.as_mut(), batch, &mut self.rejects).map(|written| {
                self.meter.count(|counts| counts.records_out += written as u64);
                self.meter.sample_written(&batch.records);
                batch.len()
            }),
            Work::Source => Ok(batch.len()),
        });
        let next = next.map_err(|failure| self.blame(failure))?;
        self.meter.count(|counts| counts.records_in += (next - from) as u64);
        self.pass_on().map(|()| next)
    }

    pub(super) fn fire(&mut self, clock: Clock, keys: &Keys, times: &[i64]) -> Result<(), Failure> {
        let (at, mut done) = (self.moment(), 0);
        while done < times.len()
            && let Work::Operator(operator) = &mut self.work
        {
            let fire = || operator.fire(clock, keys, times, done, at, &mut self.rejects);
            let fired = self.meter.working.time(fire);
            done = fired.map_err(|failure| self.blame(failure))?;
            self.pass_on()?;
        }
        Ok(())
    }

    /// Deals with a record by the node's `on_error`. [`Self::pass_on`] must follow.
    pub(super) fn reject(&mut self, reject: Reject) -> Result<(), Failure> {
        self.rejects.add(reject).map_err(|failure| self.blame(failure))
    }

    /// Counts and sends all that the last calls emitted or set aside.
    pub(super) fn pass_on(&mut self) -> Result<(), Failure> {
        if let Work::Operator(operator) = &mut self.work {
            let (outputs, counters) = (operator.take_output(), operator.take_counters());
            self.meter.count(|counts| counts.add_counters(counters));
            outputs.into_iter().try_for_each(|(output, records)| self.emit(output, records))?;
        }
        if let Some((count, first)) = self.rejects.take_count() {
            self.meter.count_errors(count, first);
            let errors = self.outlets.len() - 1;
            for letters in self.rejects.take_letters() {
                self.send(errors, letters)?;
            }
        }
        Ok(())
    }

    /// Sends a watermark, idleness, a barrier or the end down the chain and into every channel.
    pub(super) fn signal(&mut self, element: &Element<Parcel>) {
        match element {
            Element::Watermark(watermark) => self.watermark = self.watermark.max(*watermark),
            Element::End => self.watermark = END_OF_TIME,
            _ => {}
        }
        if !matches!(element, Element::Barrier(_)) {
            self.meter.note(|standing| {
                (standing.watermark, standing.idle) =
                    (self.watermark, matches!(element, Element::Idle));
            });
        }
        for target in self.targets() {
            match target {
                Target::Chained { stage, .. } => stage.signal(element),
                Target::Exchange(exchange) => exchange.send_to_all(element),
            }
        }
    }

    /// Whether `check` holds for every exchange of the chain from here on.
    pub(super) fn all_exchanges(&mut self, check: &mut impl FnMut(&mut Exchange) -> bool) -> bool {
        self.targets().all(|target| match target {
            Target::Chained { stage, .. } => stage.all_exchanges(check),
            Target::Exchange(exchange) => check(exchange),
        })
    }

    /// Calls `visit` with this stage and each one chained after it.
    pub(super) fn each_stage(
        &mut self,
        visit: &mut impl FnMut(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        visit(self).map_err(|failure| self.blame(failure))?;
        self.targets().try_for_each(|target| match target {
            Target::Chained { stage, .. } => stage.each_stage(visit),
            Target::Exchange(_) => Ok(()),
        })
    }

    /// Does something with the stage's state, if it has any.
    pub(super) fn with_state<T>(
        &mut self,
        action: impl FnOnce(&mut Backend) -> Result<T, Failure>,
    ) -> Result<Option<T>, Failure> {
        let Work::Operator(operator) = &mut self.work else { return Ok(None) };
        operator.state().map(action).transpose().map_err(|failure| self.blame(failure))
    }

    pub(super) fn blame(&self, failure: Failure) -> Failure {
        failure.within(&self.title)
    }

    fn emit(&mut self, output: usize, records: Records) -> Result<(), Failure> {
        let unread = self.outlets[output].routes.is_empty();
        self.meter.count(|counts| {
            *match (self.late_output == Some(output), unread) {
                (true, _) => &mut counts.late,
                (false, true) => &mut counts.unread,
                (false, false) => &mut counts.records_out,
            } += records.len() as u64;
        });
        self.send(output, records)
    }

    fn send(&mut self, output: usize, records: Records) -> Result<(), Failure> {
        let outlet = &mut self.outlets[output];
        self.meter.sample(&outlet.name, &records, 0..records.len());
        outlet.emit(records)
    }

    fn moment(&self) -> Moment {
        Moment { watermark: self.watermark, now: wall_clock() }
    }

    fn targets(&mut self) -> impl Iterator<Item = &mut Target> {
        self.outlets.iter_mut().flat_map(|outlet| &mut outlet.routes).map(|route| &mut route.target)
    }
}

/// Writes a batch to a sink, and returns how many records that took.
fn write(
    writer: &mut dyn SinkWriter,
    batch: &Batch,
    rejects: &mut Rejects,
) -> Result<usize, Failure> {
    let (readable, mut refused) = batch.readable();
    refused.extend(writer.write(&readable)?);
    let written = batch.len() - refused.len();
    refused.into_iter().try_for_each(|reject| rejects.add(reject)).map(|()| written)
}
