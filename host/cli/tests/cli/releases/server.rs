//! A server's data folder, as a kill has left it, with one job at rest and one running.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;

use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde_json::{Value, json};

use super::openapi::assert_within;
use super::release::lines_of;
use super::{Recording, Release};
use crate::engine::fixtures::lines;
use crate::recovery::rig::{Oracle, assert_same, by_key, ids_of};
use crate::server::rig::{list, text};
use crate::support::{Answer, Api, Server, component, wait_until};

const SOURCE_TOKEN: &str = "the-token-of-the-source";

/// All that the server has stored of the job at rest.
const ROUTES: [&str; 7] = [
    "/operators",
    "/jobs/books",
    "/jobs/books/checkpoints",
    "/jobs/books/checkpoints/1",
    "/jobs/books/savepoints",
    "/jobs/books/snapshots",
    "/jobs/books/logs",
];

fn unstarted() -> Server {
    let mut server = Server::unstarted();
    server.flags.push("--allow-env=POSTED_TOKEN".to_owned());
    server.environment.push(("POSTED_TOKEN", SOURCE_TOKEN.to_owned()));
    server
}

/// Without what depends on the present time or on where the data folder is.
fn answers(server: &Server) -> Value {
    let answers = Value::from_iter(ROUTES.map(|route| (route, server.read(route))));
    let folder = server.project.path("data").canonicalize().unwrap();
    let mut answers: Value =
        answers.to_string().replace(folder.to_str().unwrap(), "DATA").parse().unwrap();
    answers["/jobs/books"]["last_checkpoint"]["age_ms"].take();
    // A log line says where things were when it was written.
    let log = answers["/jobs/books/logs"]["lines"].as_array_mut().unwrap();
    log.retain(|line| !text(&line["message"]).contains("DATA"));
    answers
}

/// Each with the names of its labels.
fn metrics(server: &Server) -> BTreeSet<String> {
    let scrape = Answer::to(server.anonymous(Method::GET, "/metrics").bearer_auth(&server.token));
    let samples = scrape.is(200).text.lines().filter(|line| !line.starts_with('#'));
    samples.map(|line| line.rsplit_once(' ').unwrap().0.to_owned()).collect()
}

fn records(ids: Range<u64>) -> String {
    lines(ids.map(|id| json!({ "id": id })))
}

/// Returns whether the source knew the request already.
fn post(server: &Server, ids: Range<u64>) -> bool {
    let client = Api::new(&server.url, SOURCE_TOKEN, Vec::new());
    let request = client.request(Method::POST, "/jobs/intake/sources/posted");
    let request = request.header("Idempotency-Key", ids.start).body(records(ids));
    Answer::to(request).is(200).json()["duplicate"] == true
}

fn let_books_work(server: &Server) {
    let entries = || server.committed("entries").lines().count();
    let before = entries();
    wait_until("it writes entries", || entries() > before + 20);
}

pub(super) fn record(recording: &mut Recording) {
    let mut server = unstarted();
    server.restart();
    server.upload("ledger", &component("host/cli/tests/guests/ledger"));
    server.deploy(&recording.job("books.toml"));
    let_books_work(&server);
    server.put("/jobs/books?parallelism=2").is(200);
    let_books_work(&server);
    server.post("/jobs/books/savepoints").is(201);
    server.post("/jobs/books/stop").is(200);

    server.write("log.jsonl", records(20..30));
    let deploy = server.request(Method::POST, "/jobs").header(CONTENT_TYPE, "application/json");
    Answer::to(deploy.body(recording.job("intake.json"))).is(201);
    post(&server, 0..10);
    server.poll("it reads both", "/jobs/intake", |job| job["records_in"] == 20);
    server.post("/jobs/intake/checkpoints").is(201);
    post(&server, 10..20);
    server.write("log.jsonl", records(20..40));

    recording.add("server", "answers.json", answers(&server).to_string());
    let of_books = metrics(&server).into_iter().filter(|sample| sample.contains("\"books\""));
    fs::write(recording.path("metrics.txt"), String::from_iter(of_books.map(|it| it + "\n")))
        .unwrap();
    server.kill();
    recording.keep("server", &server.project, &["data", "files"]);
}

fn restored(release: &Release) -> Server {
    let mut server = unstarted();
    release.unpack(&["server"], &server.project);
    server.restart();
    server
}

#[test]
fn its_server_data_gives_the_same_answers_in_another_folder() {
    for release in Release::all() {
        let server = restored(&release);
        let mut recorded: Value = lines_of(&server.project, "answers.json")[0].parse().unwrap();
        // It is kept in memory only.
        recorded["/jobs/books"]["throughput"] = json!([]);
        assert_within(&recorded, &answers(&server));
        let served = metrics(&server);
        for metric in release.read("metrics.txt").lines() {
            assert!(served.contains(metric), "{metric} is gone");
        }
    }
}

#[test]
fn its_running_job_resumes_with_the_requests_that_it_had_accepted() {
    for release in Release::all() {
        let server = restored(&release);
        server.poll("it reads the rest", "/jobs/intake", |job| job["records_in"] == 40);
        assert!(post(&server, 0..10) && post(&server, 10..20));
        server.post("/jobs/intake/stop").is(200);
        assert_eq!(ids_of(&server.committed("taken").records()), Vec::from_iter(0..40));
    }
}

#[test]
fn its_stopped_job_goes_on_and_rolls_back() {
    for release in Release::all() {
        let server = restored(&release);
        for savepoint in list(&server.read("/jobs/books/savepoints")["savepoints"]) {
            server.project.rillgate(&["inspect", text(&savepoint["path"])]).exits(0);
        }
        server.post("/jobs/books/start").is(200);
        let_books_work(&server);
        server.post("/jobs/books/stop").is(200);
        let mut entries = server.committed("entries").records();
        entries.sort_by_key(|entry| entry["id"].as_u64());
        let expected = Oracle::new(0..entries.len() as u64).entries();
        assert_same("entries", by_key(entries), by_key(expected));

        assert_eq!(server.post("/jobs/books/rollback").is(200).json()["revision"], 1);
        let_books_work(&server);
    }
}
