//! The checkpoint protocol, as state machines without threads, clocks or I/O.
//!
//! The [`Coordinator`] starts a checkpoint by handing a [`Barrier`] to every source. Each task's
//! [`Gate`] queues what its channels bring and says when to snapshot. The invariant: a record sent
//! before its sender's snapshot is in the receiver's state or among its records in flight, never
//! both and never neither.
//!
//! Time is a `Duration` since any fixed moment, passed in by the caller. The runtime drives these
//! machines from threads, and the tests drive the same ones from a seeded simulation.

mod barrier;
mod channel;
mod coordinator;
mod gate;
mod pace;
mod rescale;
mod restart;
mod valve;

pub use barrier::{Alignment, Barrier};
pub use channel::{Capacity, ChannelKind, Element, Payload};
pub use coordinator::{Acknowledged, Coordinator, Purpose, Schedule, Verdict};
pub use gate::{Cut, Delivery, Gate, InFlight, Replay};
pub use pace::Pace;
pub use rescale::{Disagreement, merge_in_flight};
pub use restart::Restarts;
pub use valve::Valve;
