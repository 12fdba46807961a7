//! A checkpoint with records in flight and pending commits, and a savepoint.

use serde_json::Value;

use super::release::{COMMON, lines_of};
use super::{Recording, Release};
use crate::file_sink::duckdb;
use crate::recovery::rig::{Rig, assert_same, node, number};
use crate::server::rig::list;
use crate::support::comparable;

const JOB: &str = "engine.toml";
const OUTPUTS: [&str; 3] = ["lines", "table", "lake"];

/// With these the job takes twelve seconds, and `ledger` is the slowest node.
const SLOWLY: &str = "sources.events.rate=100 sources.rates.rate=10 sources.quotes.rate=10 \
                      operators.ledger.config.work=4000000";

fn results(rig: &Rig) -> Vec<String> {
    let rows = |reader: &str, files: &str| {
        format!("SELECT to_json(it) FROM {reader}('{}') AS it", rig.path(files).display())
    };
    let tables =
        duckdb(&[&rows("read_csv", "table/*/*.csv.gz"), &rows("read_parquet", "lake/*.parquet")]);
    comparable(
        rig.committed("lines").records().into_iter().chain(tables.iter().flat_map(list).cloned()),
    )
}

#[track_caller]
fn assert_finishes_exactly(rig: &Rig, flags: &str) {
    rig.run(flags).exits(0);
    assert_same("results", results(rig), lines_of(rig, "expected.jsonl"));
}

/// Or the fixture would guard less than it seems to.
fn assert_is_midway(snapshot: &Value) {
    for node in list(&snapshot["nodes"]).iter().filter(|node| node["kind"] == "operator") {
        assert!(number(&node["state_bytes"]) > 0, "{node}");
    }
    assert!((200..1000).contains(&number(&node(snapshot, "events")["records_out"])), "{snapshot}");
}

pub(super) fn record(recording: &mut Recording) {
    let whole = recording.rig(JOB);
    whole.run("").exits(0);
    recording.add(COMMON, "expected.jsonl", results(&whole).join("\n"));

    let crashed = recording.rig(JOB);
    crashed.crash_at("metadata:5", SLOWLY);
    recording.keep("crashed", &crashed, &["checkpoints"]);
    recording.keep("crashed", &crashed, &OUTPUTS);

    let saved = recording.rig(JOB);
    let mut process = saved.start(&format!("{SLOWLY} --savepoint savepoint"));
    process.wait_for("it is midway", |_| saved.head() >= Some(5));
    process.stop().exits(3);
    recording.keep("saved", &saved, &["savepoint"]);
    recording.keep("saved", &saved, &OUTPUTS);
}

#[test]
fn its_job_gives_the_same_results() {
    for release in Release::all() {
        assert_finishes_exactly(&release.rig(JOB, COMMON), "");
    }
}

#[test]
fn its_checkpoint_resumes_with_records_in_flight_and_pending_commits() {
    for release in Release::all() {
        for parallelism in [2, 3] {
            let rig = release.rig(JOB, "crashed");
            let checkpoint = rig.inspect_head();
            assert_is_midway(&checkpoint);
            assert!(number(&node(&checkpoint, "ledger")["in_flight_records"]) > 0);
            for sink in OUTPUTS {
                assert!(number(&node(&checkpoint, sink)["pending_commits"]) > 0, "{sink}");
            }
            assert_finishes_exactly(&rig, &format!("parallelism={parallelism}"));
        }
    }
}

#[test]
fn its_savepoint_resumes() {
    for release in Release::all() {
        let rig = release.rig(JOB, "saved");
        assert_is_midway(&rig.inspect("savepoint"));
        assert_finishes_exactly(&rig, "--from savepoint parallelism=1");
    }
}
