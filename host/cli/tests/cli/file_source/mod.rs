//! The file source, as whole jobs use it.

mod dates;
mod follow;
mod ordered;
mod s3;

use std::collections::BTreeMap;
use std::ops::Range;

use crate::recovery::rig::{Rig, number};

const KEYS: u64 = 4;

/// Running totals per key of what a source with these `settings` reads.
fn totals(settings: &str) -> String {
    format!(
        r#"
operators.ledger = {{ use = LEDGER, input = "files", key = "key" }}
sinks.entries = {{ type = "file", input = "ledger", path = "entries" }}

[sources.files]
type = "file"
{settings}"#
    )
}

/// A record's time is its id, in milliseconds.
fn lines(ids: Range<u64>) -> String {
    ids.map(|id| format!("{{\"id\":{id},\"key\":{}}}\n", id % KEYS)).collect()
}

fn committed_ids(rig: &Rig) -> Vec<u64> {
    let mut ids =
        Vec::from_iter(rig.committed("entries").records().iter().map(|e| number(&e["id"])));
    ids.sort_unstable();
    ids
}

/// Asserts that the ids up to `count` were each counted once, and in order.
#[track_caller]
fn assert_counted_in_order(rig: &Rig, count: u64) {
    assert_eq!(committed_ids(rig), Vec::from_iter(0..count));
    for entry in rig.committed("entries").records() {
        assert_eq!(number(&entry["count"]), number(&entry["id"]) / KEYS + 1, "{entry}");
    }
}

/// Counts all records per 100 ms.
fn windows(settings: &str) -> String {
    format!(
        r#"
operators.window = {{ use = "window", input = "files", key = [], config = {{ size = "100ms", bounds = "millis", aggregates.records = "count()" }} }}
sinks.windows = {{ type = "file", input = "window", path = "windows" }}

[sources.files]
type = "file"
{settings}"#
    )
}

/// The count of each committed window, by its start.
fn committed_windows(rig: &Rig) -> BTreeMap<u64, u64> {
    let (mut counts, windows) = (BTreeMap::new(), rig.committed("windows").records());
    for window in windows {
        let start = number(&window["window_start"]);
        assert_eq!(counts.insert(start, number(&window["records"])), None, "{start} fired twice");
    }
    counts
}

/// What [`committed_windows`] holds once the ids up to `count` are done with.
fn full_windows(count: u64) -> BTreeMap<u64, u64> {
    (0..count).step_by(100).map(|start| (start, 100)).collect()
}
