//! A job that waits to restart, and a disk without room.

use std::fs::{self, File};

use rillgate_test_s3::{BUCKET, S3Server};
use serde_json::json;

use super::rig::{Client, copying, ids, lag, lines, list, metrics, serve, server, start, text};
use crate::support::{Project, Server, wait_until};

#[test]
fn an_outage_shows_with_its_cause_and_uses_up_no_attempts() {
    let (server, job) = server();
    let job = job.with("sources.events.dir", server.path("requests"));
    let restart = json!({ "attempts": 1, "delay": "10ms", "max_delay": "10ms" });
    server.deploy(&job.with("restart", restart).toml());
    let client = Client::of(&server.url);
    client.send(lines(0..2)).is(200);
    server.post("/jobs/clicks/stop").is(200);
    let files = fs::read_dir(server.path("requests")).unwrap().map(|entry| entry.unwrap().path());
    let mut locks = files.filter(|file| file.extension().unwrap() == "lock");
    let lock = File::open(locks.next().unwrap()).unwrap();
    lock.lock().unwrap();

    assert_eq!(server.post("/jobs/clicks/start").is(200).json()["status"], "restarting");
    server.poll("it has tried often", "/jobs/clicks", |job| {
        assert_eq!(job["status"], "restarting");
        job["restarts"].as_u64() > Some(5)
    });
    let listed = server.read("/jobs");
    let cause = text(&list(&listed["jobs"])[0]["last_failure"]["message"]);
    assert!(cause.starts_with("source `events`: another job or process is using"), "{cause}");
    assert!(metrics(&server).contains("job_status{job_name=\"clicks\",status=\"restarting\"} 1"));
    client.send(lines(9..10)).refuses(503, &["`clicks` is restarting"]);

    lock.unlock().unwrap();
    server.wait_for_status("clicks", "running");
    client.send(lines(2..4)).is(200);
    server.post("/jobs/clicks/stop").is(200);
    assert_eq!(ids(&server.committed("out")), [0, 1, 2, 3]);
}

#[test]
fn a_store_that_is_down_shows_while_requests_are_taken_up_to_the_backlog() {
    let (mut s3, mut server) = (S3Server::start(), Server::unstarted());
    let location = format!("s3://{BUCKET}/clicks");
    server.flags = vec!["--allow-path".to_owned(), location.clone()];
    server.environment.extend(s3.env());
    let (server, job) = serve(server);
    let job = job.with("checkpoints.dir", &location).with("checkpoints.tolerable_failures", 0);
    let restart = json!({ "attempts": 1, "delay": "10ms", "max_delay": "10ms" });
    server.deploy(&job.with("restart", restart).with("sources.events.max_backlog", "1KiB").toml());
    let client = Client::of(&server.url);
    client.send(lines(0..2)).is(200);
    wait_until("they are committed", || ids(&server.committed("out")) == [0, 1]);

    s3.stop();
    client.send(lines(2..4)).is(200);
    let shown = server.wait_for_status("clicks", "restarting");
    assert!(text(&shown["last_failure"]["message"]).contains(&location), "{shown}");
    client.send(lines(4..204)).is(200);
    client.send(lines(900..901)).refuses(429, &["`max_backlog`"]);
    assert_eq!(*lag(&server.job("clicks")), 200);
    server.poll("it has tried more often than `attempts`", "/jobs/clicks", |job| {
        assert_eq!(job["status"], "restarting");
        job["restarts"].as_u64() > Some(1)
    });

    s3.restart();
    server.wait_for_status("clicks", "running");
    server.post("/jobs/clicks/stop?drain=true").is(200);
    assert_eq!(ids(&server.committed("out")), Vec::from_iter(0..204));
}

#[test]
fn a_request_that_finds_the_disk_full_gets_503_and_may_be_sent_again() {
    let job = copying("out".as_ref()).with("checkpoints.interval", "1h");
    let project = Project::new(&job.toml());
    let (process, client) = start(&project, &["--drain"]);
    client.insist("small", &lines(0..2));
    process.limit_file_size(Some(1 << 20));
    let large = json!({ "id": 2, "padding": "x".repeat(2 << 20) }).to_string();
    client.send_as("large", large.clone()).refuses(503, &["could not be stored"]);
    process.limit_file_size(None);
    assert_eq!(client.send_as("large", large).is(200).json()["duplicate"], false);
    process.stop().exits(0).says(&["cannot use the log of requests"]);
    assert_eq!(ids(&project.committed("out")), [0, 1, 2]);
}
