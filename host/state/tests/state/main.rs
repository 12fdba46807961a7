//! The back end against real RocksDB and real storage.

#![allow(clippy::unwrap_used)]

mod damage;
mod expiry;
mod harness;
mod model;
mod random;
mod restoring;
mod sizes;
mod snapshots;
mod timers;
