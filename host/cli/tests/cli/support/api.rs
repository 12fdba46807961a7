//! A client of the HTTP API.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use reqwest::blocking::{Body, Client, RequestBuilder};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Certificate, Method};
use serde_json::Value;

use super::process::PATIENCE;
use super::wait_until;

/// Its methods take routes below `/api/v1`, such as `/jobs?dry_run=true`.
#[derive(Clone)]
pub(crate) struct Api {
    /// Such as `http://127.0.0.1:7420`.
    pub(crate) url: String,
    pub(crate) token: String,
    client: Client,
}

pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
}

impl Api {
    /// Under TLS, it trusts the certificates in `trusted` and no others.
    pub(crate) fn new(url: &str, token: &str, trusted: Vec<Certificate>) -> Self {
        let client = Client::builder().no_proxy().timeout(PATIENCE).tls_certs_only(trusted);
        // A kept connection could be closed by the server just as it is used again.
        let client = client.pool_max_idle_per_host(0).build().expect("an HTTP client");
        Self { url: url.to_owned(), token: token.to_owned(), client }
    }

    /// A request without a token, for a whole path such as `/healthz`.
    pub(crate) fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub(crate) fn request(&self, method: Method, route: &str) -> RequestBuilder {
        self.anonymous(method, &format!("/api/v1{route}")).bearer_auth(&self.token)
    }

    /// A request whose body is a job in TOML.
    pub(crate) fn with_job(&self, method: Method, route: &str, job: &str) -> RequestBuilder {
        self.request(method, route).header(CONTENT_TYPE, "application/toml").body(job.to_owned())
    }

    pub(crate) fn get(&self, route: &str) -> Answer {
        Answer::to(self.request(Method::GET, route))
    }

    pub(crate) fn post(&self, route: &str) -> Answer {
        Answer::to(self.request(Method::POST, route))
    }

    pub(crate) fn post_json(&self, route: &str, body: Value) -> Answer {
        Answer::to(self.request(Method::POST, route).json(&body))
    }

    pub(crate) fn post_job(&self, route: &str, job: &str) -> Answer {
        Answer::to(self.with_job(Method::POST, route, job))
    }

    pub(crate) fn put(&self, route: &str) -> Answer {
        Answer::to(self.request(Method::PUT, route))
    }

    pub(crate) fn put_job(&self, route: &str, job: &str) -> Answer {
        Answer::to(self.with_job(Method::PUT, route, job))
    }

    pub(crate) fn put_operator(&self, name: &str, component: impl Into<Body>) -> Answer {
        let request = self.request(Method::PUT, &format!("/operators/{name}"));
        Answer::to(request.header(CONTENT_TYPE, "application/wasm").body(component))
    }

    pub(crate) fn delete(&self, route: &str) -> Answer {
        Answer::to(self.request(Method::DELETE, route))
    }

    /// The JSON of a GET that must succeed.
    #[track_caller]
    pub(crate) fn read(&self, route: &str) -> Value {
        self.get(route).is(200).json()
    }

    #[track_caller]
    pub(crate) fn job(&self, name: &str) -> Value {
        self.read(&format!("/jobs/{name}"))
    }

    /// Uploads a new version of an operator, and returns that version.
    #[track_caller]
    pub(crate) fn upload(&self, name: &str, component: &Path) -> Value {
        self.put_operator(name, fs::read(component).expect("a component")).is(201).json()
    }

    /// Deploys a job that must start, and returns it.
    #[track_caller]
    pub(crate) fn deploy(&self, job: &str) -> Value {
        self.post_job("/jobs", job).is(201).json()
    }

    /// Reads `route` until `condition` holds, and returns that reading.
    #[track_caller]
    pub(crate) fn poll(
        &self,
        what: impl Display,
        route: &str,
        mut condition: impl FnMut(&Value) -> bool,
    ) -> Value {
        let mut last = LastReading(Value::Null);
        wait_until(&what.to_string(), || {
            last.0 = self.read(route);
            let holds = condition(&last.0);
            if !holds {
                // Leaves the server time for its jobs.
                thread::sleep(Duration::from_millis(20));
            }
            holds
        });
        last.0.take()
    }

    /// Waits until a job has this status, and fails the test if the job fails instead.
    #[track_caller]
    pub(crate) fn wait_for_status(&self, name: &str, status: &str) -> Value {
        self.poll(format_args!("`{name}` is {status}"), &format!("/jobs/{name}"), |job| {
            assert!(job["status"] != "failed" || status == "failed", "{}", job["last_failure"]);
            job["status"] == status
        })
    }
}

/// Shows what a wait saw last, if it fails.
struct LastReading(Value);

impl Drop for LastReading {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("the last reading: {:.4000}", self.0.to_string());
        }
    }
}

impl Answer {
    pub(crate) fn to(request: RequestBuilder) -> Self {
        let response = request.send().expect("an answer");
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, text: response.text().expect("a whole body") }
    }

    #[track_caller]
    pub(crate) fn is(&self, status: u16) -> &Self {
        assert_eq!(self.status, status, "{:.2000}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).expect("a body of JSON")
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Asserts that this is a problem document whose detail or help holds each of `parts`.
    #[track_caller]
    pub(crate) fn refuses(&self, status: u16, parts: &[&str]) -> Value {
        assert_eq!(self.is(status).header("content-type"), Some("application/problem+json"));
        let problem = self.json();
        assert_eq!(problem["status"], status);
        let said = ["detail", "help"].map(|name| problem[name].as_str().unwrap_or_default());
        for part in parts {
            assert!(said.join("\n").contains(part), "it did not say {part:?}: {problem}");
        }
        problem
    }
}
