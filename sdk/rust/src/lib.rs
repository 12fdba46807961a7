//! Write Rillgate operators in Rust.
//!
//! An operator is a function of one record, with typed state that the host keeps and checkpoints.
//! The host hands over whole batches. This crate walks through them, and gathers reads, writes and
//! output so that each crosses the component's boundary once per batch.
//!
//! ```
//! use rillgate_sdk::{Clock, Context, Operator, Result, Setup, Timer, ValueState, export};
//!
//! #[derive(serde::Deserialize)]
//! struct Click {
//!     weight: u64,
//! }
//!
//! /// Adds up each key's clicks for a minute after its first.
//! struct Counter {
//!     total: ValueState<u64>,
//! }
//!
//! impl Operator for Counter {
//!     type Input = Click;
//!
//!     fn open(setup: &mut Setup<Self>) -> Result<Self> {
//!         Ok(Self { total: setup.state("total").value() })
//!     }
//!
//!     fn process(&self, cx: &Context, click: Click) -> Result<()> {
//!         if self.total.get(cx)?.is_none() {
//!             cx.set_timer(Clock::Event, cx.time()? + 60_000)?;
//!         }
//!         self.total.update(cx, |total| *total += click.weight)
//!     }
//!
//!     fn on_timer(&self, cx: &Context, _: Timer) -> Result<()> {
//!         cx.emit(&(cx.key::<String>()?, self.total.take(cx)?))
//!     }
//! }
//!
//! export!(Counter);
//! ```

pub mod binary;
mod blobs;
mod component;
mod config;
mod context;
mod error;
mod imports;
mod input;
mod instance;
mod operator;
mod output;
mod setup;
mod state;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
mod timers;
pub mod window;
mod wit;

pub use context::{Context, Level};
pub use error::{Error, Result};
pub use input::{Bytes, Field, FieldId, Input, Text, Unread};
pub use operator::Operator;
pub use output::Output;
pub use setup::{InputSetup, Setup};
pub use state::{BroadcastState, Codec, ListState, MapState, StateBuilder, ValueState};
pub use timers::{Clock, Timer};

/// What [`export!`] expands to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::component::Component;
    pub use crate::wit::bindings;
}
