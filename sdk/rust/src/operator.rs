//! The trait that users implement.

use crate::{Context, Error, Input, Result, Setup, Timer};

/// A function of one record, with state and timers.
///
/// The methods take `&self` because the host may replace the instance between any two batches:
/// whatever must last belongs in state. If one fails, the node's `on_error` decides what becomes of
/// the record or timer, and nothing that it wrote or emitted takes effect.
pub trait Operator: Sized + 'static {
    /// A record of the first input: any type that serde can read, or [`Bytes`](crate::Bytes),
    /// [`Text`](crate::Text) or [`Unread`](crate::Unread).
    type Input: Input;

    /// Reads the configuration, and declares state, side outputs and further inputs.
    ///
    /// The same configuration must always lead to the same declarations.
    fn open(setup: &mut Setup<Self>) -> Result<Self>;

    /// Handles one record of the first input.
    fn process(&self, cx: &Context, record: Self::Input) -> Result<()>;

    /// Handles a timer that is due, with the state of the key that set it.
    fn on_timer(&self, _cx: &Context, _timer: Timer) -> Result<()> {
        Err(Error::new("the operator set a timer, but does not implement `on_timer`"))
    }
}
