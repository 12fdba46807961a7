//! What a source takes and what it refuses: tokens, bodies, keys and limits.

use std::process::Command;

use reqwest::Method;
use serde_json::json;

use super::rig::{Client, ROUTE, RawRequest, TOKEN, ids, lines, server};
use crate::recovery::rig::files_in;
use crate::support::{Answer, Api};

#[test]
fn only_its_own_token_opens_a_source_and_that_opens_nothing_else() {
    let (mut server, job) = server();
    server.deploy(&job.toml());
    let client = Client::of(&server.url);
    for wrong in [&server.token, &TOKEN[1..], &format!("{TOKEN}0"), ""] {
        let answer = Client(Api::new(&server.url, wrong, Vec::new())).send(lines(1..2));
        answer.refuses(401, &["the source's own `token`"]);
        assert_eq!(answer.header("www-authenticate"), Some("Bearer"));
    }
    let anonymous = server.anonymous(Method::POST, &format!("/api/v1{ROUTE}")).body(lines(1..2));
    Answer::to(anonymous).refuses(401, &["there is no token"]);
    client.0.get("/jobs/clicks").is(401);
    client.0.post("/jobs/clicks/stop").is(401);
    client.0.post("/jobs/other/sources/events").is(401);
    client.0.post("/jobs/clicks/sources/out").refuses(404, &["no `http` source `out`"]);
    server.post("/jobs/other/sources/events").refuses(404, &["no job `other`"]);

    assert_eq!(client.send(lines(0..1)).is(200).json(), json!({"records": 1, "duplicate": false}));
    assert!(!server.post("/jobs/clicks/stop").is(200).text.contains(TOKEN));
    assert_eq!(ids(&server.committed("out")), [0]);
    assert!(!server.kill().stderr.contains(TOKEN));
    for file in files_in(&server.project.path("")).into_keys() {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains(TOKEN));
    }
}

#[test]
fn a_source_without_a_secret_token_or_with_a_forbidden_folder_is_a_bad_job() {
    let (server, job) = server();
    let deploy = |setting, value| server.post_job("/jobs", &job.with(setting, value).toml());
    deploy("sources.events", json!({ "type": "http" })).refuses(422, &["`token`", "{ env ="]);
    deploy("sources.events.token", json!("plain")).refuses(422, &["from the environment"]);
    deploy("sources.events.dir", json!(server.project.path("elsewhere")))
        .refuses(422, &["--allow-path"]);
    deploy("sources.events.dir", json!("s3://bucket/log")).refuses(422, &["on this machine"]);
}

#[test]
fn a_request_is_taken_whole_or_refused_whole() {
    let (server, job) = server();
    server.deploy(&job.toml());
    let client = Client::of(&server.url);
    let encoded = |encoding, body: Vec<u8>| {
        Answer::to(client.request(body).header("Content-Encoding", encoding))
    };
    client.send("\u{feff}{\"id\":0}\r\n\r\n{\"id\":1}").is(200);
    client.send("[\n  {\n    \"id\": 2\n  },\n  {\"id\":3}\n]\n").is(200);
    client.send("{\n  \"id\": 4\n}").is(200);
    server.write("five.jsonl", lines(5..7));
    let gzipped = Command::new("gzip").arg("-c").arg(server.path("five.jsonl")).output().unwrap();
    encoded("gzip", gzipped.stdout).is(200);
    assert_eq!(client.send("").is(200).json()["records"], 0);

    client.send(lines(90..92) + "{\"id\":\n").refuses(400, &["line 3: ", "no record"]);
    client.send(lines(90..91) + &"[".repeat(300)).refuses(400, &["line 2: ", "200 levels"]);
    encoded("gzip", lines(90..91).into()).refuses(400, &["gzip"]);
    encoded("br", lines(90..91).into()).refuses(415, &["gzip"]);
    Answer::to(client.request(lines(90..91)).query(&[("key", "a")])).refuses(400, &["`key`"]);

    server.post("/jobs/clicks/stop").is(200);
    let mut output = Vec::from_iter(server.committed("out").lines().map(|it| format!("{it}\n")));
    output.sort();
    assert_eq!(output.concat(), lines(0..7));
}

