//! Settings from the server's environment, which are never shown or stored.

use std::fs;

use reqwest::Method;
use serde_json::json;

use super::rig::{Definition, files_in, wait_for_log, witness};
use crate::support::{Answer, Server};

const SECRET: &str = "correct-horse-battery";

fn keeping_a_secret() -> Server {
    let mut server = Server::unstarted();
    server.flags = ["--allow-env", "PASSWORD", "--allow-env", "UNSET"].map(String::from).into();
    server.environment.extend(["PASSWORD", "OTHER"].map(|name| (name, SECRET.to_owned())));
    server.restart();
    server.upload("witness", &witness());
    server
}

/// Asserts that no reading of these jobs holds the secret, nor the server's log or any file.
fn assert_never_shown_or_stored(mut server: Server, jobs: &[&str]) {
    let parts = ["", "/logs?level=debug", "/checkpoints", "/savepoints", "/snapshots"];
    let of_jobs = jobs.iter().flat_map(|job| parts.map(|part| format!("/jobs/{job}{part}")));
    for route in of_jobs.chain(["/server", "/jobs", "/operators"].map(String::from)) {
        let reading = server.read(&route).to_string();
        assert!(!reading.contains(SECRET), "{route}: {reading}");
    }
    let metrics = Answer::to(server.anonymous(Method::GET, "/metrics").bearer_auth(&server.token));
    assert!(!metrics.is(200).text.contains(SECRET));
    let log = server.kill().stderr;
    assert!(!log.contains(SECRET), "{log}");
    for file in files_in(&server.project.path("")).into_keys() {
        let contents = fs::read(&file).unwrap();
        assert!(!String::from_utf8_lossy(&contents).contains(SECRET), "{file:?} holds it");
    }
}

#[test]
fn a_connectors_warning_reaches_the_jobs_log_without_its_secrets() {
    let mut server = Server::unstarted();
    server.flags.push("--allow-env=FOLDER".to_owned());
    server.environment.push(("FOLDER", server.path(SECRET).display().to_string()));
    server.restart();
    server.deploy(
        "name = 'waiting'\n\
         sources.in = { type = 'file', path.env = 'FOLDER', format = 'lines', follow = true }\n\
         sinks.out = { type = 'discard', input = 'in' }",
    );
    server.poll("it warns", "/jobs/waiting/logs?level=warn", |log| {
        log.to_string().contains("[secret]; waiting for files")
    });
    assert_never_shown_or_stored(server, &["waiting"]);
}

#[test]
fn an_allowed_secret_reaches_the_operator_and_nothing_else() {
    let server = keeping_a_secret();
    assert_eq!(server.read("/server")["allowed_env"], json!(["PASSWORD", "UNSET"]));
    for (name, on_error, end) in [("failing", "fail", "failed"), ("skipping", "skip", "finished")] {
        let job = Definition::obeying(&server, name, [Some("say"), Some("fail")])
            .with("operators.witness.config.quotes", json!({ "env": "PASSWORD" }))
            .with("operators.witness.on_error", on_error);
        server.deploy(&job.toml());
        wait_for_log(&server, name, r#"told to say "[secret]""#);
        let job = server.wait_for_status(name, end).to_string();
        assert!(job.contains(r#"told to fail with \"[secret]\""#), "{job}");
    }
    server.post("/jobs/skipping/savepoints").is(201);
    let rolled_back = server.put("/jobs/failing?parallelism=2");
    assert!(!rolled_back.refuses(422, &["[secret]"]).to_string().contains(SECRET));
    assert_never_shown_or_stored(server, &["failing", "skipping"]);
}

#[test]
fn other_variables_are_refused_and_a_refusal_shows_no_secret() {
    let server = keeping_a_secret();
    let job = Definition::obeying(&server, "job", [None]);
    for name in ["OTHER", "RILLGATE_TOKEN", "ABSENT"] {
        let job = job.with("operators.witness.config.quotes", json!({ "env": name }));
        server.post_job("/jobs", &job.toml()).refuses(422, &[name, "--allow-env"]);
    }
    let unset = job.with("operators.witness.config.quotes", json!({ "env": "UNSET" }));
    server.post_job("/jobs", &unset.toml()).refuses(422, &["UNSET"]);

    let places = [
        "parallelism",
        "checkpoints.dir",
        "state.dir",
        "sources.orders.type",
        "sources.orders.path",
        "operators.witness.use",
        "operators.witness.input",
        "operators.witness.config.role",
        "sinks.out.path",
        "checkpoints.dir",
    ];
    for place in places {
        let answer =
            server.post_job("/jobs", &job.with(place, json!({ "env": "PASSWORD" })).toml());
        assert!(!answer.is(422).text.contains(SECRET), "{place}: {}", answer.text);
    }
    assert_never_shown_or_stored(server, &[]);
}
