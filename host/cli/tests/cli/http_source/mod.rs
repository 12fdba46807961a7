//! The `http` source.

mod backpressure;
mod faults;
mod kills;
mod life_cycle;
mod outages;
mod requests;
mod rig;
mod running;
