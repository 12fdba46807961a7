//! Records out, gathered per output and handed over in order.

use serde::Serialize;

use crate::wit::Blobs;
use crate::{Context, Error, Result};

/// One of the operator's outputs. [`Setup::output`](crate::Setup::output) declares a side output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output(pub(crate) usize);

impl Output {
    /// The output that the methods of [`Context`] write to.
    pub const MAIN: Self = Self(0);

    /// Emits a record as JSON, with the time of the record or timer at hand.
    pub fn emit<T: Serialize + ?Sized>(self, cx: &Context, record: &T) -> Result<()> {
        self.emit_at(cx, cx.raw_time(), record)
    }

    /// Emits a record as JSON, with this event time.
    pub fn emit_at<T: Serialize + ?Sized>(self, cx: &Context, time: i64, record: &T) -> Result<()> {
        cx.outputs[self.0].borrow_mut().emit(cx, time, |out| {
            serde_json::to_writer(out, record)
                .map_err(|error| Error::from(error).context("cannot write the output as JSON"))
        })
    }

    /// Emits these very bytes, with the time of the record or timer at hand.
    pub fn emit_bytes(self, cx: &Context, record: &[u8]) -> Result<()> {
        self.emit_bytes_at(cx, cx.raw_time(), record)
    }

    /// Emits these very bytes, with this event time.
    pub fn emit_bytes_at(self, cx: &Context, time: i64, record: &[u8]) -> Result<()> {
        cx.outputs[self.0].borrow_mut().emit(cx, time, |out| {
            out.extend_from_slice(record);
            Ok(())
        })
    }

    /// Passes the whole record at hand on, with its time, without copying it.
    #[inline]
    pub fn forward(self, cx: &Context) -> Result<()> {
        if cx.call.input.is_none() {
            return Err(Error::new("a timer has no record to forward; use `emit`"));
        }
        cx.outputs[self.0].borrow_mut().forward(cx);
        Ok(())
    }
}

/// Holds either new records or forwarded rows, never both, which keeps them in order.
pub(crate) struct OutputBuffer {
    index: u32,
    values: Blobs,
    times: Vec<i64>,
    rows: Vec<u32>,
}

impl OutputBuffer {
    pub(crate) fn new(index: u32) -> Self {
        Self { index, values: Blobs::new(), times: Vec::new(), rows: Vec::new() }
    }

    fn emit(
        &mut self,
        cx: &Context,
        time: i64,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        if !self.rows.is_empty() || self.values.is_full() {
            self.flush(cx);
        }
        self.values.write(write)?;
        self.times.push(time);
        Ok(())
    }

    #[inline]
    fn forward(&mut self, cx: &Context) {
        if !self.times.is_empty() {
            self.flush(cx);
        }
        self.rows.push(cx.row() as u32);
    }

    pub(crate) fn flush(&mut self, cx: &Context) {
        if !self.times.is_empty() {
            cx.imports.emit(self.index, &self.values, &self.times);
        }
        if !self.rows.is_empty() {
            cx.imports.forward(self.index, &self.rows);
        }
        self.reset();
    }

    pub(crate) fn reset(&mut self) {
        self.values.clear();
        self.times.clear();
        self.rows.clear();
    }
}
