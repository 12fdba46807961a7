//! The server as a process: its data folder and its log. Also `run --ui`.

use std::fs;

use reqwest::Method;
use serde_json::Value;

use super::rig::{Books, Definition, Tail, each, ledger, number, operations, text};
use crate::support::{Answer, Api, Process, Project, Server};

#[test]
fn a_data_folder_serves_one_server_at_a_time() {
    let server = Server::start();
    server.deploy(&Definition::trickle("job").toml());
    let second = Process::spawn(server.command()).wait();
    assert!(!second.says(&["another", "data"]).status.success());
    server.post("/jobs/job/checkpoints").is(201);
    assert_eq!(server.job("job")["restarts"], 0);
}

#[test]
fn a_newer_or_damaged_database_is_refused_and_left_alone() {
    let mut server = Server::start();
    server.stop().exits(0);
    let file = server.project.path("data/server.db");
    let database = rusqlite::Connection::open(&file).unwrap();
    assert_eq!(database.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));
    database.pragma_update(None, "user_version", 2).unwrap();
    drop(database);

    for (contents, why) in [(fs::read(&file).unwrap(), "newer"), (vec![b'x'; 4096], "server.db")] {
        fs::write(&file, &contents).unwrap();
        let refused = Process::spawn(server.command()).wait();
        assert!(!refused.says(&[why]).status.success());
        assert!(fs::read(&file).unwrap() == contents);
    }
}

#[test]
fn a_taken_port_or_a_missing_folder_is_named() {
    let server = Server::start();
    let address = server.url.strip_prefix("http://").unwrap();
    let cases: [(&[&str], &str); 3] = [
        (&["--listen", address], address),
        (&["--listen", "127.0.0.1:0", "--allow-path", "nowhere"], "nowhere"),
        (&["--listen", "127.0.0.1:0", "--checkpoints-dir", "files"], "--allow-path"),
    ];
    for (flags, why) in cases {
        let refused = server.project.rillgate(&[&["serve", "--data", "other"], flags].concat());
        assert!(!refused.says(&[why]).status.success());
    }
}

#[test]
fn by_default_it_keeps_its_data_in_the_users_folder_and_allows_no_path() {
    let project = Project::empty();
    assert!(project.rillgate(&["serve", "--help"]).stdout.contains("[default: 127.0.0.1:7420]"));
    let mut command = project.command(&["serve", "--listen", "127.0.0.1:0"]);
    command.env("XDG_DATA_HOME", project.path("share"));
    let mut process = Process::spawn(command);
    let url = process.wait_for_url("Listening on ");
    let token = fs::read_to_string(project.path("share/rillgate/server/token")).unwrap();
    let api = Api::new(&url, token.trim(), Vec::new());

    let job = Definition::trickle("job").with("checkpoints.dir", project.path("checkpoints"));
    api.post_job("/jobs", &job.toml()).refuses(422, &["--allow-path"]);
    api.deploy(text(&api.read("/server")["example_job"]));
}

#[test]
fn each_line_of_a_json_log_is_an_object_and_a_jobs_lines_name_it() {
    let mut server = Server::unstarted();
    server.flags = ["--log-format", "json"].map(String::from).into();
    server.restart();
    server.upload("ledger", &ledger());
    let trapping = Books::new(&server, "books").with("operators.ledger.config.traps", true);
    server.deploy(&trapping.definition.toml());
    server.wait_for_status("books", "failed");

    let ended = server.stop();
    let parse = |line| serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("{line}"));
    let lines: Vec<Value> = ended.exits(0).stderr.lines().map(parse).collect();
    for line in &lines {
        text(&line["timestamp"]).parse::<jiff::Timestamp>().unwrap();
    }
    let mut errors = lines.iter().filter(|line| line["level"] == "ERROR").map(Value::to_string);
    let is_the_failure =
        |line: String| line.contains("trapped") && line.contains(r#""job":"books""#);
    assert!(errors.any(is_the_failure), "{}", ended.stderr);
}

#[test]
fn run_with_ui_shows_its_one_job_and_takes_no_orders() {
    let folders = Server::unstarted();
    let books = Books::new(&folders, "books").with("operators.ledger.use", ledger());
    let project = Project::new(&books.definition.toml());
    let mut process = project.start(&["--ui", "--listen=127.0.0.1:0"]);
    let link = process.wait_for_url("Dashboard: ");
    let (url, token) = link.split_once("/#token=").unwrap();
    let api = Api::new(url, token, Vec::new());

    assert_eq!(api.read("/server")["read_only"], true);
    Answer::to(api.anonymous(Method::GET, "/")).is(200);
    Answer::to(api.anonymous(Method::GET, "/api/v1/jobs")).is(401);
    api.wait_for_status("books", "running");
    assert_eq!(each(&api.read("/jobs")["jobs"], "name"), ["books"]);
    api.poll("it takes checkpoints", "/jobs/books/checkpoints", |checkpoints| {
        number(&checkpoints["counts"]["completed"]) > 1
    });
    api.poll("it has state", "/jobs/books/nodes/ledger/state?key=3", |state| {
        state["states"]["account"].is_object()
    });
    assert!(api.read("/jobs/books/logs").to_string().contains("anew"));
    let mut tail = Tail::open(&api, "/jobs/books/nodes/entries/tail");
    assert!(tail.next().is_some());

    for (method, path) in operations(&api.read("/openapi.json")) {
        let path = path.replace("{name}", "books").replace("{id}", "1");
        // An `http` source takes records, which are no orders, and has a token of its own.
        if method != "GET" && !path.contains("/sources/") {
            let request = api.anonymous(method.parse().unwrap(), &path).bearer_auth(token);
            Answer::to(request).refuses(403, &[]);
        }
    }
    process.stop().exits(0);
    assert_eq!(project.report()["records_in"], books.entries().lines().count());
}
