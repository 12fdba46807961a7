//! `rillgate logs`

use std::io::{self, Write};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::connection::Connection;
use super::{Outcome, tables};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
const LARGEST_PAGE: u32 = 1000;

/// Shows the log of a job on a server: its operators' lines, failures and restarts
///
/// With --json, each line is one object.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The job's name
    name: String,
    /// Goes on showing new lines
    #[arg(long, short)]
    follow: bool,
    /// How many of the last lines
    #[arg(long, default_value_t = 200)]
    limit: u32,
    /// The least level
    #[arg(long, default_value = "info", value_parser = ["debug", "info", "warn", "error"])]
    level: String,
    /// Only this operator's lines
    #[arg(long)]
    node: Option<String>,
}

pub(super) fn execute(arguments: Arguments, server: &Connection) -> Outcome {
    let Arguments { name, follow, limit, level, node } = arguments;
    let mut query = json!({ "level": level, "limit": limit });
    node.into_iter().for_each(|node| query["node"] = node.into());
    loop {
        let request = server.get(&["jobs", &name, "logs"]).query(&query);
        let page = server.send(request)?.accepted(None)?;
        let mut last = query["after"].as_i64().unwrap_or(0);
        for line in tables::items(&page["lines"]) {
            let shown = if server.wants_json { line.to_string() } else { words(line) };
            // A reader such as `head` has left.
            if writeln!(io::stdout(), "{shown}").is_err() {
                return Ok(ExitCode::SUCCESS);
            }
            last = line["id"].as_i64().unwrap_or(last);
        }
        if !follow {
            return Ok(ExitCode::SUCCESS);
        }
        (query["after"], query["limit"]) = (last.into(), LARGEST_PAGE.into());
        thread::sleep(POLL_INTERVAL);
    }
}

fn words(line: &Value) -> String {
    let [at, level] = ["at", "level"].map(|name| tables::text(&line[name]));
    let node = line["node"].as_str().map(|node| format!("[{node}] ")).unwrap_or_default();
    format!("{at} {level:5} {node}{}", tables::lines(&line["message"]).replace('\n', "\n    "))
}
