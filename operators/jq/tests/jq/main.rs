//! `filter`, `map` and `route` on the SDK's host in memory.

#![allow(clippy::unwrap_used)]

mod config;
mod filter;
mod map;
mod route;

use rillgate_jq::JqOperator;
use rillgate_sdk::testing::{Harness, Record, Wiring};
use serde_json::Value;

type Jq = Harness<JqOperator>;

fn open(config: &Value) -> Jq {
    Harness::open(&config.to_string(), [Wiring::new()]).unwrap()
}

fn records(texts: &[&str]) -> Vec<Record> {
    texts.iter().map(|text| Record::new(7, *text)).collect()
}
