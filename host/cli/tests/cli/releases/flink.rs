//! A savepoint that Flink took of a packaged job.

use std::fs;

use super::release::lines_of;
use super::{Recording, Release};
use crate::flink::rig::{Cluster, package};
use crate::recovery::rig::assert_same;
use crate::support::comparable;

const JOB: &str = "flink.toml";

pub(super) fn record(recording: &mut Recording) {
    let whole = recording.rig(JOB);
    whole.run("").exits(0);
    let expected = comparable(whole.committed("lines").records());
    recording.add("flink", "expected-on-flink.jsonl", expected.join("\n"));

    let rig = recording.rig(JOB);
    package(&rig, &["sources.events.rate=40", "sources.rates.rate=4", "sources.quotes.rate=4"])
        .exits(0);
    let job = Cluster::shared().submit(&rig);
    let savepoint = job.advances(15).stop(&rig.path("saved"), false);
    fs::rename(savepoint.trim_start_matches("file:"), rig.path("savepoint")).unwrap();
    assert_eq!(rig.committed("lines").lines().count(), 0);
    recording.keep("flink", &rig, &["savepoint"]);
}

#[test]
fn its_savepoint_resumes_on_flink() {
    for release in Release::all() {
        let rig = release.rig(JOB, "flink");
        package(&rig, &[]).exits(0);
        let savepoint = rig.path("savepoint").display().to_string();
        Cluster::shared().run(&rig, &["-s", &savepoint, "-p", "3"]).finishes();
        let found = comparable(rig.committed("lines").records());
        assert_same("results", found, lines_of(&rig, "expected-on-flink.jsonl"));
    }
}
