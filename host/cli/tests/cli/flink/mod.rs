//! Jobs that are packaged for Apache Flink, and run there.

mod bad_guests;
mod cases;
mod celeborn;
mod formats;
mod graphs;
mod kafka;
mod packaging;
mod recovery;
pub(crate) mod rig;
mod s3;
mod workloads;
