//! Objects on a real S3 server.

use std::fs;
use std::ops::Range;
use std::process::Command;

use rillgate_storage::{Bucket, S3Settings};
use rillgate_test_s3::{BUCKET, S3Server};

use super::{KEYS, assert_counted_in_order, committed_ids, lines, totals};
use crate::file_sink::duckdb;
use crate::recovery::rig::{Rig, number};
use crate::support::Server;

fn put(server: &S3Server, key: &str, contents: impl AsRef<[u8]>) {
    let bucket = Bucket::new(BUCKET, &S3Settings::from_vars(server.env())).unwrap();
    bucket.put(key, &mut contents.as_ref()).unwrap();
}

fn reading(server: &S3Server, glob: &str, settings: &str) -> Rig {
    let rig = Rig::on_s3(server);
    rig.edit(&totals(&format!("path = 's3://{BUCKET}/{glob}'\n{settings}")));
    rig
}

/// Has DuckDB write the records of `ids` in the format that `name` implies.
fn written_by_duckdb(rig: &Rig, name: &str, Range { start, end }: Range<u64>) -> Vec<u8> {
    let rows = format!("SELECT id, id % {KEYS} AS key FROM range({start}, {end}) AS ids(id)");
    duckdb(&[&format!("COPY ({rows}) TO '{}'", rig.path(name).display())]);
    fs::read(rig.path(name)).unwrap()
}

#[test]
fn plain_compressed_and_parquet_objects_are_read_once_through_kills() {
    let server = S3Server::start();
    let rig = reading(&server, "in/*/part*", "ordered = true\ntypes = { id = 'int', key = 'int' }");
    put(&server, "in/1/part.jsonl", lines(0..500));
    rig.write("plain", lines(500..1000));
    let packed = Command::new("gzip").arg("-c").arg(rig.path("plain")).output().unwrap().stdout;
    put(&server, "in/2/part.jsonl.gz", packed);
    put(&server, "in/3/part.csv.zst", written_by_duckdb(&rig, "a.csv.zst", 1000..1500));
    put(&server, "in/4/part.parquet", written_by_duckdb(&rig, "a.parquet", 1500..2000));
    // Too large for one request.
    put(&server, "in/10/part.jsonl", lines(2000..30_000));
    put(&server, "in/10/other.jsonl", lines(0..1));

    let mut kills = 0;
    while committed_ids(&rig).len() < 2100 {
        kills += 1;
        rig.crash(&format!("sources.files.rate=1000 parallelism={}", 1 + kills % 3));
    }
    rig.run("").exits(0);
    assert_counted_in_order(&rig, 30_000);
}

#[test]
fn an_object_that_was_replaced_under_its_position_is_noticed() {
    let server = S3Server::start();
    let rig = reading(&server, "in/a.jsonl", "rate = 200");
    put(&server, "in/a.jsonl", lines(0..10_000));
    rig.crash("");
    put(&server, "in/a.jsonl", lines(1..10_001));
    rig.run("").exits(1).says(&[&format!("s3://{BUCKET}/in/a.jsonl"), "changed or replaced"]);
}

#[test]
fn a_job_that_would_read_its_own_objects_or_none_is_refused() {
    let server = S3Server::start();
    reading(&server, "none/*.csv", "").run("").exits(2).says(&["no object matches", "none/*.csv"]);
    let rig = reading(&server, "lake", "");
    put(&server, "lake/a.jsonl", lines(0..1));
    for own in ["checkpoints.dir", "sinks.entries.path"] {
        rig.run(&format!("{own}=s3://{BUCKET}/lake/own")).exits(2).says(&["would read"]);
    }
}

#[test]
fn a_server_follows_an_allowed_prefix_through_an_outage() {
    let (mut s3, mut server) = (S3Server::start(), Server::unstarted());
    server.flags.push(format!("--allow-path=s3://{BUCKET}/in"));
    server.environment.extend(s3.env());
    server.restart();
    let job = |prefix: &str| {
        format!(
            r#"name = "copy"
checkpoints.interval = "50ms"
sources.files = {{ type = "file", path = "s3://{BUCKET}/{prefix}", follow = true, poll_interval = "50ms" }}
sinks.out = {{ type = "file", input = "files", path = {:?} }}"#,
            server.path("out")
        )
    };
    server.post_job("/jobs", &job("in-other")).refuses(422, &["--allow-path"]);
    server.deploy(&job("in"));
    let wait_for_ids = |count: u64| {
        let records = || server.committed("out").records();
        server.poll("it copies", "/jobs/copy", |_| records().len() as u64 >= count);
        let mut ids = Vec::from_iter(records().iter().map(|record| number(&record["id"])));
        ids.sort_unstable();
        assert_eq!(ids, Vec::from_iter(0..count));
    };
    put(&s3, "in/b.jsonl", lines(0..100));
    wait_for_ids(100);

    s3.stop();
    let failure = server.wait_for_status("copy", "restarting")["last_failure"].to_string();
    assert!(failure.contains(&format!("s3://{BUCKET}/in")), "{failure}");
    s3.restart();
    put(&s3, "in/a.jsonl", lines(100..200));
    wait_for_ids(200);
}
