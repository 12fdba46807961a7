//! How a node's inputs are connected.

use serde::{Deserialize, Serialize};

use crate::fields::check_path;
use crate::settings::{JobError, Setting, Spot, Table};

const MAX_KEY_FIELDS: usize = 32;

/// One input of a node.
#[derive(Debug, Clone)]
pub struct Input {
    /// Its name under `inputs`; none for a plain `input`.
    pub name: Option<String>,
    /// The outputs that are merged into it.
    pub from: Vec<Upstream>,
    /// How its records are spread over the node's subtasks.
    pub spread: Spread,
    /// Whether it is read to its end before the node's other inputs.
    pub preload: bool,
    /// Where it was written.
    pub spot: Spot,
}

/// An output of another node.
#[derive(Debug, Clone)]
pub struct Upstream {
    /// The node's name.
    pub node: String,
    /// The side output's name; none for the main output.
    pub output: Option<String>,
    /// Where it was written.
    pub spot: Spot,
}

/// What a job asks of the way that records reach a node's subtasks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spread {
    /// Nothing: they stay in their subtask where possible.
    Any,
    /// Each key goes to one subtask.
    Keyed(Vec<String>),
    /// Batches go to the subtasks in turn.
    RoundRobin,
    /// Each record goes to every subtask.
    Broadcast,
}

impl Input {
    /// Reads a node's `input`, or its `inputs`.
    pub(super) fn read_all(node: Table) -> Result<Vec<Self>, JobError> {
        let Some(named) = node.get("inputs") else {
            let from = node.required("input")?;
            return Ok(vec![Self::read(None, from, Some(node), from.spot())?]);
        };
        if let Some(stray) = ["input", "key", "round_robin"].iter().find_map(|key| node.get(key)) {
            return Err(stray.error("with `inputs`, this belongs to each input"));
        }
        let inputs = named.open_table()?.entries().map(|(name, spot, setting)| {
            if !setting.is_table() {
                return Self::read(Some(name), setting, None, spot);
            }
            let table = setting.table(&["from", "key", "broadcast", "round_robin", "preload"])?;
            Self::read(Some(name), table.required("from")?, Some(table), spot)
        });
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        if inputs.is_empty() {
            return Err(named.error("an operator needs at least one input"));
        }
        Ok(inputs)
    }

    fn read(
        name: Option<&str>,
        from: &Setting,
        options: Option<Table>,
        spot: &Spot,
    ) -> Result<Self, JobError> {
        let option = |key| options.and_then(|table| table.get(key));
        let flag = |key| option(key).map_or(Ok(false), Setting::flag);
        let key = option("key").map(read_key).transpose()?;
        let spread = match (key, flag("broadcast")?, flag("round_robin")?) {
            (None, false, false) => Spread::Any,
            (Some(key), false, false) => Spread::Keyed(key),
            (None, true, false) => Spread::Broadcast,
            (None, false, true) => Spread::RoundRobin,
            _ => return Err(spot.error("`key`, `broadcast` and `round_robin` exclude each other")),
        };
        let mut upstreams: Vec<Upstream> = Vec::new();
        for setting in from.one_or_more() {
            let text = setting.text()?;
            let (node, output) = text.split_once('.').map_or((text, None), |(n, o)| (n, Some(o)));
            if upstreams.iter().any(|seen| seen.node == node && seen.output.as_deref() == output) {
                return Err(setting.error(format!("`{text}` is listed twice")));
            }
            let (node, output) = (node.to_owned(), output.map(str::to_owned));
            upstreams.push(Upstream { node, output, spot: setting.spot().clone() });
        }
        if upstreams.is_empty() {
            return Err(from.error("expected the name of at least one node"));
        }
        let name = name.map(str::to_owned);
        Ok(Self { name, from: upstreams, spread, preload: flag("preload")?, spot: spot.clone() })
    }
}

fn read_key(setting: &Setting) -> Result<Vec<String>, JobError> {
    let fields = setting.one_or_more();
    if fields.len() > MAX_KEY_FIELDS {
        return Err(setting.error(format!("a key has at most {MAX_KEY_FIELDS} fields")));
    }
    fields.iter().map(read_field).collect()
}

pub(super) fn read_field(setting: &Setting) -> Result<String, JobError> {
    let path = setting.text()?;
    if path.is_empty() {
        return Err(setting.error("expected the name of a field, but this is empty"));
    }
    check_path(path).map_err(|cause| setting.error(cause))?;
    Ok(path.to_owned())
}
