//! Ending calls from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rillgate_model::Failure;

/// Once raised, it ends each call of the operators that have it within a tick. No row is blamed.
#[derive(Debug, Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Raises it for good.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<(), Failure> {
        match self.0.load(Ordering::Relaxed) {
            true => Err(Failure::transient("the call was interrupted")),
            false => Ok(()),
        }
    }
}
