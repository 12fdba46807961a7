//! A real Kafka broker for tests, on loopback ports, and Kafka's own Java clients to check it with.
//!
//! It runs under `scripts/with-kafka`. Every function here panics when it fails, as only tests call
//! them.

mod broker;
mod client;
mod jvm;

pub use broker::{Broker, PASSWORD, USER, free_port};
pub use client::{Bytes, Isolation, Message, Topic};
pub use jvm::Jvm;
