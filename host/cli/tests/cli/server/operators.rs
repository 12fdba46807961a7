//! Uploaded operators, their versions, and the jobs that pin them.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::rig::{Books, Definition, each, ledger, list, node, text, with_ledger, witness};
use crate::support::Server;

/// A component with these imports, which exports these functions as an operator's handler.
fn impostor(imports: &str, functions: &[&str]) -> Vec<u8> {
    let export = |name| format!(r#"(export "{name}" (func $f))"#);
    let exports: String = functions.iter().map(export).collect();
    wat::parse_str(format!(
        r#"(component {imports}
            (core module $m (func (export "f")))
            (core instance $i (instantiate $m))
            (func $f (canon lift (core func $i "f")))
            (instance $handler {exports})
            (export "rillgate:operator/handler@1.0.0" (instance $handler)))"#
    ))
    .unwrap()
}

#[test]
fn an_upload_that_is_no_operator_is_refused_with_its_cause() {
    let server = Server::start();
    let functions = ["open", "process", "fire", "migrate"];
    let http = r#"(import "wasi:http/outgoing-handler@0.2.0" (instance (export "handle" (func))))"#;
    let cases = [
        (Vec::new(), "empty"),
        (b"fn main() {}".to_vec(), "not WebAssembly"),
        (wat::parse_str("(module)").unwrap(), "not a component"),
        (fs::read(ledger()).unwrap()[..5000].to_vec(), "not a valid component"),
        (wat::parse_str("(component)").unwrap(), "export `rillgate:operator/handler@1.0.0`"),
        (impostor("", &["open", "process", "migrate"]), "handler@1.0.0#fire"),
        (impostor(http, &functions), "imports `wasi:http/outgoing-handler@0.2.0`"),
        (impostor("", &functions), "do not match the operator world"),
    ];
    for (component, cause) in cases {
        server.put_operator("bad", component).refuses(422, &[cause]);
    }
    server.put_operator("window", fs::read(ledger()).unwrap()).refuses(409, &["window"]);
    assert_eq!(server.read("/operators"), json!({ "operators": [] }));
    server.get("/operators/bad").refuses(404, &["bad"]);
    server.delete("/operators/bad").refuses(404, &["bad"]);
}

#[test]
fn an_upload_is_numbered_hashed_and_described() {
    let server = Server::start();
    let bytes = fs::read(ledger()).unwrap();
    let first = server.upload("op", &ledger());
    let hash = Command::new("sha256sum").arg(ledger()).output().unwrap().stdout;
    assert_eq!(text(&first["sha256"]).as_bytes(), &hash[..64]);
    assert_eq!([&first["version"], &first["bytes"]], [1, bytes.len()]);
    text(&first["uploaded_at"]).parse::<jiff::Timestamp>().unwrap();
    assert_eq!(server.put_operator("op", bytes).is(200).json(), first);

    let description = server.read("/operators/op")["description"].take();
    assert_eq!(each(&description["inputs"], "fields"), [json!(["id"])]);
    assert_eq!(description["outputs"], json!(["main", "timers"]));
    let states = json!([{ "name": "account", "kind": "value" }, { "name": "due", "kind": "map" }]);
    assert_eq!(description["states"], states);

    let second = server.upload("op", &witness());
    let operator = server.read("/operators/op");
    assert_eq!(operator["versions"], json!([second, first]));
    assert_eq!(operator["description"], Value::Null);
    assert!(text(&operator["description_error"]).contains("role"), "{operator}");
    assert_eq!(server.read("/operators"), json!({ "operators": [operator] }));
    assert_eq!(server.upload("op", &ledger())["version"], 3);
}

#[test]
fn a_revision_keeps_its_components_whatever_is_uploaded_or_overwritten() {
    let mut server = with_ledger();
    server.write("own.wasm", fs::read(ledger()).unwrap());
    let by_name = Books::new(&server, "by-name").deploy(&server);
    let by_path = Books::new(&server, "by-path");
    let by_path = by_path.with("operators.ledger.use", server.path("own.wasm")).deploy(&server);
    let pinned =
        |server: &Server, job| server.job(job)["revisions"][0]["components"]["ledger"].take();
    assert_eq!(pinned(&server, "by-path"), json!(server.path("own.wasm")));

    server.upload("ledger", &witness());
    server.write("own.wasm", "no component");
    server.kill();
    server.restart();
    for books in [&by_name, &by_path] {
        books.advance(&server);
        server.put(&books.route("?parallelism=1")).is(200);
    }
    assert_eq!(pinned(&server, "by-name"), "ledger@1");

    // A new definition takes the newest version, which wants a role.
    by_name.upgrade(&server).refuses(422, &["role"]);
    by_name.with("operators.ledger.use", "ledger@3").upgrade(&server).refuses(422, &["ledger"]);
    for books in [by_name, by_path] {
        books.with("operators.ledger.use", "ledger@1").assert_exact(&server);
    }
}

#[test]
fn an_operator_is_deleted_only_when_no_current_revision_uses_it() {
    let server = with_ledger();
    server.upload("copy", &ledger());
    let relay = json!({ "use": "ledger", "input": "numbers", "config": { "relay": true } });
    let job = Definition::trickle("user").with("operators.relay", relay);
    let job = job.with("sinks.out.input", "relay");
    assert_eq!(node(&server.deploy(&job.toml()), "relay")["kind"], "ledger");

    assert_eq!(server.read("/operators/ledger")["used_by"], json!(["user"]));
    server.delete("/operators/ledger").refuses(409, &["user"]);
    server.post("/jobs/user/stop").is(200);
    server.delete("/operators/ledger").refuses(409, &["user"]);

    server.put_job("/jobs/user", &job.with("operators.relay.use", "copy").toml()).is(200);
    server.delete("/operators/ledger").is(204);
    assert_eq!(list(&server.read("/operators")["operators"]).len(), 1);
    server.post_job("/jobs", &job.with("name", "late").toml()).refuses(422, &["ledger"]);

    // The first revision has its bytes still.
    assert_eq!(server.post("/jobs/user/rollback").is(200).json()["status"], "running");
    server.delete("/operators/copy").is(204);
    server.post("/jobs/user/stop").is(200);
    assert_eq!(server.post("/jobs/user/start").is(200).json()["status"], "running");
}
