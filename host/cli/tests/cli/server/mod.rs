//! `rillgate serve`, through its HTTP API.

mod access;
mod clients;
mod contract;
mod dashboard;
mod diagnosis;
mod interrupted;
mod isolation;
mod kills;
mod life_cycle;
mod limits;
mod logs;
mod operators;
mod paths;
mod peeking;
mod process;
pub(crate) mod rig;
mod secrets;
mod snapshots;
mod upgrades;
