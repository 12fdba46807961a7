//! Shows what a job's log says of a change, as `run` would: its start, and any repeated output.

use reqwest::blocking::RequestBuilder;
use rillgate_model::Failure;
use rillgate_model::settings::Setting;
use serde_json::{Value, json};

use super::connection::Connection;
use super::{Outcome, tables};
use crate::terminal::say;

/// Sends a request that starts the job called `name`, and fails if the job does. A refusal is shown
/// at its setting in `definition`.
pub(super) fn start(
    server: &Connection,
    name: &str,
    request: RequestBuilder,
    definition: Option<&Setting>,
) -> Outcome {
    let log = |query: Value| -> Result<Value, Failure> {
        let answer = server.send(server.get(&["jobs", name, "logs"]).query(&query))?;
        // A new job has no log, and any other refusal meets the request too.
        Ok(answer.accepted(None).map_or(Value::Null, |mut page| page["lines"].take()))
    };
    let seen = log(json!({ "limit": 1 }))?[0]["id"].as_i64().unwrap_or(0);
    let job = server.send(request)?.accepted(definition)?;
    let news = log(json!({ "after": seen })).unwrap_or_default();
    for line in tables::items(&news).filter(|line| line["node"].is_null()) {
        match line["level"].as_str() {
            Some("info") => say(tables::lines(&line["message"])),
            Some("warn") => say(format!("warning: {}", tables::lines(&line["message"]))),
            _ => {}
        }
    }
    if job["status"] != "failed" {
        return server.print(&job, tables::status);
    }
    server.print(&job, tables::status_line)?;
    Err(Failure::permanent(tables::lines(&job["last_failure"]["message"])).into())
}