#[test]
fn a_key_makes_a_request_count_once() {
    let (server, job) = server();
    server.deploy(&job.toml());
    let client = Client::of(&server.url);
    client.send_as("a", "{").is(400);
    for duplicate in [false, true] {
        let receipt = client.send_as("a", lines(0..2)).is(200).json();
        assert_eq!(receipt, json!({ "records": 2, "duplicate": duplicate }));
    }
    client.send_as("a", lines(2..4)).refuses(422, &["other records"]);
    client.send_as(&"k".repeat(255), lines(0..1)).is(200);
    for bad in ["", &"k".repeat(256)] {
        client.send_as(bad, lines(2..4)).refuses(400, &["`Idempotency-Key`"]);
    }
    server.post("/jobs/clicks/stop").is(200);
    assert_eq!(ids(&server.committed("out")), [0, 0, 1]);
}

#[test]
fn a_record_that_would_fail_the_source_is_refused_or_follows_on_error() {
    let (server, job) = server();
    let job = job.with("sources.events.time", json!({ "field": "at", "max_delay": "1s" }));
    server.deploy(&job.toml());
    let client = Client::of(&server.url);
    let good = "{\"id\":0,\"at\":\"2025-01-01T00:00:00Z\"}\n";
    for (bad, cause) in [
        ("{\"id\":1}", "no time field `at`"),
        ("{\"at\":\"noon\"}", "noon"),
        ("7", "no JSON object"),
    ] {
        client.send(format!("{good}\n{bad}")).refuses(400, &["line 3: ", cause]);
    }

    let letters = json!({ "type": "file", "input": "events.errors", "path": server.path("dead") });
    let job = job.with("sources.events.on_error", "dead-letter").with("sinks.dead", letters);
    server.put_job("/jobs/clicks", &job.toml()).is(200);
    client.send(format!("{good}{{\"id\":1}}")).is(200);
    assert_eq!(server.post("/jobs/clicks/stop").is(200).json()["errors"], 1);
    assert_eq!(ids(&server.committed("out")), [0]);
    let letter = server.committed("dead").records().remove(0).to_string();
    assert!(letter.contains("posted record 2") && letter.contains(r#"{"id":1}"#), "{letter}");
}

#[test]
fn a_body_may_have_16_mib_and_no_more() {
    let (server, job) = server();
    server.deploy(&job.toml());
    let client = Client::of(&server.url);
    let record = format!("\"{}\"", "x".repeat((16 << 20) - 2));
    client.send(record.clone()).is(200);
    let line = format!("POST /api/v1{ROUTE}");
    let announced = format!("Content-Length: {}", (16 << 20) + 1);
    assert_eq!(RawRequest::begin(&client.0, &line, &[&announced]).status(), 413);
    // This client reads no answer before it has sent all.
    client.send(record.repeat(2)).refuses(413, &["16.0 MiB"]);
    Answer::to(server.request(Method::POST, ROUTE).body(record.clone())).is(401);
    server.post("/jobs/clicks/stop?drain=true").is(200);
    assert!(server.committed("out").lines().eq([&record]));
}

#[test]
fn a_flood_is_turned_away_and_leaves_the_rest_of_the_api_open() {
    for (count, length, why) in [(256, 100, "256 requests"), (16, 16 << 20, "as it can hold")] {
        let (server, job) = server();
        server.deploy(&job.toml());
        let (client, line) = (Client::of(&server.url), format!("POST /api/v1{ROUTE}"));
        let headers = [&format!("Content-Length: {length}"), "Expect: 100-continue"];
        let mut held =
            Vec::from_iter((0..count).map(|_| RawRequest::begin(&client.0, &line, &headers)));
        assert!(held.iter_mut().all(|request| request.status() == 100));
        client.send(lines(9..10)).refuses(429, &[why]);
        server.get("/jobs/clicks").is(200);
        held.pop();
        client.insist("a", &lines(0..1));
        server.post("/jobs/clicks/stop").is(200);
        assert_eq!(ids(&server.committed("out")), [0]);
    }
}
