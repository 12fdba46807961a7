//! Jobs that are killed, stopped, moved, resized and changed.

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
