//! The API against what its documents say of it.

use std::fs;
use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};

use super::rig::{Books, Definition, each, list, operations, text, with_ledger};
use crate::manual::blocks;
use crate::support::{Answer, Process, Server, component, repository};

fn manual() -> String {
    fs::read_to_string(repository("docs/api.md")).unwrap()
}

#[test]
fn the_walk_through_runs_as_it_is_written() {
    let server = Server::start();
    let operator = fs::read(component("examples/flights/disruptions")).unwrap();
    server.write("examples/flights/disruptions/disruptions.wasm", operator);
    let flights = "examples/flights/flights.csv";
    server.write(flights, fs::read(repository(flights)).unwrap());

    let mut shell = Command::new("bash");
    shell
        .args(["-euo", "pipefail", "-c", &blocks("docs/api.md", "sh").concat()])
        .current_dir(server.path(""));
    shell.env("RILLGATE_SERVER", &server.url).env("RILLGATE_TOKEN", &server.token);
    shell.env("no_proxy", "*");
    let ended = Process::spawn(shell).wait();

    let answers = serde_json::Deserializer::from_str(&ended.exits(0).stdout).into_iter();
    let answers: Vec<Value> = answers.map(Result::unwrap).collect();
    let [upload, deployed, checkpoint, history, savepoint, upgraded, back] = &answers[..] else {
        panic!("{answers:?}");
    };
    assert_eq!(upload["version"], 1);
    assert!(each(&history["history"], "id").contains(&checkpoint["id"]));
    server.project.rillgate(&["inspect", text(&savepoint["path"])]).exits(0);
    for (job, revision, setting) in
        [(deployed, 1, "= 60"), (upgraded, 2, "= 30"), (back, 1, "= 60")]
    {
        let found = json!([job["status"], job["revision"], job["parallelism"]]);
        assert_eq!(found, json!(["running", revision, revision]));
        assert!(text(&job["definition"]).contains(setting));
    }
}

#[test]
fn the_committed_document_is_the_servers_and_the_manual_names_each_route() {
    let served = Server::start().get("/openapi.json");
    let file = repository("docs/openapi.json");
    if std::env::var_os("RILLGATE_UPDATE").is_some() {
        fs::write(&file, &served.is(200).text).unwrap();
    }
    assert!(fs::read_to_string(file).unwrap() == served.text, "RILLGATE_UPDATE=1 rewrites it");
    let manual = manual();
    for (_, path) in operations(&served.json()) {
        assert!(manual.contains(&format!(" {path}")), "{path}");
    }
}

#[test]
fn the_metrics_are_the_jobs_figures_and_the_manual_names_each() {
    let server = with_ledger();
    let books = Books::new(&server, "books").deploy(&server);
    let job = books.stop(&server);
    let scrape = Answer::to(server.anonymous(Method::GET, "/metrics").bearer_auth(&server.token));
    let samples = scrape.is(200).text.lines().filter(|line| !line.starts_with('#'));
    let samples: Vec<_> = samples.map(|line| line.rsplit_once(' ').unwrap()).collect();
    let sample = |name: &str| {
        let found = samples.iter().find(|(known, _)| *known == format!("rillgate_{name}"));
        found.unwrap_or_else(|| panic!("no {name}:\n{}", scrape.text)).1.parse::<f64>().unwrap()
    };
    let entries = books.entries().lines().count() as f64;
    assert_eq!(sample(r#"job_records_in_total{job_name="books"}"#), entries);
    assert_eq!(sample(r#"node_records_out_total{job_name="books",node="entries"}"#), entries);
    assert_eq!(sample(r#"job_status{job_name="books",status="stopped"}"#), 1.0);
    assert_eq!(sample(r#"job_status{job_name="books",status="running"}"#), 0.0);
    assert_eq!(job["records_out"], sample(r#"job_records_out_total{job_name="books"}"#) as u64);
    let completed = &server.read(&books.route("/checkpoints"))["counts"]["completed"];
    assert_eq!(*completed, sample(r#"job_checkpoints_completed_total{job_name="books"}"#) as u64);
    let manual = manual();
    for (name, _) in &samples {
        let name = name.split('{').next().unwrap();
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

/// Most of its requests name things that exist, so that they get past a 404.
const SCHEMATHESIS_SETTINGS: &str = r#"
seed = 7
generation.max-examples = 12
generation.database = "none"
hooks = "hooks.py"
dictionaries.jobs.values = ["books", "resting"]
dictionaries.nodes.values = ["ledger", "numbers"]
dictionaries.ids.values = [1, 2]

[parameters]
"path.name" = { dictionary = "jobs", probability = 0.7 }
"path.node" = { dictionary = "nodes", probability = 0.7 }
"path.id" = { dictionary = "ids", probability = 0.7 }

[[operations]]
include-operation-id = "tail_node"
parameters = { seconds = 1, limit = 1 }

[[operations]]
include-operation-id = "delete_job"
parameters = { "path.name" = "resting" }
"#;

const SCHEMATHESIS_HOOKS: &str = r#"
import schemathesis
schemathesis.serializer.alias("application/wasm", "application/octet-stream")
"#;

#[test]
fn schemathesis_finds_no_server_error_and_no_mismatch() {
    let server = with_ledger();
    Books::new(&server, "books").with("sources.numbers.rate", 50).deploy(&server);
    server.deploy(&Definition::trickle("resting").toml());
    server.post("/jobs/resting/stop").is(200);
    server.project.write("schemathesis.toml", SCHEMATHESIS_SETTINGS);
    server.project.write("hooks.py", SCHEMATHESIS_HOOKS);

    let mut command = Command::new(repository("scripts/with-python"));
    command.args(["schemathesis", "--no-color", "run", "--checks", "all"]);
    // No schema can tell a text that is a job, or bytes that are an operator.
    command.args(["--exclude-checks", "positive_data_acceptance"]);
    command.arg(format!("{}/api/v1/openapi.json", server.url));
    command.args(["--header", &format!("Authorization: Bearer {}", server.token)]);
    command.current_dir(server.project.path("")).env("no_proxy", "*");
    let ended = Process::spawn(command).wait();

    assert!(ended.status.success(), "{}{}", ended.stdout, ended.stderr);
    let count = operations(&server.read("/openapi.json")).len();
    assert!(ended.stdout.contains(&format!("Tested: {count}")), "{}", ended.stdout);
    assert!(list(&server.read("/jobs")["jobs"]).iter().all(|job| job["status"] != "failed"));
}
