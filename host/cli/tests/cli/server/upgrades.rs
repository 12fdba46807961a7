//! Revisions: upgrading, rescaling and rolling back.

use std::path::Path;

use serde_json::{Value, json};

use super::rig::{
    Books, Definition, RawRequest, assert_same, by_key, each, ids_of, list, node, text, with_ledger,
};
use crate::support::Server;

#[test]
fn an_upgrade_and_rescales_keep_the_state() {
    let server = with_ledger();
    let first = Books::new(&server, "books").deploy(&server);
    let second = first.with("operators.ledger.config.layout", "migrated");

    let job = second.upgrade(&server).is(200).json();
    assert_eq!([&job["revision"], &job["status"]], [&json!(2), &json!("running")]);
    assert_eq!(job["definition"], second.definition.toml());
    let revisions = &job["revisions"];
    assert_eq!(each(revisions, "definition"), [second.definition.toml(), first.definition.toml()]);
    assert_eq!(each(revisions, "previous"), [json!(1), Value::Null]);
    let savepoints = server.read(&first.route("/savepoints"))["savepoints"].take();
    assert_eq!(each(&savepoints, "path"), [revisions[0]["previous_savepoint"].clone()]);
    assert_eq!(
        [&savepoints[0]["automatic"], &savepoints[0]["revision"]],
        [&json!(true), &json!(1)]
    );

    let job = server.put(&first.route("?parallelism=3")).is(200).json();
    assert_eq!([&job["revision"], &job["parallelism"]], [3, 3]);
    assert_eq!(list(&node(&job, "ledger")["subtasks"]).len(), 3);
    second.advance(&server);
    let overridden = server.put_job(&first.route("?parallelism=1"), &second.definition.toml());
    assert_eq!(overridden.is(200).json()["parallelism"], 1);
    second.advance(&server);
    second.assert_exact(&server);
}

#[test]
fn a_revision_that_cannot_run_is_rolled_back_and_leaves_no_trace_in_the_output() {
    let server = with_ledger();
    let books = Books::new(&server, "books").deploy(&server);
    // A checkpoint before its first record would end the trial.
    let trapping =
        books.with("operators.ledger.config.traps", true).with("checkpoints.interval", "1h");
    let unfit = [
        (books.with("operators.ledger.config.layout", "reworded"), "account"),
        (books.with("operators.ledger.config.layout", "versioned"), "version"),
        (books.with("operators.ledger.key", "id"), "key"),
        (books.with("operators.ledger.config.work", "much"), "much"),
        (trapping.with("parallelism", 3), "trapped"),
    ];
    for (revision, why) in &unfit {
        revision.upgrade(&server).refuses(422, &[why]);
        let job = server.job("books");
        assert_eq!([&job["revision"], &job["parallelism"]], [1, 2], "{why}");
        assert_eq!(job["status"], "running", "{why}");
        assert_eq!(job["definition"], books.definition.toml());
        books.advance(&server);
    }
    let failure = server.job("books")["revisions"][0]["failure"].take();
    assert!(text(&failure).contains("trapped"), "{failure}");
    server.post(&books.route("/rollback")).refuses(409, &[]);

    books.stop(&server);
    trapping.upgrade(&server).refuses(422, &["trapped"]);
    assert_eq!(server.job("books")["status"], "stopped");
    books.assert_exact(&server);
}

#[test]
fn state_that_a_failed_revision_dropped_is_back_with_the_old_one() {
    let server = with_ledger();
    let books = Books::new(&server, "books").deploy(&server);
    let trapping =
        books.with("operators.ledger.config.traps", true).with("checkpoints.interval", "1h");
    for options in ["?drop_state=ledger,window", "?fresh=true"] {
        let answer = server.put_job(&books.route(options), &trapping.definition.toml());
        answer.refuses(422, &["trapped"]);
        books.advance(&server);
    }
    books.assert_exact(&server);
}

#[test]
fn a_stopped_job_keeps_its_state_through_a_failed_rewind_and_the_next_upgrade() {
    let server = with_ledger();
    let books = Books::new(&server, "books").with("checkpoints.dir", server.path("checkpoints/"));
    let books = books.deploy(&server);
    let trapping =
        books.with("operators.ledger.config.traps", true).with("checkpoints.interval", "1h");
    books.stop(&server);
    let answer = server.put_job(&books.route("?fresh=true"), &trapping.definition.toml());
    answer.refuses(422, &["trapped"]);
    server.put(&books.route("?parallelism=3")).is(200);
    books.assert_exact(&server);
}

