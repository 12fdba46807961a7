//! Who gets in: the token, TLS, and other origins.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use reqwest::{Certificate, Method};

use super::rig::{Definition, RawRequest, operations, with_ledger};
use crate::support::{Answer, Api, Process, Server};

#[test]
fn every_route_but_health_wants_the_whole_token() {
    let server = with_ledger();
    server.deploy(&Definition::trickle("ledger").toml());
    let mut routes = operations(&server.read("/openapi.json"));
    assert!(routes.len() > 20, "{routes:?}");
    routes.retain(|(_, path)| path != "/healthz");
    let more = ["/metrics", "/api/v1/openapi.json", "/api/v1/nothing"];
    routes.extend(more.map(|path| ("GET".to_owned(), path.to_owned())));
    let token = &server.token;
    let wrong = [
        "Bearer".to_owned(),
        format!("Bearer {}", &token[..token.len() - 1]),
        format!("Bearer {token}0"),
        format!("Bearer {}", token.to_uppercase()),
        format!("Basic {token}"),
    ];

    for (method, path) in routes {
        let path = path.replace("{name}", "ledger").replace("{node}", "out").replace("{id}", "1");
        let request = || server.anonymous(method.parse().unwrap(), &path);
        let attempts = wrong.iter().map(|header| request().header("authorization", header));
        for attempt in attempts.chain([request(), request().query(&[("token", token)])]) {
            let answer = Answer::to(attempt);
            assert_eq!(answer.status, 401, "{method} {path}");
            answer.refuses(401, &[]);
            assert!(answer.header("www-authenticate").is_some_and(|way| way.starts_with("Bearer")));
        }
    }
    Answer::to(server.anonymous(Method::GET, "/healthz")).is(200);
    assert_eq!(server.job("ledger")["status"], "running");
    assert!(!server.log().contains(token));
}

#[test]
fn a_token_is_generated_once_for_its_owner_alone() {
    let [mut server, other] = [(); 2].map(|()| {
        let mut server = Server::unstarted();
        server.environment.clear();
        server.restart();
        server
    });
    let token = server.token.clone();
    assert!(token.len() >= 32 && token != other.token);
    let file = fs::metadata(server.project.path("data/token")).unwrap();
    assert_eq!(file.permissions().mode() & 0o777, 0o600);
    assert!(!server.kill().stderr.contains(&token));
    server.restart();
    assert_eq!(server.token, token);
    server.get("/jobs").is(200);

    server.kill();
    server.environment.push(("RILLGATE_TOKEN", "the-environment-outranks-the-file".into()));
    server.restart();
    server.get("/jobs").is(200);
    Api::new(&server.url, &token, Vec::new()).get("/jobs").is(401);
}

#[test]
fn an_empty_token_opens_nothing() {
    let mut server = Server::unstarted();
    server.environment = vec![("RILLGATE_TOKEN", String::new())];
    let mut process = Process::spawn(server.command());
    crate::support::wait_until("it listens or ends", || {
        process.has_ended() || process.log().contains("Listening on ")
    });
    if process.has_ended() {
        process.wait().exits(2).says(&["RILLGATE_TOKEN"]);
    } else {
        Api::new(&process.wait_for_url("Listening on "), "", Vec::new()).get("/jobs").is(401);
    }
}

#[test]
fn tls_serves_those_who_trust_its_certificate_and_nothing_in_the_clear() {
    let mut server = Server::unstarted();
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    server.project.write("cert.pem", identity.cert.pem());
    server.flags = ["--tls-cert", "cert.pem"].map(String::from).into();
    Process::spawn(server.command()).wait().exits(2).says(&["--tls-key"]);
    server.flags.extend(["--tls-key", "key.pem"].map(String::from));
    let refused = Process::spawn(server.command()).wait();
    assert!(!refused.says(&["key.pem"]).status.success());

    server.project.write("key.pem", identity.signing_key.serialize_pem());
    server.restart();
    assert!(server.url.starts_with("https://127.0.0.1:"));
    let trusted = vec![Certificate::from_der(identity.cert.der()).unwrap()];
    let trusting = Api::new(&server.url, &server.token, trusted);
    assert_eq!(trusting.deploy(&Definition::trickle("job").toml())["status"], "running");
    assert!(server.request(Method::GET, "/jobs").send().is_err());
    let clear = Api::new(&server.url.replace("https", "http"), &server.token, Vec::new());
    assert!(clear.request(Method::GET, "/jobs").send().is_err());
    server.stop().exits(0);
}

#[test]
fn other_origins_get_no_leave_and_pages_load_nothing_from_elsewhere() {
    let server = Server::start();
    let requests = [
        server.request(Method::GET, "/jobs"),
        server.anonymous(Method::OPTIONS, "/api/v1/jobs"),
        server.anonymous(Method::GET, "/healthz"),
        server.anonymous(Method::GET, "/"),
    ];
    for request in requests {
        let request = request.header("origin", "https://elsewhere.example");
        let answer = Answer::to(request.header("access-control-request-method", "POST"));
        assert!(!answer.headers.keys().any(|name| name.as_str().starts_with("access-control")));
    }

    let index = Answer::to(server.anonymous(Method::GET, "/"));
    assert!(index.is(200).header("content-type").unwrap().starts_with("text/html"));
    assert!(index.header("content-security-policy").unwrap().starts_with("default-src 'self'"));
    assert_eq!(Answer::to(server.anonymous(Method::GET, "/jobs/a/checkpoints")).text, index.text);
}

#[test]
fn the_dashboards_route_serves_no_other_file() {
    let server = Server::start();
    server.write("private.txt", "not for the web");
    let (file, up) = (server.path("private.txt").display().to_string(), "/..".repeat(12));
    for path in [format!("/{file}"), format!("{up}{file}"), format!("/assets{up}{file}")] {
        for path in [path.replace("..", "%2e%2e"), path.replace("/..", "/..%2f.."), path] {
            let request = RawRequest::begin(&server, &format!("GET {path}"), &[]);
            assert!(!request.answer().contains("not for the web"), "{path}");
        }
    }
}
