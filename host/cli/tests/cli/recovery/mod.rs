//! Jobs that are killed, stopped, moved, resized and changed.

#![allow(clippy::unwrap_used, reason = "a panic in a helper fails its test, as it should")]

mod changes;
mod coordinator;
mod damage;
mod figures;
mod kills;
mod modes;
mod rescaling;
mod restarts;
pub(crate) mod rig;
mod savepoints;
mod sinks;
mod stopping;
mod storage;
mod time;
