//! The sandbox, tested with a real component that does whatever its records say.

#![allow(clippy::unwrap_used)]

mod calls;
mod isolation;
mod limits;
mod loading;
mod memory_store;
mod model;
mod rig;
mod state;
mod wasi;
