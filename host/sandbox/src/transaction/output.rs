//! The records that a call emits and forwards.

use rillgate_model::{Blobs, MAX_RECORD_BYTES, Records};

use super::{BYTES_PER_IMPORT, BYTES_PER_ITEM, Transaction, check_parallel, first_longer};
use crate::fault::{Fault, size};
use crate::outbox::Part;

impl Transaction {
    pub(crate) fn emit(
        &mut self,
        output: usize,
        values: Blobs,
        times: Vec<i64>,
    ) -> Result<(), Fault> {
        self.check_output(output)?;
        check_parallel((values.len(), "values"), (times.len(), "times"))?;
        if let Some(bytes) = first_longer(&values, MAX_RECORD_BYTES) {
            return Err(Fault::misuse(format!(
                "emitted a record of {bytes} bytes, past the fixed record limit of {}",
                size(MAX_RECORD_BYTES)
            )));
        }
        if !values.is_empty() {
            let bytes = values.len() * BYTES_PER_ITEM + values.data().len();
            self.charge_output(BYTES_PER_IMPORT + bytes)?;
            self.emitted.push((output, Part::New { values, times }));
        }
        Ok(())
    }

    pub(crate) fn forward(&mut self, output: usize, mut rows: Vec<u32>) -> Result<(), Fault> {
        self.check_output(output)?;
        let offered = self.scope.rows.as_ref();
        let offered =
            offered.ok_or_else(|| Fault::misuse("forwarded rows, but timers have none"))?;
        for row in &mut rows {
            if *row as usize >= offered.len() {
                let count = offered.len();
                return Err(Fault::misuse(format!("forwarded row {row} of a batch of {count}")));
            }
            *row += offered.start as u32;
        }
        self.charge_output(BYTES_PER_IMPORT + rows.len() * BYTES_PER_ITEM)?;
        self.emitted.push((output, Part::Forwarded(rows)));
        Ok(())
    }

    /// Counts the values of the forwarded rows, which were out of reach during the call.
    pub(super) fn charge_forwarded(&mut self, batch: &Records) -> Result<(), Fault> {
        let bytes = self.emitted.iter().map(|(_, part)| match part {
            Part::Forwarded(rows) => rows.iter().map(|&row| batch.value(row as usize).len()).sum(),
            Part::New { .. } => 0,
        });
        self.charge_output(bytes.sum())
    }

    fn check_output(&self, output: usize) -> Result<(), Fault> {
        let declared = self.description.outputs.len();
        if output >= declared {
            return Err(Fault::misuse(format!("named output {output}, but declared {declared}")));
        }
        Ok(())
    }

    fn charge_output(&mut self, bytes: usize) -> Result<(), Fault> {
        self.emitted_bytes += bytes;
        if self.emitted_bytes > self.limits.output {
            return Err(Fault::emitted_too_much(self.limits.output));
        }
        Ok(())
    }
}
