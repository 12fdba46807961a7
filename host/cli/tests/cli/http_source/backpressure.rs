//! A job that falls behind: its lag shows, and its clients are slowed down.

use serde_json::json;

use super::rig::{Client, STALLED, ids, lag, lines, metrics, server, wait_for_log, witness};
use crate::support::wait_until;

#[test]
fn a_full_backlog_gives_429_until_the_job_has_caught_up() {
    let (server, job) = server();
    let job = job.with("sources.events.max_backlog", "1KiB");
    server.deploy(&job.with("sources.events.rate", STALLED).toml());
    let client = Client::of(&server.url);
    client.send_as("first", lines(0..50)).is(200);
    client.send_as("second", lines(50..200)).is(200);
    let answer = client.send_as("third", lines(200..210));
    answer.refuses(429, &["`max_backlog`"]);
    assert_eq!(answer.header("retry-after"), Some("1"));
    assert_eq!(client.send_as("second", lines(50..200)).is(200).json()["duplicate"], true);

    server.poll("the lag shows", "/jobs/clicks", |job| lag(job) == 199);
    assert!(
        metrics(&server)
            .contains("node_source_lag_records{job_name=\"clicks\",node=\"events\"} 199")
    );
    let mut jobs = server.project.command(&["jobs", "clicks", "--server", &server.url]);
    let table = jobs.env("RILLGATE_TOKEN", &server.token).output().unwrap().stdout;
    assert!(String::from_utf8(table).unwrap().contains(" 199 "));

    server.put_job("/jobs/clicks", &job.toml()).is(200);
    assert_eq!(client.insist("third", &lines(200..210))["duplicate"], false);
    server.poll("the lag is gone", "/jobs/clicks", |job| lag(job) == 0);
    server.post("/jobs/clicks/stop").is(200);
    assert_eq!(ids(&server.committed("out")), Vec::from_iter(0..210));
}

#[test]
fn a_stuck_operator_slows_the_clients_down() {
    let (server, job) = server();
    server.upload("witness", &witness());
    let stuck = json!({
        "use": "witness",
        "input": "events",
        "key": "id",
        "limits": { "call": "1h" },
        "config": { "role": "pass", "obeys": "do" },
    });
    let job = job.with("operators.stuck", stuck).with("sinks.out.input", "stuck");
    server.deploy(&job.with("sources.events.max_backlog", "64KiB").toml());
    let client = Client::of(&server.url);
    client.send(r#"{"id":0,"do":"sleep 3600"}"#).is(200);
    wait_for_log(&server, "clicks", "falling asleep");
    let same_key = lines(0..1).repeat(10_000);
    wait_until("the source is held back", || {
        client.send(same_key.clone()).status == 429
            && server.job("clicks")["nodes"][0]["backpressure"].as_f64() > Some(0.5)
    });
    assert!(lag(&server.job("clicks")).as_u64() > Some(7000));
}
