//! Tests that run the real `rillgate` program on real files, components and servers.

mod engine;
mod languages;
mod recovery;
mod server;
mod support;
