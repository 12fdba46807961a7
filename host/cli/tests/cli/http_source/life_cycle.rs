//! No accepted record is lost as a job on a server is stopped, changed or deleted.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;

use serde_json::json;

use super::rig::{Client, STALLED, ids, lines, server, text, wait_for_log};
use crate::support::{Answer, Api, wait_until};

#[test]
fn a_stop_keeps_what_is_unread_and_a_drain_reads_it() {
    let (mut server, job) = server();
    server.deploy(&job.with("sources.events.rate", STALLED).toml());
    Client::of(&server.url).send(lines(0..300)).is(200);
    server.post("/jobs/clicks/stop").is(200);
    wait_for_log(&server, "clicks", "keeps unread records for the next start (299)");
    server.kill();
    server.restart();
    let client = Client::of(&server.url);
    let answer = client.send(lines(900..901));
    answer.refuses(503, &["`clicks` is stopped"]);
    assert_eq!(answer.header("retry-after"), Some("1"));

    // At this rate, the backlog outlasts what a mere stop would wait.
    server.put_job("/jobs/clicks", &job.with("sources.events.rate", 100).toml()).is(200);
    client.send(lines(300..310)).is(200);
    assert_eq!(server.post("/jobs/clicks/stop?drain=true").is(200).json()["status"], "finished");
    assert_eq!(ids(&server.committed("out")), Vec::from_iter(0..310));
    client.send(lines(900..901)).refuses(409, &["has finished"]);
    server.delete("/jobs/clicks").is(204);
}

#[test]
fn a_busy_client_loses_nothing_to_any_change() {
    let (server, job) = server();
    server.deploy(&job.toml());
    let (client, taken, ends) =
        (Client::of(&server.url), AtomicU64::new(0), AtomicBool::new(false));
    // It has no keys, so it relies on a refusal meaning that nothing was taken.
    let send = || {
        while !ends.load(SeqCst) {
            let id = taken.load(SeqCst);
            match client.send(lines(id..id + 1)).status {
                200 => taken.store(id + 1, SeqCst),
                status => assert!([409, 503].contains(&status), "{status}"),
            }
        }
    };
    let moved = job.with("checkpoints.dir", server.path("checkpoints")).toml();
    let changes: [&(dyn Fn(&Api) -> u16 + Sync); 6] = [
        &|api| api.put("/jobs/clicks?parallelism=3").status,
        &|api| api.post("/jobs/clicks/stop").status.max(api.post("/jobs/clicks/start").status),
        &|api| api.post("/jobs/clicks/cancel").status.max(api.post("/jobs/clicks/start").status),
        &|api| api.put_job("/jobs/clicks", &moved).status,
        &|api| api.post("/jobs/clicks/savepoints").status,
        &|api| api.post("/jobs/clicks/stop?drain=true").status,
    ];
    let api: &Api = &server;
    thread::scope(|scope| {
        scope.spawn(send);
        let changer = scope.spawn(|| {
            for change in changes {
                let before = taken.load(SeqCst);
                wait_until("requests are taken", || taken.load(SeqCst) > before + 5);
                assert!(change(api) < 300);
            }
        });
        let changed = changer.join();
        ends.store(true, SeqCst);
        changed.unwrap();
    });
    assert_eq!(ids(&server.committed("out")), Vec::from_iter(0..taken.into_inner()));
}

#[test]
fn a_rollback_reads_the_requests_again_or_is_refused_if_they_are_gone() {
    let (server, job) = server();
    server.deploy(&job.toml());
    let client = Client::of(&server.url);
    client.send(lines(0..1)).is(200);
    let upgrade_and_send = |keep: &str, id: u64| {
        let job = job.with("sources.events.keep_records", keep);
        server.put_job("/jobs/clicks", &job.toml()).is(200);
        client.send(lines(id..id + 1)).is(200);
        wait_until("it is committed", || ids(&server.committed("out")).contains(&id));
        (0..7).for_each(|_| _ = server.post("/jobs/clicks/checkpoints").is(201));
    };
    upgrade_and_send("1MiB", 1);
    server.post("/jobs/clicks/rollback").is(200);
    upgrade_and_send("0B", 2);
    server.post("/jobs/clicks/rollback").refuses(422, &["source `events`", "`keep_records`"]);
    client.send(lines(3..4)).is(200);
    server.post("/jobs/clicks/stop").is(200);
    assert_eq!(ids(&server.committed("out")), [0, 1, 1, 2, 3]);
}

#[test]
fn a_renamed_source_keeps_its_records_and_its_keys() {
    let (server, job) = server();
    let source = job.0["sources"]["events"].clone();
    let before = job.with("sources", json!({ "old": source })).with("sinks.out.input", "old");
    server.deploy(&before.with("sources.old.rate", STALLED).toml());
    let client = Client::of(&server.url);
    let request = client.0.request(reqwest::Method::POST, "/jobs/clicks/sources/old");
    Answer::to(request.header("Idempotency-Key", "a").body(lines(0..9))).is(200);
    server.post("/jobs/clicks/checkpoints").is(201);
    server.post("/jobs/clicks/cancel").is(200);
    server.put_job("/jobs/clicks", &job.with("sources.events.renamed_from", "old").toml()).is(200);
    assert_eq!(client.send_as("a", lines(0..9)).is(200).json()["duplicate"], true);
    server.post("/jobs/clicks/stop").is(200);
    assert_eq!(ids(&server.committed("out")), Vec::from_iter(0..9));
}

#[test]
fn unread_records_are_warned_of_and_keep_their_job_from_being_deleted() {
    let (server, job) = server();
    server.deploy(&job.with("sources.events.rate", STALLED).toml());
    Client::of(&server.url).send(lines(0..9)).is(200);
    wait_until("the first is committed", || ids(&server.committed("out")) == [0]);
    server.post("/jobs/clicks/cancel").is(200);
    let without = job.with("sources.events", json!({ "type": "generator", "rate": 1 }));
    server.put_job("/jobs/clicks?drop_state=events", &without.toml()).is(200);
    let warning = wait_for_log(&server, "clicks", "no source reads");
    assert!(text(&warning["message"]).contains("(8)"), "{warning}");

    server.post("/jobs/clicks/stop").is(200);
    server.delete("/jobs/clicks").refuses(409, &["`events`", "(8)", "`discard_requests`"]);
    let delete = ["delete", "clicks", "--discard-requests", "--server", &server.url];
    let deleted = server.project.command(&delete).env("RILLGATE_TOKEN", &server.token).output();
    assert!(deleted.unwrap().status.success());
    server.get("/jobs/clicks").is(404);
}
