//! The commands that are clients of a server.

use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};

use super::rig::{Definition, each, text, wait_for_log, with_witness, witness};
use crate::support::{Ended, Process, Server};

const JOB: &str = r#"# Numbers each key's records.
name = "numbered"
parallelism = 1
checkpoints.dir = 'kept'

[sources.orders]
type = "file"
path = "in/*.jsonl"

[operators.number]
use = "./witness.wasm"
input = "orders"
key = "key"
config = { role = "number" }

[sinks.out]
type = "file"
input = "number"
path = "out"
"#;

fn start_client(server: &Server, arguments: &[&str]) -> Process {
    let mut command = server.project.command(arguments);
    command.env("RILLGATE_SERVER", &server.url).env("RILLGATE_TOKEN", &server.token);
    Process::spawn(command)
}

fn client(server: &Server, arguments: &[&str]) -> Ended {
    start_client(server, arguments).wait()
}

#[track_caller]
fn printed(server: &Server, arguments: &[&str]) -> String {
    client(server, arguments).exits(0).stdout.clone()
}

#[track_caller]
fn json_of(server: &Server, arguments: &[&str]) -> Value {
    serde_json::from_str(&printed(server, &[arguments, &["--json"]].concat())).unwrap()
}

/// The cells of the line that starts with `first`.
#[track_caller]
fn row<'a>(table: &'a str, first: &str) -> Vec<&'a str> {
    let mut rows = table.lines().map(|line| Vec::from_iter(line.split_whitespace()));
    rows.find(|cells| cells.first() == Some(&first)).unwrap_or_else(|| panic!("{table}"))
}

fn with_job_in(folder: &str) -> Server {
    let server = Server::start();
    server.write(&format!("{folder}/job.toml"), JOB);
    server.write(&format!("{folder}/witness.wasm"), fs::read(witness()).unwrap());
    let orders = "{\"id\": 1, \"key\": 7}\n{\"id\": 2, \"key\": 7}\n";
    server.write(&format!("{folder}/in/a.jsonl"), orders);
    server
}

#[test]
fn deploy_uploads_components_resolves_paths_and_upgrades_with_state() {
    let folder = "a \"quoted\" [folder] é";
    let (server, file) = (with_job_in(folder), format!("files/{folder}/job.toml"));
    assert!(printed(&server, &["deploy", &file]).contains("revision 1"));
    let job = server.wait_for_status("numbered", "finished");
    assert!(text(&job["definition"]).starts_with("# Numbers each key's records.\n"));
    assert_eq!(job["revisions"][0]["components"], json!({ "number": "numbered-number@1" }));
    assert_eq!(job["checkpoints_dir"], json!(server.path(folder).join("kept")));
    assert_eq!(
        server.committed(&format!("{folder}/out")).records(),
        [json!([1, 1]), json!([2, 2])]
    );
    assert_eq!(row(&printed(&server, &["operators"]), "numbered-number").last(), Some(&"numbered"));

    client(&server, &["start", "numbered"]).exits(0).says(&["has already finished", "--fresh"]);
    client(&server, &["jobs", "numberd"]).exits(2).says(&["did you mean `numbered`?"]);

    let again = ["deploy", &file, "--set", "sinks.out.path=files/again", "--fresh"];
    assert_eq!(json_of(&server, &again)["revision"], 2);
    server.wait_for_status("numbered", "finished");
    assert_eq!(server.committed("again").records(), [json!([1, 1]), json!([2, 2])]);
    assert_eq!(each(&server.read("/operators/numbered-number")["versions"], "version"), [1]);
}

#[test]
fn deploy_shows_the_servers_refusal_in_the_users_own_file() {
    let server = with_job_in("job");
    server.write("job/typo.toml", JOB.replace("key = ", "kye = "));
    client(&server, &["deploy", "files/job/typo.toml"])
        .exits(2)
        .says(&["typo.toml:13", "mean `key`"]);
    server.write("job/far.toml", JOB.replace("\"out\"", "\"../../out\""));
    let ended = client(&server, &["deploy", "files/job/far.toml"]);
    ended.exits(2).says(&["far.toml:19", "--allow-path", "path = \"../../out\""]);
    server.write("job/witness.wasm", "no component");
    client(&server, &["deploy", "files/job/job.toml"]).exits(2).says(&["job.toml:11"]);
    assert_eq!(server.read("/jobs")["jobs"], json!([]));
}

