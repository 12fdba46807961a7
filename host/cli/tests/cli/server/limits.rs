//! The stated limits on bodies and on concurrent requests.

use reqwest::Method;
use serde_json::json;

use super::rig::{Definition, RawRequest, Tail};
use crate::support::{Answer, Server, wait_until};

const TOML: &str = "Content-Type: application/toml";
const JSON: &str = "Content-Type: application/json";
const WASM: &str = "Content-Type: application/wasm";

/// The status that a body of `size` spaces gets, which is sent with its length or in chunks.
fn status_for(server: &Server, line: &str, kind: &str, size: usize, is_chunked: bool) -> u16 {
    let length = format!("Content-Length: {size}");
    let framing = if is_chunked { "Transfer-Encoding: chunked" } else { &length };
    let mut request = RawRequest::begin(server, line, &[kind, framing]);
    if is_chunked {
        request.send(format!("{size:x}\r\n").as_bytes());
    }
    request.send(&vec![b' '; size]);
    if is_chunked {
        request.send(b"\r\n0\r\n\r\n");
    }
    request.status()
}

#[test]
fn a_body_may_reach_its_limit_and_not_pass_it() {
    let server = Server::start();
    server.deploy(&Definition::trickle("job").toml());
    let limits = [
        ("POST /api/v1/jobs", TOML, 1 << 20),
        ("PUT /api/v1/jobs/job", TOML, 1 << 20),
        ("POST /api/v1/jobs/job/start", JSON, 64 << 10),
        ("PUT /api/v1/operators/large", WASM, 256 << 20),
    ];
    for (line, kind, limit) in limits {
        let status = status_for(&server, line, kind, limit, false);
        assert!([200, 400, 422].contains(&status), "{line} gave {status}");
        for is_chunked in [false, true] {
            assert_eq!(status_for(&server, line, kind, limit + 1, is_chunked), 413, "{line}");
        }
    }
    let padded = json!({ "from": " ".repeat(64 << 10) });
    server.post_json("/jobs/job/start", padded).refuses(413, &["64.0 KiB"]);
}

/// A request whose body never comes. The server asks for it only once it has taken the request.
fn stalled(server: &Server, line: &str, kind: &str) -> RawRequest {
    let headers = [kind, "Content-Length: 100", "Expect: 100-continue"];
    let mut request = RawRequest::begin(server, line, &headers);
    assert_eq!(request.status(), 100);
    request
}

#[test]
fn the_fifth_upload_at_once_is_turned_away() {
    let server = Server::start();
    let mut held =
        Vec::from_iter((0..4).map(|_| stalled(&server, "PUT /api/v1/operators/a", WASM)));
    server.put_operator("b", "").refuses(429, &[]);
    server.get("/operators").is(200);
    held.pop();
    wait_until("there is room", || server.put_operator("b", "").status == 422);
}

#[test]
fn the_257th_request_at_once_is_turned_away() {
    let server = Server::start();
    let mut held = Vec::from_iter((0..256).map(|_| stalled(&server, "POST /api/v1/jobs", TOML)));
    server.get("/jobs").refuses(429, &[]);
    Answer::to(server.anonymous(Method::GET, "/healthz")).is(200);
    held.pop();
    wait_until("there is room", || server.get("/jobs").status == 200);
}

#[test]
fn the_65th_tail_is_turned_away_until_a_client_leaves() {
    let mut server = Server::start();
    // Its silence gives the server no failed write to tell that a client has left.
    server.deploy(&Definition::trickle("job").with("sources.numbers.rate", 0.000001).toml());
    let route = "/jobs/job/nodes/numbers/tail";
    let mut held = Vec::from_iter((0..64).map(|_| Tail::open(&server, route)));
    server.get(&format!("{route}?seconds=1")).refuses(429, &[]);
    server.get("/jobs/job").is(200);
    held.pop();
    wait_until("there is room", || server.get(&format!("{route}?seconds=1")).status == 200);
    // Open tails do not keep it from ending.
    server.stop().exits(0);
}

#[test]
fn a_page_or_a_tail_beyond_its_limit_is_refused() {
    let server = Server::start();
    server.deploy(&Definition::trickle("job").toml());
    for route in
        ["checkpoints?limit=1001", "logs?limit=1001", "nodes/out/tail?seconds=3601&limit=1"]
    {
        server.get(&format!("/jobs/job/{route}")).refuses(400, &[]);
    }
}
