//! A server that is killed in the middle of a call that changes a job.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use super::rig::{Books, Oracle, assert_same, by_key, ids_of, list, text, was_killed, with_ledger};
use crate::support::{Committed, Server};

/// With one checkpoint per call, a kill point's count tells which call it hits.
const NEVER: &str = "1h";

/// Starts the server, whose jobs are all at rest, again so that it dies at `point`.
fn arm(server: &mut Server, point: &str) {
    println!("killed at {point}");
    server.stop().exits(0);
    server.environment.push(("RILLGATE_KILL_AT", point.to_owned()));
    server.restart();
    server.environment.pop();
}

/// Sends a request at which an armed server dies, and starts it again.
fn die_of(request: RequestBuilder, server: &mut Server) {
    // The answer may come first.
    request.send().ok();
    was_killed(server.take_process().wait());
    server.restart();
}

fn books_for(point: &str, server: &Server) -> Books {
    Books::new(server, &point.replace(':', "-"))
}

/// A job that runs on an armed server. It has recovered its three sinks, and taken no checkpoint.
fn running_until(point: &str, server: &mut Server) -> Books {
    let books = books_for(point, server);
    arm(server, point);
    server.deploy(&books.with("checkpoints.interval", NEVER).definition.toml());
    server.poll("it reads", &books.route(""), |job| job["records_in"].as_u64() > Some(50));
    books
}

fn upgrade_request(server: &Server, books: &Books, options: &str) -> RequestBuilder {
    server.with_job(Method::PUT, &books.route(options), &books.definition.toml())
}

#[test]
fn an_upgrade_that_is_cut_short_leaves_one_revision_running_and_the_exact_output() {
    let mut server = with_ledger();
    // The old revision's stop, then the new one's restore and first checkpoint.
    let points = ["snapshot:1", "metadata:1", "commit:1", "recovery:5", "snapshot:2", "metadata:2"];
    for (step, point) in points.into_iter().enumerate() {
        let migrated = running_until(point, &mut server)
            .with("operators.ledger.config.layout", "migrated")
            .with("parallelism", 3);
        die_of(upgrade_request(&server, &migrated, ""), &mut server);

        migrated.advance(&server);
        let job = server.job(&migrated.name);
        assert!(job["revision"] == 2 || step < 3, "the new revision had begun: {job}");
        assert_eq!(job["parallelism"], if job["revision"] == 2 { 3 } else { 2 });
        migrated.assert_exact(&server);
    }
}

/// Has the server die of `request` with a savepoint written but not listed, and returns its folder.
fn die_in_savepoint(request: RequestBuilder, server: &mut Server, is_whole: bool) -> PathBuf {
    let earlier = savepoint_folders(server);
    die_of(request, server);
    let folder = savepoint_folders(server).difference(&earlier).next().unwrap().clone();
    if !is_whole {
        // As it was a moment before.
        fs::rename(folder.join("metadata.json"), folder.join("metadata.json.tmp")).unwrap();
    }
    folder
}

fn savepoint_folders(server: &Server) -> BTreeSet<PathBuf> {
    let entries = server.project.path("data/savepoints").read_dir().into_iter().flatten();
    entries.map(|entry| entry.unwrap().path().canonicalize().unwrap()).collect()
}

#[test]
fn a_savepoint_that_is_cut_short_is_listed_if_it_is_whole_and_else_deleted() {
    for is_whole in [true, false] {
        let mut server = with_ledger();
        let books = running_until("savepoint", &mut server);
        let request = server.request(Method::POST, &books.route("/savepoints"));
        let cut_short = die_in_savepoint(request, &mut server, is_whole);
        books.advance(&server);
        books.stop(&server);

        server.post(&books.route("/savepoints")).is(201);
        let listed = server.read(&books.route("/savepoints"))["savepoints"].take();
        let listed = BTreeSet::from_iter(list(&listed).iter().map(|it| text(&it["path"]).into()));
        assert_eq!(listed, savepoint_folders(&server));
        assert_eq!(listed.contains(&cut_short), is_whole);

        server.delete(&books.route("")).is(204);
        assert_eq!(savepoint_folders(&server), listed, "a user's savepoints stay");
    }
}

#[test]
fn the_savepoint_of_an_upgrade_that_is_cut_short_goes_with_its_job() {
    for is_whole in [true, false] {
        let mut server = with_ledger();
        let books = running_until("savepoint", &mut server);
        die_in_savepoint(upgrade_request(&server, &books, ""), &mut server, is_whole);
        books.advance(&server);
        books.stop(&server);

        server.delete(&books.route("")).is(204);
        assert_eq!(savepoint_folders(&server), BTreeSet::new());
    }
}

