//! What an operator is told at `open`, and what it answers. `wit/operator.wit` explains each part.

use serde::{Deserialize, Serialize};

use crate::state::StateDescription;

/// What an operator is told about its place in the job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setup {
    /// The node's name.
    pub node: String,
    /// The node's `config` as a JSON object.
    pub config: String,
    /// How the job connects the node's inputs.
    pub inputs: Vec<Wiring>,
}

/// How the job connects one input.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wiring {
    /// The input's name; none for a plain `input`, which feeds the first declared one.
    pub name: Option<String>,
    /// The key's fields, if it is keyed.
    pub key: Option<Vec<String>>,
    /// Whether every subtask gets every record.
    pub broadcast: bool,
    /// Whether its records have event time.
    pub timed: bool,
}

/// What an operator says of itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Description {
    /// Its inputs.
    pub inputs: Vec<InputDescription>,
    /// The names of its outputs, the main one first.
    pub outputs: Vec<String>,
    /// Its states.
    pub states: Vec<StateDescription>,
}

/// One input of an operator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputDescription {
    /// The name by which a job connects it.
    pub name: String,
    /// The fields that the host extracts for it.
    pub fields: Vec<String>,
    /// Whether it also wants the whole records.
    pub whole_records: bool,
    /// Whether its results are the same in any order of records.
    pub any_order: bool,
    /// Whether all records share one key when the job gives none.
    pub key_optional: bool,
}

impl Description {
    /// The index of the declared input that `wiring` feeds.
    pub fn input_for(&self, wiring: &Wiring) -> Option<usize> {
        match &wiring.name {
            Some(name) => self.inputs.iter().position(|input| &input.name == name),
            None => (!self.inputs.is_empty()).then_some(0),
        }
    }
}
