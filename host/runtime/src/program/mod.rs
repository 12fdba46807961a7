//! A job with its connectors made, its components loaded and its edges checked.

mod edges;
mod flow;
mod operator;
mod outline;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(crate) use operator::LoadedOperator;
pub use operator::read_component;
pub use outline::Outline;
use rillgate_connectors::{Confinement, Needs, Sink, Source};
use rillgate_model::Edge;
use rillgate_model::fields::Extractor;
use rillgate_model::job::{ERRORS_OUTPUT, Job, Node, Role, SourceSettings, Upstream};
use rillgate_model::settings::{JobError, Setting};
use rillgate_model::time::Stamper;
use rillgate_sandbox::Compiler;
use rillgate_storage::Address;

/// A job that is ready to run at any parallelism.
pub struct Program {
    pub(crate) job: Job,
    /// One per node of the job.
    pub(crate) behaviors: Vec<Behavior>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) checkpoints: Address,
    /// Where its `http` sources keep their logs, unless they name a folder.
    pub(crate) requests: PathBuf,
}

/// What a process gives a job besides its settings.
pub struct Surroundings<'a> {
    /// Compiles its components.
    pub compiler: &'a Compiler,
    /// Where its sources and sinks may reach.
    pub confinement: Confinement,
    /// By node: the file that stands for its `use`.
    pub components: BTreeMap<String, PathBuf>,
    /// Its checkpoint location, whatever its settings say.
    pub checkpoints: Option<Address>,
    /// Where its `http` sources keep their logs, if not with its checkpoints.
    pub requests: Option<PathBuf>,
}

impl<'a> Surroundings<'a> {
    /// Surroundings that take the job at its word.
    pub fn open(compiler: &'a Compiler) -> Self {
        let (confinement, components) = Default::default();
        Self { compiler, confinement, components, checkpoints: None, requests: None }
    }
}

/// What a node does.
pub(crate) enum Behavior {
    Source(LoadedSource),
    Operator(LoadedOperator),
    Sink(Box<dyn Sink>),
}

pub(crate) struct LoadedSource {
    pub(crate) connector: Box<dyn Source>,
    pub(crate) settings: SourceSettings,
}

impl LoadedSource {
    /// Gives its records their time, from a field that `extractor` is asked for.
    pub(crate) fn stamper(&self, extractor: &mut Extractor) -> Stamper {
        Stamper::new(&self.settings, self.connector.is_json(), extractor)
    }
}

impl Program {
    /// Loads and checks `job`. Reads no input and writes nothing.
    pub fn load(job: Job, surroundings: &Surroundings) -> Result<Self, JobError> {
        let given = surroundings.checkpoints.clone();
        let checkpoints = given.map_or_else(|| checkpoint_address(&job), Ok)?;
        let requests = surroundings.requests.clone().unwrap_or_else(|| match &checkpoints {
            Address::Folder(location) => location.join("requests"),
            _ => job.default_folder().join("requests"),
        });
        let (behaviors, edges) = Default::default();
        let mut program = Self { job, behaviors, edges, checkpoints, requests };
        for index in 0..program.job.nodes.len() {
            let behavior = program.load_node(&program.job.nodes[index], surroundings)?;
            program.behaviors.push(behavior);
            let edges = edges::connect(&program, index)?;
            program.edges.extend(edges);
        }
        flow::check_preloads(&program)?;
        flow::check_own_files(&program)?;
        Ok(program)
    }

    /// The job as it was written.
    pub fn job(&self) -> &Job {
        &self.job
    }

    /// Where its checkpoints are kept.
    pub fn checkpoints(&self) -> &Address {
        &self.checkpoints
    }

    /// Refuses a `file` of the job's own, called `what`, if a source would take it for input
    /// when the job resumes.
    pub fn check_unread(&self, file: &Path, what: &str) -> Result<(), JobError> {
        let mut readers = self.sources().filter(|(_, source)| source.connector.would_read(file));
        let Some(node) = readers.next().map(|(node, _)| self.node(node)) else { return Ok(()) };
        let spot = node.settings.member("path").map_or(&node.spot, Setting::spot);
        Err(spot
            .error(format!("{} would read {what} as input", node.title()))
            .help("write somewhere else, or narrow this path with a glob"))
    }

    /// Whether any sink has this `type`.
    pub fn has_sink_of_type(&self, wanted: &str) -> bool {
        self.sinks().any(|(node, _)| self.connector_type(node).as_deref() == Some(wanted))
    }

