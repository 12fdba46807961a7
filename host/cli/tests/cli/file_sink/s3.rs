//! A store that is down, out of bounds, or written to by a process that was replaced.

use rillgate_test_s3::{BUCKET, S3Server};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::place::Place;
use crate::recovery::rig::{Rig, number, stop};
use crate::support::{Process, Project, Server};

/// Whether the ids are those from 0 on, once each, and how many there are.
const IDS: &str =
    "SELECT count(DISTINCT id) = count(*) AND max(id) + 1 = count(*), count(*) FROM OUTPUT";

fn copying(name: &str, path: &str, source: &str) -> String {
    format!(
        r#"name = "{name}"
parallelism = 1
checkpoints.interval = "100ms"
sources.numbers = {{ type = "generator", {source} }}
sinks.out = {{ type = "file", input = "numbers", path = "{path}", format = "parquet" }}"#
    )
}

fn server_with(s3: &S3Server, prefixes: &[&str]) -> Server {
    let mut server = Server::unstarted();
    server
        .flags
        .extend(prefixes.iter().map(|prefix| format!("--allow-path=s3://{BUCKET}/{prefix}")));
    server.environment.extend(s3.env());
    server.restart();
    server
}

#[test]
fn an_outage_shows_in_the_status_pauses_the_source_and_loses_nothing() {
    let mut s3 = S3Server::start();
    let (server, place) = (server_with(&s3, &["out", "flood"]), Place::on(&s3));
    server.deploy(&copying("trickle", &place.path(), "rate = 200"));
    server.poll("it publishes", "/jobs/trickle", |_| !place.committed().is_empty());
    let flood =
        copying("flood", &format!("s3://{BUCKET}/flood"), r#"padding = "1MiB", rate = 100"#);
    server.deploy(&flood);

    s3.stop();
    let read = |job: &Value| number(&job["records_in"]);
    let (read_before, mut most_read) = (read(&server.job("flood")), 0);
    server.poll("the flood is held up", "/jobs/flood", |job| {
        most_read = most_read.max(read(job));
        job["status"] == "restarting"
    });
    // At its rate it would read 1,500 records while a request is retried.
    assert!(most_read < read_before + 600, "it went from {read_before} to {most_read} MiB");
    let job = server.wait_for_status("trickle", "restarting");
    let failure = job["last_failure"]["message"].as_str().unwrap();
    assert!(failure.contains("sink `out`") && failure.contains(&place.path()), "{failure}");

    s3.restart();
    server.post("/jobs/flood/cancel").is(200);
    let at_return = read(&server.wait_for_status("trickle", "running"));
    server.poll("it reads on", "/jobs/trickle", |job| read(job) > at_return + 50);
    server.post("/jobs/trickle/stop").is(200);
    place.assert_answer(IDS, &json!([[true, read(&server.job("trickle"))]]));
}

#[test]
fn a_server_lets_a_sink_write_only_below_an_allowed_prefix() {
    let s3 = S3Server::start();
    let server = server_with(&s3, &["out"]);
    for outside in ["/other", "/out-old", "/out/../other", "", "-other/out"] {
        let job = copying("job", &format!("s3://{BUCKET}{outside}"), "count = 1");
        let why = if outside.contains("..") { "s3://bucket/prefix" } else { "--allow-path" };
        server.post_job("/jobs", &job).refuses(422, &[why]);
    }
    server.deploy(&copying("job", &format!("s3://{BUCKET}/out/deeper/"), "count = 1"));
    server.wait_for_status("job", "finished");
    let files = Vec::from_iter(Place::on(&s3).committed().into_keys());
    assert!(files.iter().any(|path| path.starts_with("deeper/part-")), "{files:?}");
}

#[test]
fn wrong_keys_and_a_missing_bucket_fail_the_job_before_it_reads() {
    let s3 = S3Server::start();
    for (bucket, secret, why) in
        [(BUCKET, Some("wrong"), "403"), ("absent", None, "does not exist")]
    {
        let project = Project::new(&copying("job", &format!("s3://{bucket}/out"), "count = 1"));
        let mut command = project.run_command(&[]);
        command.envs(s3.env()).envs(secret.map(|secret| ("AWS_SECRET_ACCESS_KEY", secret)));
        Process::spawn(command).wait().exits(1).says(&["sink `out`", bucket, why]);
        assert_eq!([&project.report()["records_in"], &project.report()["restarts"]], [0, 0]);
    }
}

#[test]
fn a_paused_process_publishes_nothing_twice_once_a_second_has_started() {
    let s3 = S3Server::start();
    let (rig, place) = (Rig::on_s3(&s3), Place::on(&s3));
    rig.write("job.toml", copying("job", &place.path(), "rate = 500"));
    let flags = format!("checkpoints.dir=s3://{BUCKET}/checkpoints sinks.out.roll.age=250ms");
    let start_and_publish = || {
        let (before, mut process) = (place.committed().len(), rig.start(&flags));
        process.wait_for("it publishes", |_| place.committed().len() > before + 1);
        process
    };
    let first = start_and_publish();
    first.signal(Signal::STOP);
    let latest = stop(start_and_publish());
    let published = place.committed();

    first.signal(Signal::CONT);
    first.wait().exits(1).says(&["another process has taken over"]);
    assert_eq!(place.committed(), published);
    let count = rig.finish_beyond(&latest, &flags).0.ids.len();
    place.assert_answer(IDS, &json!([[true, count]]));
}
