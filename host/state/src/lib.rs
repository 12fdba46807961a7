//! Keyed state and timers: a write-back cache over RocksDB, with snapshots and restores.
//!
//! A [`Backend`] serves one subtask. Everything in it is a *row*. Values, lists and maps (`kinds`)
//! and `timers` read and write rows in the `store`, which keeps them in the `cache` and freezes the
//! changed ones as a *generation*. The `background` ingests generations into the `database` and
//! takes snapshots between them. `docs/state.md` says why, and `docs/formats.md` what is stored.

mod backend;
mod background;
mod cache;
mod catalog;
mod database;
mod expiry;
mod folder;
mod handle;
mod indexes;
mod kinds;
mod loader;
mod memory;
mod restore;
mod row;
mod store;
mod timers;

pub use backend::{Backend, Layout};
pub use handle::{Saved, StateHandle};
pub use memory::Memory;
pub use restore::Restore;
