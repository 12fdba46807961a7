//! Tests that run the real `rillgate` program on real files, components and servers.

#![allow(clippy::unwrap_used, reason = "a panic in a helper fails its test, as it should")]

mod engine;
mod file_sink;
mod file_source;
mod flink;
mod http_source;
mod kafka;
mod languages;
mod manual;
mod recovery;
mod releases;
mod server;
mod support;
