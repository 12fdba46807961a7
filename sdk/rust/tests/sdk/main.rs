//! The SDK through its public API, on the host in memory.

#![allow(clippy::unwrap_used)]

mod calls;
mod config;
mod input;
mod inputs;
mod migration;
mod state;
mod windows;

use rillgate_sdk::testing::{Harness, Record, Wiring};
use rillgate_sdk::{Error, Operator};

/// Opens an operator whose input is keyed by `key`.
fn keyed<O: Operator>(config: &str) -> Harness<O> {
    Harness::open(config, [Wiring::new().key(["key"])]).unwrap()
}

fn refusal<O: Operator>(config: &str) -> Error {
    Harness::<O>::open(config, [Wiring::new()]).err().unwrap()
}

fn texts(records: Vec<Record>) -> Vec<String> {
    records.into_iter().map(|record| String::from_utf8(record.value).unwrap()).collect()
}
