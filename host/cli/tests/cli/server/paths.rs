//! The files that a job may reach, and names that must not become paths.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::rig::{Definition, RawRequest, each, files_in, ledger, text};
use crate::support::{Answer, Server};

const PRIVATE: &str = "not-for-any-job";

/// A server beside whose allowed folder `files` lie `outside` and `files-old`, with links to them.
fn fenced() -> Server {
    let server = Server::start();
    for folder in ["outside", "files-old"] {
        server.project.write(&format!("{folder}/a.jsonl"), format!("{{\"id\":\"{PRIVATE}\"}}\n"));
    }
    server.write("in/a.jsonl", "{\"id\":1}\n");
    symlink(server.project.path("outside"), server.path("door")).unwrap();
    server
}

fn reading(name: &str, path: impl AsRef<Path>) -> Definition {
    let source = json!({ "type": "file", "format": "json", "path": path.as_ref() });
    Definition::trickle(name).with("sources.numbers", source)
}

fn writing(name: &str, path: impl AsRef<Path>) -> Definition {
    let sink = json!({ "type": "file", "input": "numbers", "path": path.as_ref() });
    Definition::trickle(name).with("sinks.out", sink)
}

/// Asserts that the fence refused it, and not something that had looked behind the fence.
#[track_caller]
fn assert_fenced_off(answer: Answer, what: &Path) {
    assert_eq!(answer.status, 422, "{what:?}: {}", answer.text);
    let says_why =
        ["--allow-path", "absolute", "server's"].iter().any(|why| answer.text.contains(why));
    assert!(says_why && !answer.text.contains(PRIVATE), "{what:?}: {}", answer.text);
}

/// Asserts that no setting or option that takes a path takes `folder`.
#[track_caller]
fn assert_out_of_reach(server: &Server, folder: &Path) {
    let component = json!({ "use": folder.join("a.wasm"), "input": "numbers" });
    let plain = Definition::trickle("job");
    let jobs = [
        reading("job", folder),
        reading("job", folder.join("a.jsonl")),
        reading("job", folder.join("*.jsonl")),
        writing("job", folder),
        writing("job", folder.join("new/deeper")),
        plain.with("checkpoints.dir", folder.join("new")),
        plain.with("state.dir", folder.join("new")),
        plain.with("operators.own", component).with("sinks.out.input", "own"),
    ];
    for job in jobs {
        for route in ["/jobs", "/jobs?dry_run=true"] {
            assert_fenced_off(server.post_job(route, &job.toml()), folder);
        }
        let upgrade = job.with("name", "resting").toml();
        assert_fenced_off(server.put_job("/jobs/resting", &upgrade), folder);
    }
    let from = format!("/jobs?from={}", folder.display());
    assert_fenced_off(server.post_job(&from, &plain.toml()), folder);
    assert_fenced_off(server.post_json("/jobs/resting/start", json!({ "from": folder })), folder);
    let savepoint = json!({ "path": folder.join("new") });
    assert_fenced_off(server.post_json("/jobs/resting/savepoints", savepoint), folder);
}

fn deploy_resting(server: &Server) {
    server.deploy(&Definition::trickle("resting").toml());
    server.post("/jobs/resting/stop").is(200);
}

#[test]
fn no_path_leads_out_of_the_allowed_folder() {
    let server = fenced();
    deploy_resting(&server);
    symlink("../outside", server.path("relative")).unwrap();
    symlink(server.project.path("outside/unborn"), server.path("dangling")).unwrap();
    let folders = [
        server.project.path("outside"),
        server.project.path("files-old"),
        server.project.path("missing"),
        server.path("../outside"),
        server.path("missing/../../outside"),
        server.path("missing/../door"),
        server.path("door"),
        server.path("door/../files-old"),
        server.path("relative"),
        server.path("dangling"),
        PathBuf::from("files/in"),
    ];
    for folder in &folders {
        assert_out_of_reach(&server, folder);
    }
    for folder in ["outside", "files-old"] {
        assert_eq!(server.project.path(folder).read_dir().unwrap().count(), 1, "{folder}");
    }
    assert_eq!(each(&server.read("/jobs")["jobs"], "name"), ["resting"]);
}

