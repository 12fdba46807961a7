//! Deploying, stopping, starting and deleting jobs.

use std::fs;
use std::path::Path;
use std::thread;

use reqwest::Method;
use serde_json::{Value, json};

use super::rig::{Books, Definition, Oracle, each, ids_of, list, number, text, with_ledger};
use crate::support::{Answer, Server};

#[test]
fn an_empty_server_describes_itself_and_runs_its_example() {
    let server = Server::start();
    let about = server.read("/server");
    assert_eq!(about["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(about["read_only"], false);
    assert_eq!(about["allowed_paths"], json!([server.project.path("files")]));
    let stock = ["aggregate", "dedupe", "filter", "join", "map", "route", "top", "window"];
    assert_eq!([&about["allowed_env"], &about["stock_operators"]], [&json!([]), &json!(stock)]);
    assert_eq!(server.read("/jobs"), json!({ "jobs": [] }));

    assert_eq!(server.deploy(text(&about["example_job"]))["status"], "running");
    server.poll("it writes", "/jobs/example", |job| number(&job["records_out"]) > 0);
}

#[test]
fn a_job_may_be_json_and_keeps_its_checkpoints_in_the_data_folder() {
    let server = Server::start();
    for (name, dir) in [("plain", None), ("volatile", Some("memory"))] {
        let mut job = Definition::trickle(name);
        if let Some(dir) = dir {
            job = job.with("checkpoints.dir", dir);
        }
        let deployed = server.post_json("/jobs", job.0.clone()).is(201).json();
        assert_eq!(deployed["definition"], job.0.to_string());
        let checkpoint = server.post(&format!("/jobs/{name}/checkpoints")).is(201).json();
        for path in [&deployed["checkpoints_dir"], &checkpoint["path"]] {
            assert!(Path::new(text(path)).starts_with(server.project.path("data")), "{path}");
        }
    }
}

#[test]
fn a_bad_job_is_refused_with_its_place_and_not_kept() {
    let server = Server::start();
    let job = "name = \"typo\"\n[sinks.out]\ntype = \"discard\"\ninput = \"é\"\n[sources]\n\
               \"é\" = { type = \"generator\", rtae = 5 }\n";
    for route in ["/jobs", "/jobs?dry_run=true"] {
        let problem = server.post_job(route, job).refuses(422, &["`rtae`", "`rate`"]);
        let place = json!({
            "line": 6, "column": 29, "end_line": 6, "end_column": 33,
            "setting": ["sources", "é", "rtae"],
        });
        assert_eq!(problem["location"], place);
    }
    let unparsed = server.post_job("/jobs", "name = \"a\"\nname").refuses(422, &[]);
    assert_eq!(unparsed["location"]["line"], 2);

    let good = Definition::trickle("typo");
    let missing = json!({ "type": "file", "path": server.path("missing.jsonl") });
    let problem = server.post_job("/jobs", &good.with("sources.numbers", missing).toml());
    let setting = problem.refuses(422, &["missing.jsonl"])["location"]["setting"].take();
    assert_eq!(setting, json!(["sources", "numbers", "path"]));
    let from = format!("/jobs?from={}", server.path("nothing").display());
    server.post_job(&from, &good.toml()).refuses(422, &["nothing"]);
    server.post_job("/jobs?dry_run=true", &good.toml()).is(204);
    assert_eq!(server.read("/jobs"), json!({ "jobs": [] }));

    server.deploy(&good.toml());
    server.post_job("/jobs", &good.toml()).refuses(409, &["typo"]);
}

#[test]
fn a_bad_request_gets_a_problem_document() {
    let server = Server::start();
    let job = Definition::trickle("job").toml();
    server.deploy(&job);
    let with_body = |route, kind: &str, body: &str| {
        let request = server.request(Method::POST, route).header("content-type", kind);
        Answer::to(request.body(body.to_owned()))
    };

    let problem = server.get("/jobs/nobody").refuses(404, &["nobody"]);
    let members = Vec::from_iter(problem.as_object().unwrap().keys().map(String::as_str));
    assert_eq!(members, ["type", "title", "status", "detail", "help", "location"]);
    server.get("/nothing").refuses(404, &[]);
    server.get("/jobs/job/checkpoints/999999").refuses(404, &[]);
    server.get("/jobs/job/nodes/nobody/tail").refuses(404, &["nobody"]);
    server.delete("/jobs").refuses(405, &[]);
    with_body("/jobs", "text/html", &job).refuses(415, &["application/toml"]);
    with_body("/jobs/job/stop", "application/json", "{").refuses(400, &[]);
    server.post_job("/jobs?frehs=true", &job).refuses(400, &["frehs"]);
    server.post("/jobs/job/stop?drian=true").refuses(400, &["drian"]);
    server.post_json("/jobs/job/stop", json!({ "drian": true })).refuses(400, &["drian"]);
    server.post("/jobs/job/cancel?drain=true").refuses(400, &["drain"]);
    server.get("/jobs/job/logs?limit=many").refuses(400, &["limit"]);
    server.get("/jobs/job/logs?level=loud").refuses(400, &["loud"]);
    assert_eq!(server.job("job")["status"], "running");
}

#[test]
fn stops_cancels_and_starts_leave_the_exact_output() {
    let server = with_ledger();
    let books = Books::new(&server, "books").with("checkpoints.interval", "1h").deploy(&server);
    let call = |verb: &str| server.post(&books.route(verb)).is(200).json();
    let newest = || server.read(&books.route("/checkpoints"))["history"][0].take();

    let since = server.job("books")["status_since"].take();
    assert_eq!(call("/start")["status_since"], since);
    server.post(&books.route("/start?fresh=true")).refuses(409, &[]);
    server.delete(&books.route("")).refuses(409, &[]);

    let stopped = books.stop(&server);
    assert_eq!(newest()["kind"], "stop");
    assert_eq!(stopped["last_checkpoint"]["id"], newest()["id"]);
    assert_eq!(stopped["records_in"], books.entries().lines().count());
    assert_eq!(stopped["records_in_per_second"], 0.0);
    for verb in ["/stop", "/cancel"] {
        assert_eq!(call(verb)["status_since"], stopped["status_since"]);
    }
    server.post(&books.route("/checkpoints")).refuses(409, &[]);

    assert_eq!(call("/start")["status"], "running");
    let (before, output) = (newest(), books.outputs());
    server.poll("it reads on", &books.route(""), |job| {
        number(&job["records_in"]) > number(&stopped["records_in"])
    });
    assert_eq!(call("/cancel")["status"], "stopped");
    assert_eq!((newest(), books.outputs()), (before, output));

    call("/start");
    books.assert_exact(&server);
}

#[test]
fn a_drained_job_closes_its_windows_and_is_finished() {
    let server = with_ledger();
    let books = Books::new(&server, "books").deploy(&server);
    let job = server.post_json(&books.route("/stop"), json!({ "drain": true })).is(200).json();
    assert_eq!(job["status"], "finished");
    let outputs = books.outputs();
    let oracle = Oracle::new(ids_of(&outputs[0].records()));
    oracle.assert_written(outputs.each_ref().map(|output| output.records()));

    server.post(&books.route("/start")).is(200);
    server.wait_for_status("books", "finished");
    assert_eq!(books.outputs(), outputs);
}

#[test]
fn calls_that_race_for_one_job_leave_the_exact_output() {
    let server = with_ledger();
    let books = Books::new(&server, "books");
    let api = &*server;
    let mut statuses = thread::scope(|scope| {
        let deploy = || api.post_job("/jobs", &books.definition.toml()).status;
        [(); 4].map(|()| scope.spawn(deploy)).map(|call| call.join().unwrap())
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 409, 409, 409]);

    let verbs = ["/stop", "/start", "/start", "/cancel", "/checkpoints", "/savepoints", ""];
    thread::scope(|scope| {
        for seed in 0..4 {
            let (books, mut random) = (&books, fastrand::Rng::with_seed(seed));
            scope.spawn(move || {
                for _ in 0..10 {
                    let answer = match random.choice(verbs).unwrap() {
                        "" => api.put(&books.route(&format!("?parallelism={}", random.u8(1..4)))),
                        verb => api.post(&books.route(verb)),
                    };
                    assert!([200, 201, 409, 422].contains(&answer.status), "{}", answer.text);
                }
            });
        }
    });
    books.assert_exact(&server);
}

#[test]
fn deleting_a_job_frees_its_name_and_leaves_what_is_the_users() {
    let server = with_ledger();
    let own = Books::new(&server, "own").with("checkpoints.dir", server.path("checkpoints"));
    let jobs = [Books::new(&server, "plain"), own].map(|books| books.deploy(&server));
    let intruder =
        Definition::trickle("intruder").with("checkpoints.dir", server.path("checkpoints/"));
    server.post_job("/jobs", &intruder.toml()).refuses(409, &["checkpoints"]);

    for (books, checkpoints_stay) in jobs.iter().zip([false, true]) {
        server.put(&books.route("?parallelism=1")).is(200);
        books.stop(&server);
        let automatic = server.read(&books.route("/savepoints"))["savepoints"][0]["path"].take();
        let savepoint = server.post(&books.route("/savepoints")).is(201).json();
        let last = server.read(&books.route("/checkpoints"))["history"][0]["path"].take();
        let output = books.outputs();
        server.delete(&books.route("")).is(204);

        server.get(&books.route("")).refuses(404, &[]);
        assert_eq!(books.outputs(), output);
        server.project.rillgate(&["inspect", text(&savepoint["path"])]).exits(0);
        assert!(!fs::exists(text(&automatic)).unwrap(), "{automatic}");
        assert_eq!(fs::exists(text(&last)).unwrap(), checkpoints_stay, "{last}");
    }

    let anew = server.deploy(&Definition::trickle("plain").toml());
    assert_eq!(each(&anew["revisions"], "revision"), [1]);
    assert_eq!(server.read("/jobs/plain/checkpoints")["restores"], json!([]));
    assert_eq!(list(&server.read("/jobs/plain/savepoints")["savepoints"]), [] as [Value; 0]);
    // Its own folder still says where the other job had got to.
    jobs[1].clone().deploy(&server).assert_exact(&server);
}
