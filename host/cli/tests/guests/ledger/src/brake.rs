//! Makes the operator slow. A guest without WASI cannot sleep, so it works instead.

use std::cell::Cell;
use std::hint::black_box;

use serde::Deserialize;

/// Extra work, done once per instance.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Stall {
    /// It is done for the first record whose id is below this.
    below: u64,
    work: u64,
}

pub(crate) struct Brake {
    work: u64,
    stall: Cell<Option<Stall>>,
}

impl Brake {
    pub(crate) fn new(work: u64, stall: Option<Stall>) -> Self {
        Self { work, stall: Cell::new(stall) }
    }

    pub(crate) fn hold(&self, id: u64) {
        let stalls = self.stall.get().is_some_and(|stall| id < stall.below);
        let extra = if stalls { self.stall.take().map_or(0, |stall| stall.work) } else { 0 };
        black_box((0..self.work + extra).fold(id, |x, _| (x ^ (x >> 7)).wrapping_mul(31)));
    }
}
