//! The `join` operator on the SDK's host in memory.

#![allow(clippy::unwrap_used)]

mod config;
mod load;
mod model;
mod records;

use rillgate_join::JoinOperator;
use rillgate_sdk::testing::{Harness, Record, Wiring};
use serde_json::Value;

type Join = Harness<JoinOperator>;

fn left() -> Wiring {
    Wiring::new().named("left")
}

fn right() -> Wiring {
    Wiring::new().named("right")
}

/// Opens the operator with both inputs keyed by `k`, or with a broadcast table if `config` is for one.
fn open(config: &Value) -> Join {
    let inputs = match config.get("right_key") {
        Some(_) => [left(), right().broadcast()],
        None => [left().key(["k"]), right().key(["k"])],
    };
    Harness::open(&config.to_string(), inputs).unwrap()
}

fn texts(records: Vec<Record>) -> Vec<String> {
    records.into_iter().map(|record| String::from_utf8(record.value).unwrap()).collect()
}

/// Ends the input, checks that nothing is left in state, and gives the results.
fn finish(join: &mut Join) -> Vec<Record> {
    join.finish().unwrap();
    assert_eq!((join.usage().entries, join.usage().timers), (0, 0));
    join.take("main")
}
