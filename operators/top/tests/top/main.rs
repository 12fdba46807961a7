//! The `top` operator on the SDK's host in memory. `window` tests the shapes of windows in depth.

#![allow(clippy::unwrap_used)]

mod cases;
mod model;

use rillgate_sdk::testing::{Harness, Wiring};
use rillgate_top::Top;
use serde_json::Value;

/// Opens the operator with its input keyed by `k`.
fn open(config: &Value) -> rillgate_sdk::Result<Harness<Top>> {
    Harness::open(&config.to_string(), [Wiring::new().key(["k"])])
}
