//! Many jobs in one process, behind an HTTP API and a dashboard.
//!
//! `http` turns requests into calls on `operators` and `jobs`, which block and know no HTTP but
//! its status codes. They keep what must outlast the process in `store`. Each job that is not at
//! rest has one thread, which runs it as `rillgate run` would.

mod data_folder;
mod http;
mod jobs;
mod operators;
mod policy;
mod problem;
mod server;
mod store;
mod viewer;

pub use http::Tls;
pub use server::{Server, Settings};
pub use viewer::Viewer;

/// Milliseconds since the Unix epoch.
fn now() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}
