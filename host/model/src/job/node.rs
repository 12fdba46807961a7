//! One source, operator or sink.

use super::{Input, Limits, SourceSettings, check_name, read_parallelism};
use crate::settings::{JobError, Setting, Spot, Table};
use crate::{ErrorPolicy, Setup, Wiring};

/// The side output of any node that carries its dead letters.
pub const ERRORS_OUTPUT: &str = "errors";

/// The side output whose records are counted as late.
pub const LATE_OUTPUT: &str = "late";

const COMMON_KEYS: [&str; 3] = ["parallelism", "on_error", "renamed_from"];
const SOURCE_KEYS: [&str; 3] = ["type", "time", "rate"];
const OPERATOR_KEYS: [&str; 7] =
    ["use", "input", "inputs", "key", "round_robin", "config", "limits"];
const SINK_KEYS: [&str; 4] = ["type", "input", "key", "round_robin"];

/// A node of a job.
#[derive(Debug, Clone)]
pub struct Node {
    /// Its name, to which its state belongs.
    pub name: String,
    /// What it is.
    pub role: Role,
    /// Its inputs; a source has none.
    pub inputs: Vec<Input>,
    /// Its number of subtasks, if not the job's.
    pub parallelism: Option<usize>,
    /// What becomes of a record that it cannot handle.
    pub on_error: ErrorPolicy,
    /// The name under which a snapshot may hold its state.
    pub renamed_from: Option<String>,
    /// Where its name was written.
    pub spot: Spot,
    /// Its whole table.
    pub settings: Setting,
}

/// What a node is. The connector of a source or a sink reads `type` and the rest of the table.
#[derive(Debug, Clone)]
pub enum Role {
    /// It reads records from outside.
    Source(SourceSettings),
    /// It runs a component.
    Operator(OperatorSettings),
    /// It writes records out.
    Sink,
}

/// What only an operator has.
#[derive(Debug, Clone)]
pub struct OperatorSettings {
    /// Its `use`: a stock operator's name, or a component's path.
    pub component: Setting,
    /// Its `config`.
    pub config: Option<Setting>,
    /// Its `limits`.
    pub limits: Limits,
}

impl Node {
    /// Reads a node of the job's table `section`.
    pub(super) fn read(
        section: &str,
        name: &str,
        spot: &Spot,
        settings: &Setting,
    ) -> Result<Self, JobError> {
        let table = settings.open_table()?;
        let (role, inputs) = match section {
            "sources" => (Role::Source(SourceSettings::read(table)?), Vec::new()),
            "operators" => {
                settings.table(&[&OPERATOR_KEYS[..], &COMMON_KEYS].concat())?;
                (Role::Operator(OperatorSettings::read(table)?), Input::read_all(table)?)
            }
            _ => {
                // The sink's other keys are checked later, but a slip here would hide behind
                // "`input` is missing".
                let slip = |key| crate::settings::nearest(key, ["input"]).is_some();
                if table.get("input").is_none()
                    && let Some((key, spot, _)) = table.entries().find(|(key, ..)| slip(key))
                {
                    return Err(spot.error(format!("unknown key `{key}`")).suggest(key, ["input"]));
                }
                (Role::Sink, Input::read_all(table)?)
            }
        };
        let policies = [
            ("fail", ErrorPolicy::Fail),
            ("skip", ErrorPolicy::Skip),
            ("dead-letter", ErrorPolicy::DeadLetter),
        ];
        Ok(Self {
            name: check_name(name, spot)?,
            role,
            inputs,
            parallelism: table.read("parallelism", read_parallelism)?,
            on_error: table.read("on_error", |word| word.choice(&policies))?.unwrap_or_default(),
            renamed_from: table.read("renamed_from", |old| check_name(old.text()?, old.spot()))?,
            spot: spot.clone(),
            settings: settings.clone(),
        })
    }

    /// The table of a source or a sink, checked to hold only the keys of its role and `own_keys`.
    pub fn connector_settings(&self, own_keys: &[&str]) -> Result<Table<'_>, JobError> {
        let is_sink = matches!(self.role, Role::Sink);
        let role_keys: &[&str] = if is_sink { &SINK_KEYS } else { &SOURCE_KEYS };
        self.settings.table(&[own_keys, role_keys, &COMMON_KEYS].concat())
    }

    /// Its role and name, for a message: ``source `bids` ``.
    pub fn title(&self) -> String {
        format!("{} `{}`", self.role.word(), self.name)
    }
}

impl Role {
    /// `source`, `operator` or `sink`.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Source(_) => "source",
            Self::Operator(_) => "operator",
            Self::Sink => "sink",
        }
    }
}

impl OperatorSettings {
    /// Whether the text of a `use` is a path, and not the name of a stock or uploaded operator.
    pub fn is_file(used: &str) -> bool {
        used.contains(['/', '.'])
    }

    /// What the operator of the node named `node` is told at `open`.
    pub fn setup(&self, node: &str, inputs: Vec<Wiring>) -> Setup {
        let config = self.config.as_ref().map(|config| config.to_json().to_string());
        Setup { node: node.to_owned(), config: config.unwrap_or_else(|| "{}".to_owned()), inputs }
    }

    fn read(table: Table) -> Result<Self, JobError> {
        let component = table.required("use")?;
        component.text()?;
        Ok(Self {
            component: component.clone(),
            config: table.read("config", |config| config.open_table().map(|_| config.clone()))?,
            limits: table.read("limits", Limits::read)?.unwrap_or_default(),
        })
    }
}
