//! Partitioned Parquet, after kills and at changing parallelism, against DuckDB.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use rillgate_test_s3::S3Server;
use serde_json::json;

use super::place::Place;
use crate::recovery::rig::{Rig, was_killed};
use crate::support::wait_until;

/// Running totals of 8 keys, with 288 records to a day.
const TOTALS: &str = r#"
[sources.numbers]
type = "generator"
keys = 8
splits = 4
rate = 1000
start = "2025-01-01T00:00:00Z"
step = "5m"
time = { field = "ts", max_delay = "0s" }

[operators.ledger]
use = LEDGER
input = "numbers"
key = "key"

[sinks.out]
type = "file"
input = "ledger"
path = "PATH"
format = "parquet"
partition_by = [{ time = "date" }, "key"]
roll = { age = "150ms" }
"#;

/// The rows that there are, those that are missing, and those that should not be there.
const VERDICT: &str = "
    WITH expected AS (
        SELECT id, id % 8, count(*) OVER running, sum(id) OVER running,
               (TIMESTAMP '2025-01-01' + to_minutes(5 * id))::DATE
        FROM range(COUNT) AS ids(id)
        WINDOW running AS (PARTITION BY id % 8 ORDER BY id)
    ), found AS MATERIALIZED (SELECT id, key, count, sum, date::DATE FROM OUTPUT)
    SELECT (SELECT count(*) FROM found),
           (SELECT count(*) FROM (FROM expected EXCEPT ALL FROM found)),
           (SELECT count(*) FROM (FROM found EXCEPT ALL FROM expected))";

/// What the files of one subtask and one commit have in common.
fn commit_of(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap()
}

/// Kills the job as it writes files, and says whether its recovery had to finish that commit.
fn kill_amid_a_commit(rig: &Rig, place: &Place, flags: &str) -> bool {
    rig.crash_at("recovery:1", flags);
    let earlier = place.all_files();
    let is_new = |path: &String| !earlier.contains_key(path) && !path.ends_with(".published");
    let mut process = rig.start(flags);
    process.wait_for("it writes files", |_| {
        place.all_files().keys().filter(|p| is_new(p)).count() > 2
    });
    was_killed(process.kill());

    let left = Vec::from_iter(place.all_files().into_keys().filter(is_new));
    rig.crash_at("recovery:1", flags);
    let mut finished =
        place.committed().into_keys().filter(|path| is_new(path) && !left.contains(path));
    finished.any(|path| {
        left.iter().any(|begun| begun.ends_with(".pending") || commit_of(begun) == commit_of(&path))
    })
}

fn assert_exact_after_kills(rig: &Rig, place: &Place) {
    rig.edit(&TOTALS.replace("PATH", &place.path()));
    let mut random = fastrand::Rng::with_seed(1);
    let mut seen = BTreeMap::new();
    let mut assert_unchanged = || {
        let now = place.committed();
        assert!(seen.iter().all(|(path, version)| now.get(path) == Some(version)));
        seen = now;
    };
    let points = ["metadata:3", "commit:1", "snapshot:4", "barrier:20", "metadata:1", "commit:2"];
    for (round, point) in points.into_iter().enumerate() {
        let mode = ["aligned", "unaligned"][round % 2];
        let flags =
            |step| format!("checkpoints.mode={mode} parallelism={}", 1 + (2 * round + step) % 3);
        rig.crash_at(point, &flags(0));
        assert_unchanged();

        let (before, mut process) = (rig.head(), rig.start(&flags(1)));
        process.wait_for("it completes a checkpoint", |_| rig.head() > before);
        thread::sleep(Duration::from_millis(random.u64(..250)));
        was_killed(process.kill());
        assert_unchanged();
    }
    for flags in ["parallelism=4", "parallelism=1"] {
        wait_until("a kill cuts a commit short", || kill_amid_a_commit(rig, place, flags));
        assert_unchanged();
    }
    let count = rig.finish("").ids.len();
    assert_unchanged();

    assert!(!place.all_files().keys().any(|path| path.ends_with(".pending")));
    place.assert_answer(&VERDICT.replace("COUNT", &count.to_string()), &json!([[count, 0, 0]]));
    println!("{count} records in {} files", place.committed().len());
}

#[test]
fn duckdb_finds_the_exact_answer_in_a_folder_after_kills() {
    let rig = Rig::ledger();
    assert_exact_after_kills(&rig, &Place::Folder(rig.path("out")));
}

#[test]
fn duckdb_finds_the_exact_answer_on_s3_after_kills() {
    let server = S3Server::start();
    assert_exact_after_kills(&Rig::on_s3(&server), &Place::on(&server));
}
