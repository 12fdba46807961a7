//! Flink as the tests use it. They run under `scripts/with-flink`.

mod cluster;
mod daemon;
mod job;
mod rehearsal;

use std::path::PathBuf;

pub(crate) use cluster::Cluster;
pub(super) use daemon::Daemon;
pub(super) use job::FlinkJob;
pub(super) use rehearsal::Theatre;

use crate::engine::fixtures::set;
use crate::support::{Ended, Project};

pub(super) const MODES: [&str; 2] = ["STREAMING", "BATCH"];

/// Makes `job.jar` of `job.toml` and some more `settings`.
pub(crate) fn package(project: &Project, settings: &[&str]) -> Ended {
    project
        .rillgate(&[&["flink", "package", "job.toml", "-o", "job.jar"], &*set(settings)].concat())
}

/// A path that the scripts around the tests provide.
pub(super) fn provided(variable: &str) -> PathBuf {
    let path = std::env::var_os(variable);
    path.expect("these tests need Flink: run `make test`, or use scripts/with-flink").into()
}
