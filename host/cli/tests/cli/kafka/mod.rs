//! Kafka sources and sinks, against a real broker and checked with Kafka's own clients.

mod exactly_once;
mod messages;
mod offsets;
mod rig;
mod security;
mod server;
mod settings;
mod sink;
mod time;
