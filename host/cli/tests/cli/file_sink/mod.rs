//! The file sink, as whole jobs use it.

mod faults;
mod formats;
mod kills;
mod place;
mod rolling;
mod s3;

pub(crate) use place::duckdb;