#[test]
fn a_rollback_goes_on_from_where_the_previous_revision_ended() {
    let mut server = with_ledger();
    let books = Books::new(&server, "books").deploy(&server);
    server.post(&books.route("/rollback")).refuses(409, &[]);
    // The old revision could not read the state of this one, whose entries have a mark.
    let marked = books.with("operators.ledger.config.layout", "migrated");
    marked.with("operators.ledger.config.echo", "key").upgrade(&server).is(200);
    books.advance(&server);
    server.kill();
    server.restart();
    books.advance(&server);

    let job = server.post(&books.route("/rollback")).is(200).json();
    assert_eq!([&job["revision"], &job["status"]], [&json!(1), &json!("running")]);
    assert_eq!(job["definition"], books.definition.toml());
    books.advance(&server);
    let restore = server.read(&books.route("/checkpoints"))["restores"][0].take();
    assert_eq!(restore["path"], job["revisions"][0]["previous_savepoint"]);

    let oracle = books.finish(&server);
    let (mut repeated, own): (Vec<_>, Vec<_>) =
        books.entries().records().into_iter().partition(|entry| entry.get("echo").is_some());
    assert_same("entries", by_key(own), by_key(oracle.entries()));
    let ids = ids_of(&repeated);
    let mut expected = oracle.entries();
    expected.retain(|entry| ids.binary_search(&entry["id"].as_u64().unwrap()).is_ok());
    repeated.iter_mut().for_each(|entry| _ = entry.as_object_mut().unwrap().remove("echo"));
    assert_same("entries of the second revision", by_key(repeated), by_key(expected));
}

#[test]
fn a_dry_run_and_a_bad_request_change_nothing() {
    let server = with_ledger();
    let books = Books::new(&server, "books").deploy(&server);
    let before = server.job("books");
    let dry_run = |revision: Books| {
        server.put_job(&books.route("?dry_run=true"), &revision.definition.toml())
    };

    dry_run(books.with("parallelism", 3)).is(204);
    dry_run(books.with("operators.ledger.config.layout", "reworded")).refuses(422, &["account"]);
    books.with("name", "other").upgrade(&server).refuses(422, &["is called `books`"]);
    books.with("paralelism", 3).upgrade(&server).refuses(422, &["parallelism"]);
    books.with("operators.ledger.key", "id").upgrade(&server).refuses(422, &["key"]);
    server.put(&books.route("")).refuses(400, &["parallelism"]);
    server.put_job("/jobs/other", &books.with("name", "other").definition.toml()).refuses(404, &[]);

    let after = server.job("books");
    for member in ["status", "status_since", "revision", "revisions"] {
        assert_eq!(after[member], before[member], "{member}");
    }
    assert_eq!(server.read(&books.route("/savepoints")), json!({ "savepoints": [] }));
}

#[test]
fn an_upgrade_goes_on_when_its_client_leaves() {
    let server = Server::start();
    server.deploy(&Definition::trickle("slow").with("checkpoints.interval", "1h").toml());
    let call = RawRequest::begin(&server, "PUT /api/v1/jobs/slow?parallelism=2", &[]);
    server.poll("the upgrade begins", "/jobs/slow", |job| job["revision"] == 2);
    drop(call);

    server.poll("the new revision takes a checkpoint", "/jobs/slow/checkpoints", |checkpoints| {
        let newest = &checkpoints["history"][0];
        newest["status"] == "completed" && newest["kind"] == "checkpoint"
    });
    assert_eq!(server.wait_for_status("slow", "running")["parallelism"], 2);
}

#[test]
fn a_hundred_revisions_and_five_automatic_savepoints_are_kept() {
    let server = Server::start();
    server.deploy(&Definition::trickle("often").with("checkpoints.interval", "5ms").toml());
    let own = server.post("/jobs/often/savepoints").is(201).json();
    for _ in 0..102 {
        server.put("/jobs/often?parallelism=1").is(200);
    }

    let kept = each(&server.job("often")["revisions"], "revision");
    assert_eq!(kept, Vec::from_iter((4..=103).rev()));
    let savepoints = server.read("/jobs/often/savepoints")["savepoints"].take();
    assert_eq!(each(&savepoints, "revision"), [102, 101, 100, 99, 98, 1]);
    assert_eq!(savepoints[5], own);
    let folder = Path::new(text(&savepoints[0]["path"])).parent().unwrap();
    assert!(folder.read_dir().unwrap().count() <= 6, "displaced savepoints stay on the disk");
}
