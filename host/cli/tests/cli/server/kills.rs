//! A server that is killed or stopped under its jobs.

use std::time::Duration;
use std::{env, thread};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::rig::{Books, Definition, each, list, number, was_killed, whole_log, with_ledger};
use crate::support::{Api, Committed, Server};

/// What a job had shown of its past, all of which must outlast a kill.
struct Past {
    history: Vec<Value>,
    log: Vec<Value>,
    revisions: Value,
    savepoints: Value,
    restores: usize,
    outputs: [Committed; 3],
}

impl Past {
    fn of(api: &Api, books: &Books) -> Self {
        let checkpoints = api.read(&books.route("/checkpoints?limit=1000"));
        let history = list(&checkpoints["history"]).iter();
        Self {
            history: history.filter(|entry| entry["status"] != "in_progress").cloned().collect(),
            log: whole_log(api, &books.name),
            revisions: api.job(&books.name)["revisions"].take(),
            savepoints: api.read(&books.route("/savepoints")),
            restores: list(&checkpoints["restores"]).len(),
            outputs: books.outputs(),
        }
    }

    #[track_caller]
    fn assert_extends(&self, earlier: &Self) {
        // A checkpoint loses its path when a newer one displaces it.
        let figures = |entry: &Value| {
            ["id", "status", "kind", "triggered_at", "duration_ms", "state_bytes"]
                .map(|member| entry[member].clone())
        };
        let kept: Vec<_> = self.history.iter().map(figures).collect();
        let oldest = self.history.last().filter(|_| kept.len() >= 999).map(|e| number(&e["id"]));
        for entry in earlier.history.iter().filter(|entry| Some(number(&entry["id"])) > oldest) {
            assert!(kept.contains(&figures(entry)), "the history has lost {entry}");
        }
        assert_eq!(self.log.get(..earlier.log.len()), Some(&earlier.log[..]));
        assert_eq!((&self.revisions, &self.savepoints), (&earlier.revisions, &earlier.savepoints));
        assert!(self.restores > earlier.restores);
        for (now, before) in self.outputs.iter().zip(&earlier.outputs) {
            now.assert_extends(before);
        }
    }
}

#[test]
fn ten_kills_under_three_jobs_leave_the_exact_output_and_the_history() {
    let seed = env::var("RILLGATE_SEED").map_or(1, |seed| seed.parse().unwrap());
    println!("RILLGATE_SEED={seed}");
    let mut random = fastrand::Rng::with_seed(seed);
    let mut server = with_ledger();
    let jobs = [("aligned", 2), ("unaligned", 2), ("auto", 1)].map(|(mode, parallelism)| {
        let books = Books::new(&server, mode).with("checkpoints.mode", mode);
        books.with("parallelism", parallelism).deploy(&server)
    });
    server.put(&jobs[1].route("?parallelism=3")).is(200);
    server.post(&jobs[2].route("/savepoints")).is(201);
    let resting = Books::new(&server, "resting").deploy(&server);
    let (at_rest, its_output) = (resting.stop(&server), resting.outputs());

    let mut pasts = jobs.each_ref().map(|books| Past::of(&server, books));
    for kill in 0..10 {
        thread::sleep(Duration::from_micros(random.u64(..150_000)));
        was_killed(server.kill());
        server.restart();
        // So every third kill falls into the restore.
        if kill % 3 == 1 {
            continue;
        }
        for (books, past) in jobs.iter().zip(&mut pasts) {
            books.advance(&server);
            let now = Past::of(&server, books);
            now.assert_extends(past);
            *past = now;
        }
    }

    for books in &jobs {
        books.assert_exact(&server);
        let checkpoints = server.read(&books.route("/checkpoints?limit=1000"));
        assert_eq!(checkpoints["counts"]["in_progress"], 0);
        assert!(!each(&checkpoints["history"], "status").contains(&"in_progress".into()));
    }
    let still = server.job("resting");
    for member in ["status", "status_since", "created_at", "records_in", "records_out"] {
        assert_eq!(still[member], at_rest[member], "{member}");
    }
    assert_eq!(resting.outputs(), its_output);
}

#[test]
fn a_signal_stops_each_job_with_a_checkpoint_and_the_next_start_resumes_it() {
    let mut server = with_ledger();
    let jobs = ["one", "two"]
        .map(|name| Books::new(&server, name).with("checkpoints.interval", "1h").deploy(&server));
    for signal in [Signal::TERM, Signal::INT] {
        let read = jobs.each_ref().map(|books| {
            let committed = books.entries().lines().count() as u64;
            let is_ahead = |job: &Value| number(&job["records_in"]) > committed;
            number(&server.poll("it reads on", &books.route(""), is_ahead)["records_in"])
        });
        let process = server.take_process();
        process.signal(signal);
        process.wait().exits(0);
        for (books, read) in jobs.iter().zip(read) {
            assert!(books.entries().lines().count() as u64 >= read);
        }

        server.restart();
        for books in &jobs {
            server.wait_for_status(&books.name, "running");
            let checkpoints = server.read(&books.route("/checkpoints"));
            let last = &checkpoints["history"][0];
            assert_eq!([&last["kind"], &last["status"]], ["stop", "completed"]);
            assert_eq!(checkpoints["restores"][0]["checkpoint"], last["id"]);
        }
    }
    jobs.iter().for_each(|books| books.assert_exact(&server));
}

#[test]
fn jobs_at_rest_and_deleted_ones_stay_so_after_a_kill() {
    let mut server = with_ledger();
    for name in ["cancelled", "deleted", "running"] {
        server.deploy(&Definition::trickle(name).toml());
    }
    server.deploy(&Definition::trickle("finished").with("sources.numbers.count", 3).toml());
    let failing = Books::new(&server, "failed").with("operators.ledger.config.traps", true);
    server.deploy(&failing.definition.toml());
    server.wait_for_status("finished", "finished");
    let failure = server.wait_for_status("failed", "failed")["last_failure"].take();
    server.post("/jobs/cancelled/cancel").is(200);
    server.post("/jobs/deleted/stop").is(200);
    server.delete("/jobs/deleted").is(204);
    let operators = server.read("/operators");

    server.kill();
    server.restart();

    server.wait_for_status("running", "running");
    let jobs = server.read("/jobs")["jobs"].take();
    assert_eq!(each(&jobs, "name"), ["cancelled", "failed", "finished", "running"]);
    assert_eq!(each(&jobs, "status"), ["stopped", "failed", "finished", "running"]);
    assert_eq!(jobs[1]["last_failure"], failure);
    assert_eq!(jobs[2]["records_out"], 3);
    assert_eq!(server.read("/operators"), operators);
}

#[test]
fn a_job_that_cannot_resume_shows_the_counts_of_its_last_checkpoint() {
    let mut server = Server::unstarted();
    server.flags.push("--allow-env=INTERVAL".into());
    server.environment.push(("INTERVAL", "1h".into()));
    server.restart();
    let interval = json!({ "env": "INTERVAL" });
    server.deploy(&Definition::trickle("job").with("checkpoints.interval", interval).toml());
    let checkpoint = || _ = server.post("/jobs/job/checkpoints").is(201);
    checkpoint();
    let read = |job: &Value| number(&job["records_in"]);
    let enough = read(&server.job("job")) + 20;
    server.poll("it reads on", "/jobs/job", |job| read(job) >= enough);
    checkpoint();

    server.kill();
    server.flags.clear();
    server.restart();
    assert!(read(&server.wait_for_status("job", "failed")) >= enough);
}
