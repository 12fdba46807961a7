//! The settings of an `http` source.

use std::path::PathBuf;
use std::time::Duration;

use rillgate_model::job::{Node, Role};
use rillgate_model::settings::{JobError, Setting};

use crate::Confinement;

const KEYS: [&str; 5] = ["token", "dir", "max_backlog", "keep_records", "keep_keys"];
const MAX_SIZE: u64 = 1 << 50;

pub(super) struct Settings {
    pub(super) name: String,
    /// The folder of its log, if not the job's usual one.
    pub(super) dir: Option<PathBuf>,
    pub(super) within: Confinement,
    pub(super) max_backlog: u64,
    pub(super) keep_records: u64,
    pub(super) keep_keys: Duration,
}

impl Settings {
    pub(super) fn read(node: &Node, within: &Confinement) -> Result<Self, JobError> {
        let table = node.connector_settings(&KEYS)?;
        read_token(table.required("token").map_err(with_token_help)?)?;
        let size = |key, least| table.read(key, |size| size.size(least..=MAX_SIZE));
        Ok(Self {
            name: node.name.clone(),
            dir: table.read("dir", |dir| read_folder(dir, within))?,
            within: within.clone(),
            max_backlog: size("max_backlog", 1)?.unwrap_or(64 << 20),
            keep_records: size("keep_records", 0)?.unwrap_or(1 << 30),
            keep_keys: table
                .read("keep_keys", Setting::positive_duration)?
                .unwrap_or(Duration::from_secs(24 * 3600)),
        })
    }
}

/// What clients must show to post to `node`, if it is an `http` source.
pub fn http_token(node: &Node) -> Option<&str> {
    let is_http = node.settings.member("type")?.choice(&[("http", ())]).is_ok();
    let token = node.settings.member("token")?;
    read_token(token).ok().filter(|_| is_http && matches!(node.role, Role::Source(_)))
}

fn read_token(setting: &Setting) -> Result<&str, JobError> {
    if !setting.is_secret() {
        let why = "a job's text is stored and shown, so the token must come from the environment";
        return Err(with_token_help(setting.error(why)));
    }
    let token = setting.text()?.trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(setting.error("a token has one or more ASCII letters, digits or signs"));
    }
    Ok(token)
}

fn with_token_help(error: JobError) -> JobError {
    error.help("write token = { env = \"NAME\" }, and put the token into that variable")
}

fn read_folder(setting: &Setting, within: &Confinement) -> Result<PathBuf, JobError> {
    if setting.text()?.contains("://") {
        return Err(setting.error("expected the folder on this machine that keeps the requests"));
    }
    let folder = setting.path()?;
    within.check_tree(&folder).map_err(|failure| setting.error(failure.to_string()))?;
    Ok(folder)
}