#[test]
fn each_command_has_its_effect_and_prints_the_servers_figures() {
    let server = Server::start();
    server.deploy(&Definition::trickle("t").toml());
    let status = || server.job("t")["status"].clone();

    assert!(printed(&server, &["rescale", "t", "2"]).contains("revision 2, parallelism 2"));
    let back = client(&server, &["rollback", "t"]);
    back.exits(0).says(&["from revision 2 to revision 1", "Resuming `t`"]);
    assert!(back.stdout.contains("revision 1, parallelism 1"));
    let saved = printed(&server, &["savepoint", "t", "files/saved"]);
    assert_eq!(saved.trim(), server.path("saved").to_str().unwrap());
    client(&server, &["delete", "t"]).exits(1).says(&["is running", "stop or cancel it first"]);
    let stopped = json_of(&server, &["stop", "t"]);
    assert_eq!(stopped["status"], "stopped");

    let read = stopped["records_in"].to_string();
    let listed = printed(&server, &["jobs"]).replace(',', "");
    assert_eq!(row(&listed, "t")[..6], ["t", "stopped", "1", "0", &read, &read]);
    let nodes = printed(&server, &["jobs", "t"]).replace(',', "");
    assert_eq!(row(&nodes, "numbers")[..5], ["numbers", "generator", "1", "0", &read]);
    let last = stopped["last_checkpoint"]["id"].to_string();
    assert_eq!(row(&printed(&server, &["checkpoints", "t"]), &last)[1..3], ["completed", "stop"]);
    assert_eq!(row(&printed(&server, &["checkpoints", "t", &last]), "numbers")[1], "0");
    assert_eq!(
        json_of(&server, &["checkpoints", "t"]),
        server.read("/jobs/t/checkpoints?limit=20")
    );

    printed(&server, &["start", "t", "--from", "files/saved"]);
    assert_eq!(server.read("/jobs/t/checkpoints")["restores"][0]["path"], saved.trim());
    printed(&server, &["cancel", "t"]);
    assert_eq!(status(), "stopped");
    printed(&server, &["delete", "t"]);
    client(&server, &["stop", "t"]).exits(2).says(&["there is no job `t`"]);
}

#[test]
fn logs_are_followed_and_cannot_steer_a_terminal() {
    let server = with_witness();
    let job = Definition::obeying(&server, "noisy", [Some("\u{1b}[2Jgone")]);
    server.deploy(&job.with("operators.witness.on_error", "skip").toml());
    wait_for_log(&server, "noisy", "has finished");
    let shown = printed(&server, &["logs", "noisy"]);
    assert!(shown.contains("[2Jgone") && !shown.contains('\u{1b}'), "{shown:?}");

    let mut following = start_client(&server, &["logs", "noisy", "--follow", "--json"]);
    following.wait_for("it shows the old lines", |it| it.output().contains("has finished"));
    server.post("/jobs/noisy/savepoints").is(201);
    following.wait_for("it shows the new line", |it| it.output().contains("Wrote the savepoint"));
    let lines = following.stop().stdout;
    let lines: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(json!(lines), server.read("/jobs/noisy/logs")["lines"]);
}

#[test]
fn a_wrong_token_or_an_absent_server_is_named() {
    let server = Server::start();
    let bare = |flags: &[&str]| server.project.rillgate(&[&["jobs"], flags].concat());
    bare(&["--server", &server.url]).exits(2).says(&["token", "RILLGATE_TOKEN"]);
    server.project.write("token", format!("{}\r\n", server.token));
    bare(&["--server", &server.url, "--token-file", "token"]).exits(0);

    // It takes the client's look and its request, and closes each without a word.
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = mute.local_addr().unwrap().to_string();
    let closing = std::thread::spawn(move || mute.incoming().take(2).for_each(drop));
    bare(&["--server", &address]).exits(1).says(&["no answer from", &address]);
    closing.join().unwrap();
}

#[test]
fn a_start_that_repeats_output_says_so() {
    let server = with_job_in("job");
    printed(&server, &["deploy", "files/job"]);
    server.wait_for_status("numbered", "finished");
    let again = client(&server, &["start", "numbered", "--fresh"]);
    again.exits(0).says(&["warning: sink `out` already holds output"]);
}
