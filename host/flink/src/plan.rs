//! What a jar says of its job. Only the library in the same jar reads it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use rillgate_connectors::{Confinement, Sink, Source};
use rillgate_model::job::Job;
use rillgate_model::settings::{Document, JobError, Setting};
use rillgate_model::{Edge, Wiring};
use serde::{Deserialize, Serialize};

/// A job, and what was learned by loading its components.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// Its settings.
    pub definition: Definition,
    /// One per node of the job.
    pub nodes: Vec<NodePlan>,
    /// In the order of their receivers.
    pub edges: Vec<Edge>,
}

/// A job's settings, with what its paths are relative to.
#[derive(Serialize, Deserialize)]
pub struct Definition {
    settings: serde_json::Value,
    folder: PathBuf,
    /// The settings have these already, but their paths are relative to `flag_folder`.
    flags: Vec<String>,
    flag_folder: PathBuf,
    /// By variable. A jar has none: they are looked up when it is submitted.
    secrets: BTreeMap<String, String>,
}

/// One node.
#[derive(Serialize, Deserialize)]
pub struct NodePlan {
    /// The names of its outputs, with `errors` last.
    pub outputs: Vec<String>,
    /// What only its role has.
    pub role: RolePlan,
}

/// What a node needs besides its settings.
#[derive(Serialize, Deserialize)]
pub enum RolePlan {
    /// A source.
    Source {
        /// Every field that the job reads from it.
        fields: Vec<String>,
        /// Whether one file may be cut into several splits.
        any_order: bool,
    },
    /// An operator.
    Operator {
        /// Its component's place in the jar.
        component: String,
        /// How its inputs are connected.
        inputs: Vec<Wiring>,
    },
    /// A sink.
    Sink {
        /// Whether all its inputs come straight from sources of plain lines.
        text_input: bool,
    },
}

impl Definition {
    /// The settings of `job`, to which the `--set` `flags` were applied in `flag_folder`.
    pub fn new(job: &Job, flags: &[String], flag_folder: PathBuf) -> Self {
        Self {
            settings: job.definition.to_public_json(),
            folder: job.definition.spot().document.folder.clone(),
            flags: flags.to_vec(),
            flag_folder,
            secrets: BTreeMap::new(),
        }
    }

    /// Takes the secrets from this process's environment.
    pub(crate) fn look_up_secrets(&mut self) -> Result<(), JobError> {
        let found = RefCell::new(BTreeMap::new());
        self.read()?.resolve_secrets(&|name| {
            let text = std::env::var(name).ok()?;
            found.borrow_mut().insert(name.to_owned(), text.clone());
            Some(text)
        })?;
        self.secrets = found.into_inner();
        Ok(())
    }

    pub(crate) fn job(&self) -> Result<Job, JobError> {
        Job::read(self.read()?, |name| self.secrets.get(name).cloned())
    }

    fn read(&self) -> Result<Setting, JobError> {
        let (text, folder) = (self.settings.to_string(), self.folder.clone());
        let mut settings = Setting::parse(Document { name: "job".to_owned(), text, folder })?;
        self.flags.iter().try_for_each(|flag| settings.apply_override(flag, &self.flag_folder))?;
        Ok(settings)
    }
}

impl Plan {
    pub(crate) fn edges_into(&self, node: usize) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(move |edge| edge.to == node)
    }

    pub(crate) fn source(&self, job: &Job, node: usize) -> Result<Box<dyn Source>, JobError> {
        rillgate_connectors::source(&job.nodes[node], &Confinement::default())
    }

    pub(crate) fn sink(&self, job: &Job, node: usize) -> Result<Box<dyn Sink>, JobError> {
        let text_input = matches!(self.nodes[node].role, RolePlan::Sink { text_input: true });
        rillgate_connectors::sink(&job.nodes[node], text_input, &Confinement::default())
    }
}
