//! A job as its file describes it, checked as far as is possible without its components.

mod graph;
mod input;
mod limits;
mod node;
mod recovery;
mod secrets;
mod source;

use std::path::PathBuf;

pub use input::{Input, Spread, Upstream};
pub use limits::Limits;
pub use node::{ERRORS_OUTPUT, LATE_OUTPUT, Node, OperatorSettings, Role};
pub use recovery::{CheckpointMode, CheckpointSettings, RestartStrategy};
pub(crate) use secrets::Secrets;
pub use source::{SourceSettings, TimeSettings};

use crate::key::MAX_KEY_GROUPS;
use crate::settings::{JobError, Setting, Spot};

/// The length of the longest name of a job, a node or an uploaded operator.
pub const MAX_NAME_BYTES: usize = 100;

/// The most subtasks of one node.
pub const MAX_PARALLELISM: usize = 256;

/// The most nodes of one job.
pub const MAX_NODES: usize = 256;

const KEYS: [&str; 9] = [
    "name",
    "parallelism",
    "key_groups",
    "checkpoints",
    "restart",
    "state",
    "sources",
    "operators",
    "sinks",
];

/// A job.
#[derive(Debug, Clone)]
pub struct Job {
    /// Its name.
    pub name: String,
    /// The number of subtasks of each node that does not give its own.
    pub parallelism: Option<usize>,
    /// The number of key groups.
    pub key_groups: Option<u32>,
    /// When, how and where checkpoints are taken.
    pub checkpoints: CheckpointSettings,
    /// What happens after a failure.
    pub restart: RestartStrategy,
    /// Where working state is kept.
    pub state: StateSettings,
    /// Its nodes, each after all that feed it.
    pub nodes: Vec<Node>,
    /// All settings, as written.
    pub definition: Setting,
    pub(crate) secrets: Secrets,
}

/// The `[state]` table.
#[derive(Debug, Clone)]
pub struct StateSettings {
    /// The bytes that all caches of the job share.
    pub memory: u64,
    /// A local folder for the working databases, if not the default.
    pub dir: Option<PathBuf>,
}

impl Job {
    /// Reads a job, taking secrets from `environment`.
    pub fn read(
        mut definition: Setting,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, JobError> {
        let secrets = Secrets::new(&definition.resolve_secrets(&environment)?);
        Self::read_resolved(definition, secrets.clone())
            .map_err(|error| secrets.redact_error(error))
    }

    fn read_resolved(definition: Setting, secrets: Secrets) -> Result<Self, JobError> {
        let table = definition.table(&KEYS)?;
        let name = table.required("name")?;
        let name = check_name(name.text()?, name.spot())?;
        let state = table.read("state", |state| state.table(&["memory", "dir"]))?;
        let in_state = |key| state.and_then(|state| state.get(key));
        Ok(Self {
            parallelism: table.read("parallelism", read_parallelism)?,
            key_groups: table
                .read("key_groups", |groups| groups.integer(1..=MAX_KEY_GROUPS.into()))?
                .map(|groups| groups as u32),
            checkpoints: CheckpointSettings::read(table.get("checkpoints"))?,
            restart: RestartStrategy::read(table.get("restart"))?,
            state: StateSettings {
                memory: in_state("memory").map_or(Ok(256 << 20), |m| m.size(1 << 20..=1 << 40))?,
                dir: in_state("dir").map(Setting::path).transpose()?,
            },
            nodes: graph::read_nodes(&definition)?,
            name,
            definition,
            secrets,
        })
    }

    /// Where it keeps its checkpoints unless it names a place.
    pub fn default_folder(&self) -> PathBuf {
        self.definition.spot().document.folder.join(".rillgate/jobs").join(&self.name)
    }

    /// `text` without the job's secrets, for a message or a log.
    pub fn redact(&self, text: &str) -> String {
        self.secrets.redact(text)
    }

    /// `error` without the job's secrets, in its message or its help.
    pub fn redact_error(&self, error: JobError) -> JobError {
        self.secrets.redact_error(error)
    }
}

fn read_parallelism(setting: &Setting) -> Result<usize, JobError> {
    setting.integer(1..=MAX_PARALLELISM as i64).map(|subtasks| subtasks as usize)
}

/// Names end up in paths, URLs and `node.output`, so they are kept plain.
pub fn plain_name(name: &str) -> Result<&str, &'static str> {
    let plain = name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
    if !plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
        return Err("a name has 1 to 100 letters, digits, `-` or `_`");
    }
    Ok(name)
}

fn check_name(name: &str, spot: &Spot) -> Result<String, JobError> {
    plain_name(name).map(str::to_owned).map_err(|rule| spot.error(rule))
}
