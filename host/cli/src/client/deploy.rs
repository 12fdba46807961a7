//! `rillgate deploy`

use std::cmp::Reverse;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, StatusCode};
use rillgate_model::job::{MAX_NAME_BYTES, OperatorSettings};
use rillgate_model::settings::{JobError, Setting};
use rillgate_runtime::{Address, KAFKA_FILE_PROPERTIES, RunError, read_component};
use serde_json::{Value, json};

use super::connection::Connection;
use super::{Outcome, news};
use crate::job_file::JobFile;
use crate::start_flags::StartFlags;
use crate::terminal;

/// Uploads a job's components to a server, and starts the job there
///
/// If the server has a job of that name, this upgrades it with its state kept. The job's paths are
/// made absolute, and must be within the server's --allow-path.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    job: JobFile,
    #[command(flatten)]
    start: StartFlags,
}

/// A text setting that reads differently on the server.
struct Change<'a> {
    keys: Vec<&'a str>,
    setting: &'a Setting,
    text: String,
}

pub(super) fn execute(arguments: Arguments, server: &Connection) -> Outcome {
    let job = arguments.job.read()?;
    let name = job.open_table()?.required("name")?.text()?;
    let mut changes = absolute_paths(&job)?;
    changes.extend(upload_components(&job, name, server)?);
    let (media_type, text) = match arguments.job.has_overrides() {
        true => ("application/json", as_json(&job, &changes)),
        false => as_written(&job, changes),
    };
    let request = match server.send(server.get(&["jobs", name]))?.status {
        StatusCode::OK => server.request(Method::PUT, &["jobs", name]),
        _ => server.request(Method::POST, &["jobs"]),
    };
    let request = request.query(&arguments.start.for_server());
    news::start(server, name, request.header(CONTENT_TYPE, media_type).body(text), Some(&job))
}

/// A setting, with the keys that lead to it.
type Found<'a> = (Vec<&'a str>, &'a Setting);

/// The setting `key` of each node in `section`.
fn settings<'a>(job: &'a Setting, section: &'a str, key: &'a str) -> Vec<Found<'a>> {
    let nodes = job.member(section).and_then(|nodes| nodes.open_table().ok());
    let nodes = nodes.into_iter().flat_map(|nodes| nodes.entries());
    nodes
        .filter_map(|(name, _, node)| Some((vec![section, name, key], node.member(key)?)))
        .collect()
}

/// As [`settings`]. What is no text is left for the server to judge.
fn texts<'a>(job: &'a Setting, section: &'a str, key: &'a str) -> Vec<Found<'a>> {
    let mut found = settings(job, section, key);
    found.retain(|(_, setting)| setting.text().is_ok());
    found
}

/// The `properties` of Kafka nodes that name files. A dotted name may be tables within tables.
fn kafka_files<'a>(job: &'a Setting, section: &'a str) -> Vec<Found<'a>> {
    let (mut open, mut files) = (settings(job, section, "properties"), Vec::new());
    while let Some((keys, setting)) = open.pop() {
        if let Ok(table) = setting.open_table() {
            open.extend(table.entries().map(|(key, _, it)| ([&keys[..], &[key]].concat(), it)));
        } else if KAFKA_FILE_PROPERTIES
            .contains(&keys[3..].join(".").trim().to_lowercase().as_str())
        {
            files.push((keys, setting));
        }
    }
    files
}

fn absolute_paths(job: &Setting) -> Result<Vec<Change<'_>>, JobError> {
    let folder = |section| Some((vec![section, "dir"], job.member(section)?.member("dir")?));
    let of_nodes = |section| [texts(job, section, "path"), kafka_files(job, section)].concat();
    let paths = [of_nodes("sources"), texts(job, "sources", "dir"), of_nodes("sinks")].concat();
    let mut changes = Vec::new();
    for (keys, setting) in paths.into_iter().chain(folder("checkpoints")).chain(folder("state")) {
        let Ok(text) = setting.text() else { continue };
        let is_memory = matches!(Address::parse(text, "".as_ref()), Ok(Address::Memory { .. }));
        if text.contains("://") || is_memory && keys[0] == "checkpoints" {
            continue;
        }
        let text = setting.path()?.into_os_string().into_string();
        let text = text.map_err(|_| setting.error("the name of its folder is not UTF-8"))?;
        changes.push(Change { keys, setting, text });
    }
    Ok(changes)
}

fn upload_components<'a>(
    job: &'a Setting,
    job_name: &str,
    server: &Connection,
) -> Result<Vec<Change<'a>>, RunError> {
    let mut changes = Vec::new();
    for (keys, setting) in texts(job, "operators", "use") {
        if !OperatorSettings::is_file(setting.text()?) {
            continue;
        }
        let path = setting.path()?;
        // Under the file's name, it could become the newest version of an unrelated operator.
        let mut name = format!("{job_name}-{}", keys[1]);
        name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
        let component = read_component(&path, setting)?;
        terminal::say(format!("Uploading {} as `{name}`", path.display()));
        let answer = server.send(server.upload(&name, component))?;
        let version = answer.accepted(None).map_err(|error| match error {
            RunError::Refused(error) => JobError { spot: setting.error("").spot, ..error }.into(),
            failed => failed,
        })?;
        changes.push(Change { keys, setting, text: format!("{name}@{}", version["version"]) });
    }
    Ok(changes)
}

/// The file's own text, comments and all, with its media type.
fn as_written(job: &Setting, mut changes: Vec<Change>) -> (&'static str, String) {
    let mut text = job.spot().document.text.clone();
    changes.sort_by_key(|change| Reverse(change.setting.spot().span.start));
    for change in changes {
        // TOML reads a string as JSON writes it.
        text.replace_range(change.setting.spot().span.clone(), &json!(change.text).to_string());
    }
    let is_json = text.trim_start().starts_with('{');
    (if is_json { "application/json" } else { "application/toml" }, text)
}

fn as_json(job: &Setting, changes: &[Change]) -> String {
    let mut whole = job.to_public_json();
    for Change { keys, text, .. } in changes {
        *keys.iter().fold(&mut whole, |within, key| &mut within[key]) = Value::from(text.as_str());
    }
    format!("{whole:#}\n")
}
