//! The native library with which Apache Flink runs a job.
//!
//! A jar holds a [`Plan`]. From that, [`lay_out`] tells the Java side which graph to build. Each
//! part of that graph then opens a *peer* here, and calls it with batches: one peer lists and reads
//! files, one runs an operator, one shapes a sink's output. An operator's state and timers stay in
//! Flink, and are reached by calling back.

mod bridge;
mod java;
mod layout;
mod peer;
mod plan;
mod store;
mod wire;

pub use layout::{Layout, lay_out};
pub use plan::{Definition, NodePlan, Plan, RolePlan};
