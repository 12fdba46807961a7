//! The input and the components that a release's jobs share.

use std::fs;

use serde_json::{Value, json};

use super::Recording;
use super::release::COMMON;
use crate::engine::fixtures::lines;
use crate::file_sink::duckdb;
use crate::recovery::rig::files_in;
use crate::support::{Project, component, repository};

const EVENTS: u64 = 1200;

/// Their spelling as keys decides their key group, and so is part of the format.
fn keys() -> Vec<Value> {
    let odd = [json!("é\"\n"), json!(1.5), json!(1e21), json!({ "b": null, "a": [true] })];
    (0..8).map(Value::from).chain(odd).collect()
}

/// Commands for the conformance operator. Only the last ones get a reply: all that was kept.
fn events() -> Vec<Value> {
    const OPS: [&str; 6] = ["put", "put", "push", "push", "remove", "timer"];
    let (keys, mut random) = (keys(), fastrand::Rng::with_seed(1));
    let change = |index: u64| {
        let (op, key) = (OPS[random.usize(..OPS.len())], &keys[random.usize(..keys.len())]);
        // Long enough that lists and maps outgrow one row.
        let name = format!("{:-<60}", random.u8(..40));
        let text = if op == "timer" { ["event", "processing"][random.usize(..2)] } else { &name };
        let (n, ratio) = (4_000_000_000_000 + index, f64::from(random.u16(..)) / 8.0);
        json!({ "op": op, "k": key, "t": index * 100, "n": n, "name": name, "text": text, "ratio": ratio })
    };
    let questions = keys.iter().flat_map(|key| ["entries", "items", "rules"].map(|op| (op, key)));
    let question = |((op, key), index)| json!({ "op": op, "k": key, "t": index * 100 });
    let changes = Vec::from_iter((0..EVENTS).map(change));
    changes.into_iter().chain(questions.zip(EVENTS..).map(question)).collect()
}

pub(super) fn record(recording: &mut Recording) {
    recording.add(COMMON, "events.jsonl", lines(events()));
    let rule = |n| json!({ "name": format!("{n:-<60}"), "n": n });
    recording.add(COMMON, "rules.jsonl", lines((0..20).map(rule)));
    let rate = |s| format!("{},1970-01-01 00:{:02}:{:02},{s}.5\n", s % 8, s / 60, s % 60);
    let rates = String::from_iter((0..120).map(rate));
    recording.add(COMMON, "rates.csv", format!("k,at,rate\n{rates}"));

    let scratch = Project::empty();
    let quotes = "SELECT range % 8 AS k, range * 1000 + 50 AS t FROM range(120)";
    duckdb(&[&format!("COPY ({quotes}) TO '{}'", scratch.path("quotes.parquet").display())]);
    recording.keep(COMMON, &scratch, &["quotes.parquet"]);

    let operators =
        [("ledger", "host/cli/tests/guests/ledger"), ("conformance", "sdk/rust/conformance")];
    for (name, folder) in operators {
        recording.add(COMMON, &format!("{name}.wasm"), fs::read(component(folder)).unwrap());
    }
    for case in files_in(&repository("sdk/conformance/cases")).keys() {
        let name = case.file_name().unwrap().to_str().unwrap();
        recording.add("cases", name, fs::read(case).unwrap());
    }
}
