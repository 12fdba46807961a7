//! Runs operators' components on Wasmtime, within limits, each call a transaction.
//!
//! A [`Sandbox`] compiles a [`Component`], which starts one [`Operator`] per subtask. Behind an
//! operator stand three layers:
//!
//! - `guest` is one Wasmtime instance with its imports and limits. It may be replaced at any time.
//! - `transaction` holds back all that one call writes and emits until the call has succeeded.
//! - `runner` repeats failed calls with fewer rows, until one row is to blame.
//!
//! Every call blocks its thread, which must not be running an asynchronous task, and needs about
//! twice as much free stack as its guest may use.

mod compiler;
mod component;
mod counters;
mod description;
mod fault;
mod guest;
mod interrupt;
mod load;
mod log;
mod operator;
mod outbox;
mod runner;
mod search;
mod ticker;
mod transaction;
mod work;

pub use compiler::{Code, Compiler};
pub use component::{Component, OpenError};
pub use interrupt::Interrupt;
pub use load::{LoadError, MAX_COMPONENT_BYTES, Sandbox};
pub use log::{Level, Log};
pub use operator::{Moment, Operator};
