//! The `window` operator on the SDK's host in memory.

#![allow(clippy::unwrap_used)]

mod aggregates;
mod config;
mod load;
mod model;
mod output;

use rillgate_sdk::testing::{Harness, Record, Wiring};
use rillgate_window::WindowOperator;
use serde_json::Value;

type Window = Harness<WindowOperator>;

/// Opens the operator with its input keyed by `k`.
fn open(config: &Value) -> Window {
    Harness::open(&config.to_string(), [Wiring::new().key(["k"])]).unwrap()
}

fn texts(records: Vec<Record>) -> Vec<String> {
    records.into_iter().map(|record| String::from_utf8(record.value).unwrap()).collect()
}

/// Ends the input, checks that nothing is left in state, and gives the results.
fn finish(window: &mut Window) -> Vec<Record> {
    window.finish().unwrap();
    assert_eq!((window.usage().entries, window.usage().timers), (0, 0));
    window.take("main")
}
