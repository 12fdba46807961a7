//! The jobs that these tests deploy, and the steps and readings that they share.

mod books;
mod definition;
mod raw;
mod tail;

use std::path::PathBuf;

pub(super) use books::Books;
pub(crate) use definition::Definition;
pub(crate) use raw::RawRequest;
use serde_json::Value;
pub(super) use tail::Tail;

pub(super) use crate::recovery::rig::{
    Oracle, assert_same, by_key, files_in, ids_of, node, number, was_killed,
};
use crate::support::{Api, Server, component};

pub(super) fn ledger() -> PathBuf {
    component("host/cli/tests/guests/ledger")
}

pub(crate) fn witness() -> PathBuf {
    component("host/cli/tests/guests/witness")
}

/// A server that holds the operator `ledger`.
pub(super) fn with_ledger() -> Server {
    let server = Server::start();
    server.upload("ledger", &ledger());
    server
}

/// A server that holds the operator `witness`.
pub(super) fn with_witness() -> Server {
    let server = Server::start();
    server.upload("witness", &witness());
    server
}

#[track_caller]
pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

#[track_caller]
pub(super) fn real(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// One member of each object of a list.
#[track_caller]
pub(super) fn each(objects: &Value, member: &str) -> Vec<Value> {
    list(objects).iter().map(|object| object[member].clone()).collect()
}

/// All that a job's log holds, oldest first.
pub(super) fn whole_log(api: &Api, job: &str) -> Vec<Value> {
    let mut lines: Vec<Value> = Vec::new();
    loop {
        let after = lines.last().map_or(0, |line| number(&line["id"]));
        let page = api.read(&format!("/jobs/{job}/logs?level=debug&limit=1000&after={after}"));
        lines.extend_from_slice(list(&page["lines"]));
        if list(&page["lines"]).len() < 1000 {
            return lines;
        }
    }
}

/// Waits until a line of a job's log holds `words`, and returns that line.
#[track_caller]
pub(crate) fn wait_for_log(api: &Api, job: &str, words: &str) -> Value {
    let find = |log: &Value| {
        list(&log["lines"]).iter().find(|line| text(&line["message"]).contains(words)).cloned()
    };
    let route = format!("/jobs/{job}/logs?limit=1000");
    let log = api.poll(format_args!("`{job}` logs {words:?}"), &route, |log| find(log).is_some());
    find(&log).unwrap()
}

/// The method and path of each operation of an OpenAPI document.
pub(super) fn operations(document: &Value) -> Vec<(String, String)> {
    let paths = document["paths"].as_object().unwrap().iter();
    let operations = paths.flat_map(|(path, item)| {
        item.as_object().unwrap().keys().map(|method| (method.to_uppercase(), path.clone()))
    });
    operations.collect()
}
