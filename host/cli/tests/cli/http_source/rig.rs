//! A job called `clicks` with the source `events`, and that source's clients.

use std::ops::Range;
use std::path::Path;

use reqwest::Method;
use reqwest::blocking::{Body, RequestBuilder};
use serde_json::{Value, json};

pub(super) use crate::server::rig::{Definition, RawRequest, list, text, wait_for_log, witness};
use crate::support::{Answer, Api, Committed, Process, Project, Server, wait_until};

pub(super) const TOKEN: &str = "the-token-of-the-source";
pub(super) const ROUTE: &str = "/jobs/clicks/sources/events";

/// A `rate` at which a source reads one record, and the next one days later.
pub(super) const STALLED: f64 = 0.000001;

/// Copies what is posted into the folder `out`.
pub(super) fn copying(out: &Path) -> Definition {
    Definition(json!({
        "name": "clicks",
        "parallelism": 2,
        "checkpoints": { "interval": "50ms" },
        "sources": { "events": { "type": "http", "token": { "env": "EVENTS_TOKEN" } } },
        "sinks": { "out": { "type": "file", "input": "events", "path": out } },
    }))
}

/// A server that lets jobs have the token, and the job [`copying`] for it.
pub(super) fn server() -> (Server, Definition) {
    serve(Server::unstarted())
}

/// [`server`], with the flags and the environment that `server` already has.
pub(super) fn serve(mut server: Server) -> (Server, Definition) {
    server.flags.extend(["--allow-env", "EVENTS_TOKEN"].map(String::from));
    server.environment.push(("EVENTS_TOKEN", TOKEN.to_owned()));
    server.restart();
    let job = copying(&server.path("out"));
    (server, job)
}

/// `rillgate run` with the token, on a free port.
pub(super) fn run_command(project: &Project, flags: &[&str]) -> std::process::Command {
    let mut command = project.run_command(&[&["--listen", "127.0.0.1:0"], flags].concat());
    command.env("EVENTS_TOKEN", TOKEN);
    command
}

/// Waits until a `rillgate run` listens, and returns its origin.
#[track_caller]
pub(super) fn origin(process: &mut Process) -> String {
    let url = process.wait_for_url("`events` takes requests at ");
    url.strip_suffix(&format!("/api/v1{ROUTE}")).unwrap().to_owned()
}

/// Starts `rillgate run`, and waits until it listens.
#[track_caller]
pub(super) fn start(project: &Project, flags: &[&str]) -> (Process, Client) {
    let mut process = Process::spawn(run_command(project, flags));
    let client = Client::of(&origin(&mut process));
    (process, client)
}

pub(super) fn lines(ids: Range<u64>) -> String {
    ids.map(|id| format!("{{\"id\":{id}}}\n")).collect()
}

pub(super) fn ids(output: &Committed) -> Vec<u64> {
    let mut ids = Vec::from_iter(output.records().iter().map(|it| it["id"].as_u64().unwrap()));
    ids.sort_unstable();
    ids
}

/// A client with the source's token.
pub(super) struct Client(pub(super) Api);

impl Client {
    pub(super) fn of(origin: &str) -> Self {
        Self(Api::new(origin, TOKEN, Vec::new()))
    }

    pub(super) fn request(&self, body: impl Into<Body>) -> RequestBuilder {
        self.0.request(Method::POST, ROUTE).body(body)
    }

    pub(super) fn send(&self, body: impl Into<Body>) -> Answer {
        Answer::to(self.request(body))
    }

    pub(super) fn send_as(&self, key: &str, body: impl Into<Body>) -> Answer {
        Answer::to(self.request(body).header("Idempotency-Key", key))
    }

    /// Sends for as long as it is told to come back, and returns the receipt.
    #[track_caller]
    pub(super) fn insist(&self, key: &str, body: &str) -> Value {
        let mut last = None;
        wait_until("the request is taken", || {
            ![429, 503].contains(&last.insert(self.send_as(key, body.to_owned())).status)
        });
        last.unwrap().is(200).json()
    }
}

/// The lag of `events` in a job as the API shows it.
pub(super) fn lag(job: &Value) -> &Value {
    &job["nodes"][0]["lag"]["unread"]
}

pub(super) fn metrics(server: &Server) -> String {
    Answer::to(server.anonymous(Method::GET, "/metrics").bearer_auth(&server.token)).text
}
