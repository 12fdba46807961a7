//! The output of committed calls, gathered into few [`Records`] with little copying.

use rillgate_model::{Blobs, Records, RecordsBuilder};

/// A part with this many records or bytes travels on its own. Smaller ones are copied together.
const LARGE_RECORDS: usize = 128;
const LARGE_BYTES: usize = 64 << 10;
/// Copies are gathered up to this size.
const GATHERED_BYTES: usize = 1 << 20;

/// What one `emit` or `forward` gave.
pub(crate) enum Part {
    New {
        values: Blobs,
        times: Vec<i64>,
    },
    /// Rows of the batch at hand.
    Forwarded(Vec<u32>),
}

pub(crate) struct Outbox {
    outputs: Vec<Output>,
    bytes: usize,
}

/// One output's records. Its three members follow each other in this order.
#[derive(Default)]
struct Output {
    finished: Vec<Records>,
    copied: RecordsBuilder,
    forwarded: Vec<u32>,
}

impl Outbox {
    pub(crate) fn new(outputs: usize) -> Self {
        Self { outputs: (0..outputs).map(|_| Output::default()).collect(), bytes: 0 }
    }

    /// What waits to be taken, counted as the output limit counts it.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds a call's parts, which count as `bytes`.
    pub(crate) fn add(&mut self, parts: Vec<(usize, Part)>, bytes: usize, batch: &Records) {
        self.bytes += bytes;
        for (output, part) in parts {
            let output = &mut self.outputs[output];
            match part {
                Part::New { values, times } => output.add_new(values, times, batch),
                Part::Forwarded(rows) if output.forwarded.is_empty() => output.forwarded = rows,
                Part::Forwarded(rows) => output.forwarded.extend(rows),
            }
        }
    }

    /// Settles the forwarded rows, whose numbers mean nothing after their batch.
    pub(crate) fn end_batch(&mut self, batch: &Records) {
        self.outputs.iter_mut().for_each(|output| output.select_forwarded(batch));
    }

    pub(crate) fn take(&mut self) -> Vec<(usize, Records)> {
        self.bytes = 0;
        let mut all = Vec::new();
        for (index, output) in self.outputs.iter_mut().enumerate() {
            output.finish_copied();
            all.extend(output.finished.drain(..).map(|records| (index, records)));
        }
        all
    }
}

impl Output {
    fn add_new(&mut self, values: Blobs, times: Vec<i64>, batch: &Records) {
        let forwarded_bytes = self.forwarded.iter().map(|&row| batch.value(row as usize).len());
        if is_large(self.forwarded.len(), forwarded_bytes.sum()) {
            self.select_forwarded(batch);
        }
        for row in self.forwarded.drain(..) {
            self.copied.push(batch.value(row as usize), batch.times()[row as usize]);
        }

        if is_large(values.len(), values.data().len()) {
            self.finish_copied();
            let (data, ends) = values.into_parts();
            let mut start = 0;
            let spans = ends.iter().map(|&end| std::mem::replace(&mut start, end)..end).collect();
            self.finished.push(Records::new(data.into(), spans, times));
        } else {
            values.iter().zip(times).for_each(|(value, time)| self.copied.push(value, time));
            if self.copied.value_bytes() >= GATHERED_BYTES {
                self.finish_copied();
            }
        }
    }

    fn select_forwarded(&mut self, batch: &Records) {
        if !self.forwarded.is_empty() {
            self.finish_copied();
            self.finished.push(batch.select(&std::mem::take(&mut self.forwarded)));
        }
    }

    fn finish_copied(&mut self) {
        if !self.copied.is_empty() {
            self.finished.push(self.copied.take());
        }
    }
}

fn is_large(records: usize, bytes: usize) -> bool {
    records >= LARGE_RECORDS || bytes >= LARGE_BYTES
}