    /// Whether every source has an end.
    pub fn is_bounded(&self) -> bool {
        self.sources().all(|(_, source)| source.connector.is_bounded())
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = (usize, &LoadedSource)> {
        (0..self.behaviors.len()).filter_map(|node| Some((node, self.source(node)?)))
    }

    pub(crate) fn sinks(&self) -> impl Iterator<Item = (usize, &dyn Sink)> {
        self.behaviors.iter().enumerate().filter_map(|(node, behavior)| match behavior {
            Behavior::Sink(sink) => Some((node, sink.as_ref())),
            _ => None,
        })
    }

    pub(crate) fn source(&self, node: usize) -> Option<&LoadedSource> {
        match &self.behaviors[node] {
            Behavior::Source(source) => Some(source),
            _ => None,
        }
    }

    pub(crate) fn operator(&self, node: usize) -> Option<&LoadedOperator> {
        match &self.behaviors[node] {
            Behavior::Operator(operator) => Some(operator),
            _ => None,
        }
    }

    pub(crate) fn node(&self, node: usize) -> &Node {
        &self.job.nodes[node]
    }

    /// The `type` of a source or a sink.
    pub(crate) fn connector_type(&self, node: usize) -> Option<String> {
        Some(self.node(node).settings.member("type")?.text().ok()?.to_lowercase())
    }

    /// The edges into a node, with their numbers.
    pub(crate) fn edges_into(&self, node: usize) -> impl Iterator<Item = (usize, &Edge)> {
        self.edges.iter().enumerate().filter(move |(_, edge)| edge.to == node)
    }

    /// The edges out of a node, with their numbers.
    pub(crate) fn edges_from(&self, node: usize) -> impl Iterator<Item = (usize, &Edge)> {
        self.edges.iter().enumerate().filter(move |(_, edge)| edge.from == node)
    }

    /// The names of a node's outputs. The main one is first, unless it is a sink; `errors` is last.
    pub fn outputs(&self, node: usize) -> Vec<&str> {
        let mut outputs = match &self.behaviors[node] {
            Behavior::Source(_) => vec!["main"],
            Behavior::Operator(operator) => {
                operator.description.outputs.iter().map(String::as_str).collect()
            }
            Behavior::Sink(_) => Vec::new(),
        };
        outputs.push(ERRORS_OUTPUT);
        outputs
    }

    pub(crate) fn is_keyed(&self, node: usize) -> bool {
        self.edges_into(node).any(|(_, edge)| edge.key().is_some())
    }

    /// Whether a node needs a state back end. Any keyed operator may set timers.
    pub(crate) fn has_state(&self, node: usize) -> bool {
        self.operator(node)
            .is_some_and(|operator| self.is_keyed(node) || !operator.description.states.is_empty())
    }

    /// Where working folders go: beside the checkpoints, as the temporary folder may be in memory.
    pub(crate) fn scratch(&self) -> PathBuf {
        match (&self.job.state.dir, &self.checkpoints) {
            (Some(dir), _) => dir.clone(),
            (None, Address::Folder(location)) => location.join("work"),
            (None, _) => std::env::temp_dir(),
        }
    }

    /// Makes its sources and sinks let go of what an attempt had opened.
    pub(crate) fn rest(&self) {
        self.sources().for_each(|(_, source)| source.connector.rest());
        self.sinks().for_each(|(_, sink)| sink.rest());
    }

    /// What the job needs from a source that runs as `parallelism` subtasks.
    pub(crate) fn needs(&self, node: usize, parallelism: usize) -> Needs {
        flow::needs(self, node, parallelism)
    }

    /// The number of a node that the job names. The model has checked that it exists.
    fn index_of(&self, upstream: &Upstream) -> usize {
        self.job.nodes.iter().position(|node| node.name == upstream.node).unwrap_or_default()
    }

    /// Whether the watermark of an earlier node follows event time.
    pub(crate) fn is_timed(&self, node: usize) -> bool {
        match self.source(node) {
            Some(source) => source.settings.time.is_some(),
            None => self.edges_into(node).any(|(_, edge)| edge.timed),
        }
    }

    fn load_node(&self, node: &Node, surroundings: &Surroundings) -> Result<Behavior, JobError> {
        Ok(match &node.role {
            Role::Source(settings) => {
                let connector = rillgate_connectors::source(node, &surroundings.confinement)?;
                if let Some(time) = &settings.time
                    && time.max_delay.is_none()
                    && !connector.is_bounded()
                {
                    return Err(time
                        .spot
                        .error("a source without an end needs `time.max_delay`")
                        .help(
                            "say how far records may be out of order, as in max_delay = \"5s\"",
                        ));
                }
                Behavior::Source(LoadedSource { connector, settings: settings.clone() })
            }
            Role::Operator(settings) => {
                let timed = |upstream: &Upstream| self.is_timed(self.index_of(upstream));
                Behavior::Operator(LoadedOperator::load(node, settings, surroundings, timed)?)
            }
            Role::Sink => Behavior::Sink(rillgate_connectors::sink(
                node,
                self.has_text_input(node),
                &surroundings.confinement,
            )?),
        })
    }

    /// Whether all that a node reads comes straight from sources of plain lines.
    fn has_text_input(&self, node: &Node) -> bool {
        node.inputs.iter().flat_map(|input| &input.from).all(|upstream| {
            let source = self.source(self.index_of(upstream));
            upstream.output.is_none() && source.is_some_and(|s| !s.connector.is_json())
        })
    }
}

fn checkpoint_address(job: &Job) -> Result<Address, JobError> {
    let Some(dir) = &job.checkpoints.dir else { return Ok(Address::Folder(job.default_folder())) };
    let address = Address::parse(dir.text()?, &dir.spot().document.folder);
    match (address.map_err(|error| dir.error(error.to_string()))?, job.checkpoints.memory_limit) {
        (Address::Memory { .. }, Some(limit)) => Ok(Address::Memory { limit }),
        (address, _) => Ok(address),
    }
}
