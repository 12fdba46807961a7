//! Reaching a server, and reading its answers.

use std::error::Error;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, iter, thread};

use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Certificate, Method, StatusCode, Url};
use rillgate_model::Failure;
use rillgate_model::settings::{JobError, Setting};
use rillgate_runtime::RunError;
use serde_json::Value;

use super::{Outcome, tables};
use crate::commands::print;
use crate::commands::serve::{DEFAULT_LISTEN, default_data_folder, given_token};

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);

/// For a server on this machine that was started just now, as by the line before in a script.
const START_PATIENCE: Duration = Duration::from_secs(3);

const TOKEN_HELP: &str = "set RILLGATE_TOKEN, or give --token-file DIR/token if the server was \
                          started with --data DIR";

#[derive(clap::Args)]
pub(super) struct Flags {
    /// The server's address
    #[arg(long, value_name = "URL", env = "RILLGATE_SERVER", default_value = DEFAULT_LISTEN, value_parser = url)]
    server: Url,

    /// A file with the token [default: RILLGATE_TOKEN, or else that of this user's own server]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,

    /// Trusts this certificate, in PEM, and no other
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,

    /// Prints the server's answer as JSON
    #[arg(long)]
    json: bool,
}

fn url(text: &str) -> Result<Url, String> {
    let whole = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let url = Url::parse(&whole).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| format!("expected an address such as http://{DEFAULT_LISTEN}"))
}

pub(super) struct Connection {
    client: Client,
    server: Url,
    token: String,
    pub(super) wants_json: bool,
}

/// What the server answered. The body of an error is a problem document.
pub(super) struct Answer {
    pub(super) status: StatusCode,
    body: Value,
}

impl Connection {
    pub(super) fn open(flags: Flags) -> Result<Self, RunError> {
        let is_local = matches!(flags.server.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
        if is_local {
            await_start(&flags.server);
        }
        let token = match (&flags.token_file, given_token()) {
            (Some(file), _) => read(file)?,
            (None, Some(token)) => token,
            // The token of this user's own server goes to no other machine.
            (None, None) => (default_data_folder().filter(|_| is_local))
                .and_then(|data| read(&data.join("token")).ok())
                .unwrap_or_default(),
        };
        // A change answers when it is done, however long its savepoint takes.
        let mut client = Client::builder().timeout(None).connect_timeout(CONNECT_PATIENCE);
        if is_local {
            client = client.no_proxy();
        }
        if let Some(file) = &flags.ca_cert {
            let trusted = Certificate::from_pem_bundle(read(file)?.as_bytes());
            let unusable = |error| JobError::new(format!("{}: {}", file.display(), cause(&error)));
            client = client.tls_certs_only(trusted.map_err(unusable)?);
        } else if flags.server.scheme() == "http" {
            // So that a machine without root certificates will do.
            client = client.tls_certs_only([]);
        }
        let client = client.build().map_err(|error| Failure::permanent(cause(&error)))?;
        let token = token.trim().to_owned();
        Ok(Self { client, server: flags.server, token, wants_json: flags.json })
    }

    /// A request for the route with these steps below `/api/v1`.
    pub(super) fn request(&self, method: Method, route: &[&str]) -> RequestBuilder {
        let mut url = self.server.clone();
        if let Ok(mut steps) = url.path_segments_mut() {
            steps.pop_if_empty().extend(["api", "v1"]).extend(route);
        }
        self.client.request(method, url).bearer_auth(&self.token)
    }

    pub(super) fn get(&self, route: &[&str]) -> RequestBuilder {
        self.request(Method::GET, route)
    }

    pub(super) fn upload(&self, name: &str, component: Vec<u8>) -> RequestBuilder {
        let request = self.request(Method::PUT, &["operators", name]);
        request.header(CONTENT_TYPE, "application/wasm").body(component)
    }

    pub(super) fn send(&self, request: RequestBuilder) -> Result<Answer, Failure> {
        let server = &self.server;
        let broken = |error: reqwest::Error| {
            let advice = match error.is_connect() {
                true => "is `rillgate serve` running there? --server names another address",
                false => "`rillgate jobs` shows whether a change took place",
            };
            Failure::transient(format!("no answer from {server}: {}; {advice}", cause(&error)))
        };
        let response = request.send().map_err(broken)?;
        let status = response.status();
        let bytes = response.bytes().map_err(broken)?;
        let body = match status {
            StatusCode::NO_CONTENT => Ok(serde_json::json!({})),
            _ => serde_json::from_slice(&bytes),
        };
        let foreign = |_| Failure::permanent(format!("{server} is no Rillgate server ({status})"));
        Ok(Answer { status, body: body.map_err(foreign)? })
    }

    /// Sends a request, and prints its answer in `words` or as JSON.
    pub(super) fn show(
        &self,
        request: RequestBuilder,
        words: impl Fn(&Value) -> String,
    ) -> Outcome {
        self.print(&self.send(request)?.accepted(None)?, words)
    }

    pub(super) fn print(&self, body: &Value, words: impl Fn(&Value) -> String) -> Outcome {
        print(if self.wants_json { format!("{body:#}") } else { words(body) })
    }
}

impl Answer {
    /// The body, unless it is a problem. That is shown at the setting of `job` which it blames.
    pub(super) fn accepted(self, job: Option<&Setting>) -> Result<Value, RunError> {
        let Self { status, body } = self;
        if status.is_success() {
            return Ok(body);
        }
        let message = tables::lines(&body["detail"]);
        let help = match status {
            StatusCode::UNAUTHORIZED => Some(TOKEN_HELP.to_owned()),
            _ => body["help"].is_string().then(|| tables::lines(&body["help"])),
        };
        if !matches!(status.as_u16(), 400 | 401 | 404 | 413 | 422) {
            let parts = Vec::from_iter(iter::once(message).chain(help));
            return Err(Failure::permanent(parts.join("; ")).into());
        }
        let blamed = job.zip(body["location"]["setting"].as_array()).and_then(|(job, path)| {
            path.iter().try_fold(job, |within, key| within.member(key.as_str()?))
        });
        let error = blamed.map_or_else(|| JobError::new(&message), |at| at.error(&message));
        Err(JobError { help, ..error }.into())
    }
}

fn await_start(server: &Url) {
    let (addresses, began) = (server.socket_addrs(|| None).unwrap_or_default(), Instant::now());
    while TcpStream::connect(&addresses[..]).is_err() && began.elapsed() < START_PATIENCE {
        thread::sleep(Duration::from_millis(50));
    }
}

fn read(file: &Path) -> Result<String, JobError> {
    fs::read_to_string(file)
        .map_err(|error| JobError::new(format!("cannot read {}: {error}", file.display())))
}

fn cause(error: &(dyn Error + 'static)) -> String {
    iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