#[test]
fn no_glob_or_folder_takes_in_a_file_from_outside() {
    let server = fenced();
    fs::create_dir(server.path("mixed")).unwrap();
    symlink(server.project.path("outside/a.jsonl"), server.path("mixed/b.jsonl")).unwrap();
    let patterns = [
        "mixed",
        "mixed/b.jsonl",
        "mixed/*",
        "*/a.jsonl",
        "**/a.jsonl",
        "d[o]or/*",
        "i?/../../outside/*",
        "../file*/a.jsonl",
    ];
    for path in patterns.map(|pattern| server.path(pattern)) {
        assert_fenced_off(server.post_job("/jobs", &reading("job", &path).toml()), &path);
    }

    symlink(server.path("in"), server.path("alias")).unwrap();
    for (name, pattern) in [("linked", "alias/*.jsonl"), ("dotted", "mixed/../in")] {
        server.deploy(&reading(name, server.path(pattern)).toml());
        assert_eq!(server.wait_for_status(name, "finished")["records_in"], 1);
    }
}

#[test]
fn a_link_that_is_made_later_is_refused_at_the_next_start() {
    let mut server = fenced();
    server.write("in/a.jsonl", "{\"id\":1}\n".repeat(100_000));
    let reader = reading("reader", server.path("in")).with("sources.numbers.rate", 100);
    server.deploy(&reader.toml());
    server.deploy(&writing("writer", server.path("out")).toml());
    server.post("/jobs/reader/stop").is(200);
    server.stop().exits(0);
    symlink(server.project.path("outside/a.jsonl"), server.path("in/b.jsonl")).unwrap();
    fs::rename(server.path("out"), server.project.path("moved")).unwrap();
    symlink(server.project.path("moved"), server.path("out")).unwrap();
    let moved = files_in(&server.project.path("moved"));

    server.restart();
    let reader = server.post("/jobs/reader/start").is(200).json();
    let failure = text(&reader["last_failure"]["message"]);
    assert!(reader["status"] == "failed" && failure.contains("--allow-path"), "{reader}");
    let failure = server.wait_for_status("writer", "failed")["last_failure"]["message"].take();
    assert!(text(&failure).contains("out"), "{failure}");
    assert_eq!(files_in(&server.project.path("moved")), moved);
}

#[test]
fn the_servers_data_is_out_of_reach_even_inside_an_allowed_folder() {
    let mut server = Server::unstarted();
    let elsewhere = tempfile::tempdir().unwrap();
    let allowed = [server.project.path(""), elsewhere.path().to_owned()];
    server.flags = allowed.map(|path| format!("--allow-path={}", path.display())).into();
    server.restart();
    deploy_resting(&server);
    server.project.write("data/a.jsonl", format!("{{\"id\":\"{PRIVATE}\"}}\n"));
    symlink(server.project.path("data"), server.path("door")).unwrap();

    for folder in [server.project.path("data"), server.path("door"), server.path("../data")] {
        assert_out_of_reach(&server, &folder);
    }
    for path in ["", "dat?/a.jsonl", "**/a.jsonl"].map(|pattern| server.project.path(pattern)) {
        let job = reading("job", &path).with("checkpoints.dir", elsewhere.path());
        assert_fenced_off(server.post_job("/jobs", &job.toml()), &path);
    }
    let theirs = PathBuf::from(text(&server.job("resting")["checkpoints_dir"]));
    let intruder = Definition::trickle("job").with("checkpoints.dir", &theirs);
    assert_fenced_off(server.post_job("/jobs", &intruder.toml()), &theirs);
    server.deploy(&writing("beside", server.project.path("database")).toml());
}

#[test]
fn odd_names_are_refused_and_become_no_files() {
    let server = Server::start();
    let before = files_in(&server.project.path("")).into_keys().collect::<Vec<_>>();
    let long = "n".repeat(101);
    for name in ["..", ".", "../up", "a/b", "a\\b", "a b", "a\0b", "a\nb", "a@1", "a.wasm", &long] {
        server.post_job("/jobs", &Definition::trickle(name).toml()).refuses(422, &[]);
        let escaped: String = name.bytes().map(|byte| format!("%{byte:02x}")).collect();
        for call in ["PUT /api/v1/operators", "DELETE /api/v1/operators", "DELETE /api/v1/jobs"] {
            let status = RawRequest::begin(&server, &format!("{call}/{escaped}"), &[]).status();
            assert!([400, 404, 422].contains(&status), "{call}/{name:?} gave {status}");
        }
    }
    server.put_operator("a@1", fs::read(ledger()).unwrap()).refuses(400, &["letters"]);
    assert_eq!(Vec::from_iter(files_in(&server.project.path("")).into_keys()), before);

    // The data folder has entries of some of these names.
    for name in ["token", "jobs", "-rf", "Größe", &long[1..]] {
        server.upload(name, &ledger());
        server.deploy(&Definition::trickle(name).toml());
        assert_eq!(server.post(&format!("/jobs/{name}/stop")).is(200).json()["name"], name);
        server.delete(&format!("/jobs/{name}")).is(204);
    }
}
