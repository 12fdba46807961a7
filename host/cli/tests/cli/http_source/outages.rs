//! A job that waits to restart.

use std::fs::{self, File};

use serde_json::json;

use super::rig::{Client, ids, lag, lines, list, metrics, server, text};
use crate::support::wait_until;

#[test]
fn an_outage_shows_with_its_cause_and_uses_up_no_attempts() {
    let (server, job) = server();
    let job = job.with("sources.events.path", server.path("requests"));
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
    assert!(metrics(&server).contains("job_status{job=\"clicks\",status=\"restarting\"} 1"));
    client.send(lines(9..10)).refuses(503, &["`clicks` is restarting"]);

    lock.unlock().unwrap();
    server.wait_for_status("clicks", "running");
    client.send(lines(2..4)).is(200);
    server.post("/jobs/clicks/stop").is(200);
    assert_eq!(ids(&server.committed("out")), [0, 1, 2, 3]);
}

#[test]
fn a_restarting_job_takes_requests_up_to_its_backlog_and_shows_their_lag() {
    let (server, job) = server();
    let job = job.with("sources.events.max_backlog", "1KiB").with("restart.delay", "1h");
    server.deploy(&job.with("checkpoints.interval", "1h").with("parallelism", 1).toml());
    let client = Client::of(&server.url);
    client.send(json!({ "id": 0, "fills a buffer": "x".repeat(4 << 20) }).to_string()).is(200);
    // Only a restart makes up for output that is lost before its checkpoint.
    wait_until("there is hidden output", || {
        let files = fs::read_dir(server.path("out")).into_iter().flatten().flatten();
        let mut hidden =
            files.filter(|file| file.file_name().to_string_lossy().ends_with(".pending"));
        hidden.any(|file| fs::remove_file(file.path()).is_ok())
    });
    server.post("/jobs/clicks/checkpoints").is(409);
    server.wait_for_status("clicks", "restarting");

    client.send(lines(1..205)).is(200);
    client.send(lines(900..901)).is(429);
    assert!(lag(&server.job("clicks")).as_u64() >= Some(204));
    server.post("/jobs/clicks/stop").is(200);
    server.post("/jobs/clicks/start").is(200);
    server.post("/jobs/clicks/stop?drain=true").is(200);
    assert_eq!(ids(&server.committed("out")), Vec::from_iter(0..205));
}
