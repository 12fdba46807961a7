//! One operator of a program, driven by hand: the real sandbox and state, with no threads and
//! with clocks that move only when they are told to.

use std::collections::BTreeMap;
use std::sync::Arc;

use rillgate_model::fields::Extractor;
use rillgate_model::state::{Clock, StateKind, StateStore};
use rillgate_model::time::{END_OF_TIME, NO_TIME, Stamper};
use rillgate_model::{ErrorPolicy, Failure, Parsed, Projection, Records, Rejects};
use rillgate_sandbox::{Moment, Operator};
use rillgate_state::{Backend, Memory};
use rillgate_storage::{Address, Attempt, Location, Snapshot, Start};

use crate::inspect::{parse_key, read_key};
use crate::journal::Journal;
use crate::restore::{Restored, StateOpener};
use crate::snapshot::{Manifest, StoredJob, StoredNode, VERSION};
use crate::topology::Topology;
use crate::work_folder::WorkFolder;
use crate::{Extent, KeyState, Observer, Program, RunError};

const CACHE_BYTES: u64 = 16 << 20;

/// More than this at one time is taken for timers that set each other without end.
const MAX_FIRED: usize = 100_000;

/// An operator that is driven by hand, on any engine.
pub trait Rehearse {
    /// The names of its outputs, the main one first.
    fn outputs(&self) -> &[String];

    /// The kind of each of its states.
    fn states(&self) -> BTreeMap<String, StateKind>;

    /// Sends one batch from the source called `source`.
    fn send(&mut self, source: &str, records: Records) -> Result<(), Failure>;

    /// Advances the watermark to `watermark`, and the wall clock by `elapsed_ms`. Then fires all
    /// timers that are due, also at the end of input as a job does.
    fn advance(&mut self, watermark: i64, elapsed_ms: i64) -> Result<(), Failure>;

    /// Takes a checkpoint, and goes on from it in a new instance: of `program`, if that is given.
    fn restore(&mut self, program: Option<Program>) -> Result<(), RunError>;

    /// Takes all that it has done since the last call.
    fn take_effects(&mut self) -> Effects;

    /// What it keeps for `key`: JSON, or else plain text.
    fn read_key(&mut self, key: &str) -> Result<KeyState, RunError>;
}

/// A program's first operator at parallelism 1. Sources must feed it directly.
pub struct Rehearsal {
    cast: Cast,
    observer: Arc<dyn Observer>,
    /// Where its checkpoints go.
    attempt: Attempt,
    at: Moment,
    rejects: Rejects,
}

/// What a restore replaces.
struct Cast {
    program: Arc<Program>,
    topology: Topology,
    node: usize,
    operator: Operator<Backend>,
    _folder: WorkFolder,
}

/// What an operator has done.
#[derive(Debug, Default)]
pub struct Effects {
    /// Each with its output's name, in order per output.
    pub records: Vec<(String, Records)>,
    /// A dead letter for each record or timer that failed.
    pub letters: Vec<Records>,
    /// What it has added to its counters.
    pub counters: Vec<(String, u64)>,
}

impl Rehearsal {
    /// Opens the operator without state, at the wall-clock time `now`.
    pub fn new(program: Program, now: i64, observer: Arc<dyn Observer>) -> Result<Self, RunError> {
        let location =
            Location::acquire(&Address::Memory { limit: Address::DEFAULT_MEMORY_LIMIT })?;
        let cast = Cast::new(Arc::new(program), &Restored::default(), &observer)?;
        Ok(Self {
            rejects: Rejects::new(&cast.program.node(cast.node).name, ErrorPolicy::DeadLetter),
            attempt: location.begin_attempt(Start::Fresh)?,
            at: Moment { watermark: NO_TIME, now },
            cast,
            observer,
        })
    }

    fn checkpoint(&mut self) -> Result<Snapshot, RunError> {
        let Cast { program, topology, node, operator, .. } = &mut self.cast;
        let id = self.attempt.next_id()?;
        let mut stored = StoredNode { parallelism: 1, ..StoredNode::empty(program, *node) };
        if let Some(state) = operator.state() {
            let (done, saved) = crossbeam_channel::bounded(1);
            state.set_now(self.at.now);
            let done = Box::new(move |outcome| drop(done.send(outcome)));
            state.snapshot(&self.attempt, "state", id, None, done)?;
            let saved = saved.recv().map_err(|_| Failure::permanent("the state was not stored"))?;
            stored.state.push(saved?.handle);
        }
        let job = StoredJob {
            name: program.job.name.clone(),
            key_groups: topology.key_groups.0,
            parallelism: 1,
            definition: serde_json::Value::Null,
        };
        let manifest = Manifest {
            version: VERSION,
            job,
            exactly_once: true,
            finished: false,
            nodes: vec![stored],
        };
        Ok(self.attempt.complete(id, manifest.files(), manifest.to_body()?)?)
    }
}

impl Rehearse for Rehearsal {
    fn outputs(&self) -> &[String] {
        &self.cast.operator.description().outputs
    }

    fn states(&self) -> BTreeMap<String, StateKind> {
        let states = self.cast.operator.description().states.iter();
        states.map(|state| (state.name.clone(), state.kind)).collect()
    }

