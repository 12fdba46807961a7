//! Jobs that run once: their results, and what they say of bad input.

mod bad_guests;
mod bad_records;
mod commands;
pub(crate) mod fixtures;
mod flights;
mod flights_weather;
mod full_disk;
mod graphs;
mod job_files;
mod keys;
mod kills;
pub(crate) mod numbering;
mod secrets;
mod signals;
mod slips;
mod state;
pub(crate) mod time;
mod warnings;
