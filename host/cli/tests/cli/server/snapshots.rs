//! Checkpoint history, savepoints, and checkpoints on S3.

use std::fs;

use rillgate_test_s3::{BUCKET, S3Server};
use serde_json::{Value, json};

use super::rig::{
    Books, Definition, assert_same, by_key, each, ids_of, ledger, list, node, number, real, text,
    with_ledger,
};
use crate::support::Server;

#[test]
fn the_history_is_paged_and_summed_up() {
    let server = Server::start();
    server.deploy(&Definition::trickle("job").with("checkpoints.interval", "1h").toml());
    let empty = server.read("/jobs/job/checkpoints");
    assert_eq!([&empty["summary"], &empty["next"]], [&Value::Null; 2]);
    assert_eq!(server.job("job")["last_checkpoint"], Value::Null);

    let take = |_| server.post("/jobs/job/checkpoints").is(201).json();
    let taken: Vec<Value> = (0..55).map(take).collect();

    let first = server.read("/jobs/job/checkpoints");
    assert_eq!(each(&first["history"], "id"), Vec::from_iter((6..=55).rev()));
    let counts =
        json!({ "triggered": 55, "in_progress": 0, "completed": 55, "failed": 0, "restored": 0 });
    assert_eq!(first["counts"], counts);
    let mut durations: Vec<f64> = taken.iter().map(|entry| real(&entry["duration_ms"])).collect();
    durations.sort_by(f64::total_cmp);
    let summary = &first["summary"]["duration_ms"];
    for (figure, rank) in [("min", 1), ("p50", 28), ("p90", 50), ("p99", 55), ("max", 55)] {
        assert_eq!(real(&summary[figure]), durations[rank - 1], "{figure}");
    }

    let mut page = server.read("/jobs/job/checkpoints?limit=11");
    let mut ids = each(&page["history"], "id");
    // A new checkpoint moves no page.
    take(0);
    while let Some(cursor) = page["next"].as_u64() {
        page = server.read(&format!("/jobs/job/checkpoints?limit=11&cursor={cursor}"));
        assert_eq!(list(&page["history"]).len(), 11);
        ids.extend(each(&page["history"], "id"));
    }
    assert_eq!(ids, Vec::from_iter((1..=55).rev()));
    assert_eq!(server.read("/jobs/job/checkpoints/55"), taken[54]);
    assert_eq!(server.job("job")["last_checkpoint"]["id"], 56);
    let snapshots = server.read("/jobs/job/snapshots")["snapshots"].take();
    assert_eq!(each(&snapshots, "checkpoint"), [56, 55, 54]);
}

#[test]
fn a_checkpoints_detail_adds_up_and_matches_what_is_stored() {
    let server = with_ledger();
    let books = Books::new(&server, "books").with("checkpoints.interval", "1h").deploy(&server);
    let detail = server.post(&books.route("/checkpoints")).is(201).json();
    assert_eq!([&detail["kind"], &detail["status"]], ["checkpoint", "completed"]);

    let sum = |parts: &Value| each(parts, "state_bytes").iter().map(number).sum::<u64>();
    assert_eq!(sum(&detail["nodes"]), detail["state_bytes"]);
    let stored = server.project.rillgate(&["inspect", "--json", text(&detail["path"])]);
    let stored: Value = serde_json::from_str(&stored.exits(0).stdout).unwrap();
    let figures = node(&detail, "ledger");
    assert!(number(&figures["state_bytes"]) > 0);
    assert_eq!(figures["state_bytes"], node(&stored, "ledger")["state_bytes"]);
    assert_eq!(sum(&figures["subtasks"]), figures["state_bytes"]);
    assert_eq!(each(&figures["subtasks"], "subtask"), [0, 1]);
    for subtask in list(&figures["subtasks"]) {
        let phases = ["start_delay_ms", "alignment_ms", "sync_ms", "async_ms"];
        let took: f64 = phases.iter().map(|phase| real(&subtask[phase])).sum();
        assert!(took > 0.0 && took <= real(&detail["duration_ms"]) + 0.1, "{detail}");
    }
}