    fn send(&mut self, source: &str, records: Records) -> Result<(), Failure> {
        let Cast { program, topology, node, operator, .. } = &mut self.cast;
        let mut edges = program.edges_into(*node).map(|(_, edge)| edge);
        let found = edges.find(|edge| program.node(edge.from).name == source);
        let (edge, source) =
            found.and_then(|edge| Some((edge, program.source(edge.from)?))).ok_or_else(|| {
                Failure::permanent(format!("no source `{source}` feeds the operator"))
            })?;
        let mut extractor = Extractor::default();
        let stamper = Stamper::new(&source.settings, false, &mut extractor);
        let projection = Projection::new(edge, &mut extractor);
        let mut parsed = Parsed::new(records, &extractor, stamper.validates());
        let stamped = stamper.stamp(&mut parsed, NO_TIME, self.at.now);
        stamped.rejects.into_iter().try_for_each(|reject| self.rejects.add(reject))?;
        let batch = match edge.key() {
            Some(_) => projection.by_key(&parsed, &stamped.rows, topology.key_groups, 1).pop(),
            None => Some((0, projection.whole(&parsed, &stamped.rows))),
        };
        let mut done = 0;
        while let Some((_, batch)) = batch.as_ref().filter(|(_, batch)| done < batch.len()) {
            done = operator.process(edge.input, batch, done, self.at, &mut self.rejects)?;
        }
        Ok(())
    }

    fn advance(&mut self, watermark: i64, elapsed_ms: i64) -> Result<(), Failure> {
        self.at.watermark = self.at.watermark.max(watermark);
        self.at.now = self.at.now.saturating_add(elapsed_ms);
        let has_ended = self.at.watermark == END_OF_TIME;
        let (operator, mut fired) = (&mut self.cast.operator, 0);
        while let Some(state) = operator.state() {
            let (mut clock, mut due) =
                (Clock::Event, state.pop_due(Clock::Event, self.at.watermark, 1024)?);
            if due.1.is_empty() {
                if has_ended {
                    state.refuse_timers(Clock::Processing);
                }
                let until = if has_ended { END_OF_TIME } else { self.at.now };
                (clock, due) = (Clock::Processing, state.pop_due(Clock::Processing, until, 1024)?);
            }
            let ((keys, times), mut done) = (due, 0);
            fired += times.len();
            if times.is_empty() {
                break;
            } else if fired > MAX_FIRED {
                return Err(Failure::permanent(format!(
                    "over {MAX_FIRED} timers have fired, and more are due; a timer that sets the \
                     next must stop once the watermark is the greatest time"
                )));
            }
            while done < times.len() {
                done = operator.fire(clock, &keys, &times, done, self.at, &mut self.rejects)?;
            }
        }
        Ok(())
    }

    fn restore(&mut self, program: Option<Program>) -> Result<(), RunError> {
        let snapshot = self.checkpoint()?;
        let program = program.map_or_else(|| self.cast.program.clone(), Arc::new);
        let restored = Restored::new(&program, snapshot.clone(), Manifest::of(&snapshot)?, &[])?;
        self.cast = Cast::new(program, &restored, &self.observer)?;
        Ok(self.attempt.collect(1)?)
    }

    fn take_effects(&mut self) -> Effects {
        let emitted = self.cast.operator.take_output();
        let name = |(output, records): (usize, _)| (self.outputs()[output].clone(), records);
        Effects {
            records: emitted.into_iter().map(name).collect(),
            letters: self.rejects.take_letters(),
            counters: self.cast.operator.take_counters(),
        }
    }

    fn read_key(&mut self, key: &str) -> Result<KeyState, RunError> {
        let declared = self.cast.operator.description().states.clone();
        let none = || Failure::permanent("the operator has no key and no state");
        let state = self.cast.operator.state().ok_or_else(none)?;
        state.set_now(self.at.now);
        Ok(read_key(state, "", &declared, &parse_key(key)?, Extent::WHOLE)?)
    }
}

impl Cast {
    fn new(
        program: Arc<Program>,
        restored: &Restored,
        observer: &Arc<dyn Observer>,
    ) -> Result<Self, RunError> {
        let mut operators =
            (0..program.job.nodes.len()).filter_map(|n| Some((n, program.operator(n)?)));
        let (node, loaded) =
            operators.next().ok_or_else(|| Failure::permanent("there is no operator"))?;
        let topology = Topology::plan(&program, restored)?;
        let folder = WorkFolder::create(&std::env::temp_dir())?;
        let journal = &Journal::new(program.clone(), observer.clone());
        let opener = StateOpener {
            program: &program,
            topology: &topology,
            restored,
            folder: &folder,
            memory: &Memory::new(CACHE_BYTES, 1),
            journal,
            reuse_files: false,
        };
        let state = program.has_state(node).then(|| opener.open(node, 0)).transpose()?;
        let (setup, log) = (loaded.setup.clone(), journal.of_node(node));
        let operator = loaded.code.component.start(setup, loaded.limits, state, log);
        let operator = operator.map_err(|error| Failure::permanent(error.message))?;
        drop(operators);
        Ok(Self { program, topology, node, operator, _folder: folder })
    }
}