#[test]
fn rescales_that_are_killed_at_any_moment_leave_the_exact_output() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut server = with_ledger();
    let books = Books::new(&server, "books").with("checkpoints.interval", "50ms").deploy(&server);
    let began = Instant::now();
    server.put(&books.route("?parallelism=1")).is(200);
    let usual: Duration = began.elapsed();

    for round in 0..8 {
        let parallelism = [3, 1, 2][round % 3];
        let rescale = books.route(&format!("?parallelism={parallelism}"));
        let request = server.request(Method::PUT, &rescale);
        let was_answered = thread::scope(|scope| {
            let call = scope.spawn(|| request.send().is_ok_and(|answer| answer.status() == 200));
            thread::sleep(usual.mul_f64((round as f64 + random.f64()) / 8.0));
            was_killed(server.kill());
            call.join().unwrap()
        });
        server.restart();
        books.advance(&server);
        assert!(!was_answered || server.job("books")["parallelism"] == parallelism);
    }
    books.assert_exact(&server);
}

#[test]
fn a_revision_on_trial_is_still_rolled_back_after_a_kill() {
    let mut server = with_ledger();
    let books = running_until("recovery:5", &mut server);
    let trapping = books.with("operators.ledger.config.traps", true);
    // A checkpoint before its first record would end the trial.
    let trapping = trapping.with("checkpoints.interval", NEVER);
    die_of(upgrade_request(&server, &trapping, ""), &mut server);

    let job = server.poll("it is rolled back", &books.route(""), |job| {
        assert_ne!(job["status"], "failed", "{job}");
        job["revision"] == 1 && job["status"] == "running"
    });
    assert_eq!(list(&job["revisions"]).len(), 2);
    assert!(text(&job["revisions"][0]["failure"]).contains("trapped"), "{job}");
    books.assert_exact(&server);
}

/// Before the first checkpoint of the new start, in it, and when two have been committed.
const POINTS_OF_A_START: [&str; 4] = ["recovery:2", "snapshot:1", "metadata:1", "snapshot:4"];

/// Has the server die of a start with `options`, finishes the job, and returns its new entries.
fn start_and_die(
    server: &mut Server,
    books: &Books,
    point: &str,
    options: Value,
) -> (Oracle, Vec<Value>) {
    let before = books.entries();
    arm(server, point);
    die_of(server.request(Method::POST, &books.route("/start")).json(&options), server);
    books.advance(server);
    (books.finish(server), books.entries().since(&before).records())
}

fn covers(earlier: &Committed) -> impl Fn(u64) -> bool + use<> {
    let ids = ids_of(&earlier.records());
    move |id| ids.binary_search(&id).is_ok()
}

/// The entries of accounts that were emptied after `earlier`.
fn entries_after_a_drop(oracle: Oracle, earlier: &Committed) -> Vec<Value> {
    let is_covered = covers(earlier);
    Oracle::new(oracle.ids.into_iter().filter(|&id| !is_covered(id))).entries()
}

#[test]
fn a_start_from_a_savepoint_goes_back_once() {
    let mut server = with_ledger();
    for point in POINTS_OF_A_START {
        let books = books_for(point, &server).deploy(&server);
        books.stop(&server);
        let savepoint = server.post(&books.route("/savepoints")).is(201).json();
        let is_covered = covers(&books.entries());
        server.post(&books.route("/start")).is(200);
        books.advance(&server);
        books.stop(&server);

        let from = json!({ "from": savepoint["path"] });
        let (oracle, written) = start_and_die(&mut server, &books, point, from);
        let mut expected = oracle.entries();
        expected.retain(|entry| !is_covered(entry["id"].as_u64().unwrap()));
        assert_same("entries", by_key(written), by_key(expected));
    }
}

#[test]
fn a_fresh_start_begins_anew_once() {
    let mut server = with_ledger();
    for point in ["snapshot:1", "snapshot:4"] {
        let books = books_for(point, &server).deploy(&server);
        books.stop(&server);
        let (oracle, written) = start_and_die(&mut server, &books, point, json!({ "fresh": true }));
        assert_same("entries", by_key(written), by_key(oracle.entries()));
    }
}

#[test]
fn a_start_drops_state_once() {
    let mut server = with_ledger();
    for point in POINTS_OF_A_START {
        let books = books_for(point, &server).deploy(&server);
        books.stop(&server);
        let earlier = books.entries();
        let options = json!({ "drop_state": ["ledger.account"] });
        let (oracle, written) = start_and_die(&mut server, &books, point, options);
        assert_same("entries", by_key(written), by_key(entries_after_a_drop(oracle, &earlier)));
    }
}

#[test]
fn an_upgrade_drops_state_once() {
    let mut server = with_ledger();
    for point in ["recovery:2", "metadata:1", "snapshot:4"] {
        let books = books_for(point, &server).deploy(&server);
        books.stop(&server);
        let earlier = books.entries();
        let reworded = books.with("operators.ledger.config.layout", "reworded");
        arm(&mut server, point);
        die_of(upgrade_request(&server, &reworded, "?drop_state=ledger.account"), &mut server);

        reworded.advance(&server);
        assert_eq!(server.job(&books.name)["revision"], 2);
        let expected = entries_after_a_drop(reworded.finish(&server), &earlier);
        assert_same("entries", by_key(books.entries().since(&earlier).records()), by_key(expected));
    }
}