#[test]
fn a_savepoint_starts_another_job_and_is_kept_while_that_is_needed() {
    let server = with_ledger();
    let books = Books::new(&server, "books").deploy(&server);
    let live = server.post(&books.route("/savepoints")).is(201).json();
    assert_eq!([&live["automatic"], &live["revision"]], [&json!(false), &json!(1)]);
    let entry = server.read(&books.route(&format!("/checkpoints/{}", live["checkpoint"])));
    assert_eq!(entry["kind"], "savepoint");
    books.stop(&server);
    let place = json!({ "path": server.path("kept") });
    let at_rest = server.post_json(&books.route("/savepoints"), place.clone()).is(201).json();
    assert_eq!(at_rest["path"], place["path"]);
    assert!(number(&at_rest["bytes"]) > 0);
    assert!(matches!(server.post_json(&books.route("/savepoints"), place).status, 409 | 422));
    assert_eq!(server.read(&books.route("/savepoints"))["savepoints"], json!([at_rest, live]));

    // Its savepoints serve any job as a start, and its checkpoints only itself.
    let copy = Books::new(&server, "copy");
    let snapshots = server.read(&books.route("/snapshots"))["snapshots"].take();
    assert_eq!(each(&snapshots, "kind").iter().filter(|kind| *kind == "savepoint").count(), 2);
    for snapshot in list(&snapshots) {
        let query = format!("?dry_run=true&from={}", text(&snapshot["path"]));
        server.put_job(&books.route(&query), &books.definition.toml()).is(204);
        let status = if snapshot["kind"] == "savepoint" { 204 } else { 422 };
        server.post_job(&format!("/jobs{query}"), &copy.definition.toml()).is(status);
    }
    let route = format!("/jobs?from={}", text(&at_rest["path"]));
    server.post_job(&route, &copy.definition.toml()).is(201);
    let covered = ids_of(&books.entries().records());
    let mut expected = copy.finish(&server).entries();
    expected.retain(|entry| covered.binary_search(&number(&entry["id"])).is_err());
    assert_same("entries", by_key(copy.entries().records()), by_key(expected));

    let slow = books.with("checkpoints.interval", "1h");
    slow.upgrade(&server).is(200);
    books.stop(&server);
    server.post_json(&books.route("/start"), json!({ "from": live["path"] })).is(200);
    let route = books.route(&format!("/savepoints/{}", live["id"]));
    server.delete(&route).refuses(409, &[]);
    server.post(&books.route("/checkpoints")).is(201);
    server.delete(&route).is(204);
    server.delete(&route).refuses(404, &[]);
    assert!(!fs::exists(text(&live["path"])).unwrap());

    let before = books.stop(&server)["last_checkpoint"]["id"].take();
    let gone = json!({ "from": live["path"] });
    server.post_json(&books.route("/start"), gone).refuses(422, &[]);
    server.post(&books.route("/start")).is(200);
    assert_eq!(server.read(&books.route("/checkpoints"))["restores"][0]["checkpoint"], before);
}

#[test]
fn a_job_on_s3_outlasts_an_upgrade_a_rollback_and_a_kill() {
    let s3 = S3Server::start();
    let mut server = Server::unstarted();
    let allowed = format!("s3://{BUCKET}/jobs");
    server.flags = vec!["--allow-path".into(), allowed.clone()];
    server.environment.extend(s3.env());
    server.restart();
    server.upload("ledger", &ledger());
    let books = Books::new(&server, "books");
    for outside in ["/other", "/jobs-old/books", "/jobs/../other", "", "-other/jobs"] {
        let job = books.with("checkpoints.dir", format!("s3://{BUCKET}{outside}"));
        server.post_job("/jobs", &job.definition.toml()).refuses(422, &[]);
    }

    let books = books.with("checkpoints.dir", format!("{allowed}/books")).deploy(&server);
    let trapping =
        books.with("operators.ledger.config.traps", true).with("checkpoints.interval", "1h");
    trapping.upgrade(&server).refuses(422, &["trapped"]);
    server.put(&books.route("?parallelism=3")).is(200);
    server.kill();
    server.restart();
    books.advance(&server);

    let savepoint = server.post(&books.route("/savepoints")).is(201).json();
    server.delete(&books.route(&format!("/savepoints/{}", savepoint["id"]))).is(204);
    let paths = each(&server.read(&books.route("/snapshots"))["snapshots"], "path");
    assert!(!paths.is_empty() && !paths.contains(&savepoint["path"]));
    assert!(paths.iter().all(|path| text(path).starts_with(&allowed)), "{paths:?}");
    books.assert_exact(&server);
    let state = server.read(&books.route("/nodes/ledger/state?key=3"));
    assert!(text(&state["snapshot"]).starts_with(&allowed));
    assert!(number(&state["states"]["account"]["count"]) > 0);
}

#[test]
fn the_servers_place_for_checkpoints_takes_a_job_at_its_upgrade_and_outlasts_the_data_folder() {
    let (s3, mut server) = (S3Server::start(), with_ledger());
    let books = Books::new(&server, "books").deploy(&server);
    let place = |server: &Server| server.job("books")["checkpoints_dir"].take();
    let (at_home, on_s3) = (place(&server), format!("s3://{BUCKET}/all/books"));
    let start_with = |server: &mut Server, flag: Option<&str>| {
        server.flags = vec![format!("--allow-path=s3://{BUCKET}")];
        server.flags.extend(flag.map(|dir| format!("--checkpoints-dir=s3://{BUCKET}/{dir}")));
        server.restart();
    };
    server.environment.extend(s3.env());

    server.kill();
    start_with(&mut server, Some("all"));
    books.advance(&server);
    assert_eq!(place(&server), at_home);
    server.put(&books.route("?parallelism=3")).is(200);
    assert_eq!(place(&server), on_s3);

    server.kill();
    start_with(&mut server, None);
    books.advance(&server);
    let latest = server.post(&books.route("/checkpoints")).is(201).json();
    assert!(text(&latest["path"]).starts_with(&on_s3), "{latest}");

    server.kill();
    fs::remove_dir_all(server.project.path("data")).unwrap();
    start_with(&mut server, Some("all"));
    server.upload("ledger", &ledger());
    let books = books.deploy(&server);
    // The move gave the files another owner's name.
    books.finish(&server).assert_written_in_any_order(books.outputs().map(|it| it.records()));
}
