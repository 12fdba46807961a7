//! Plays test cases on the runner's operator, through `host/flink/harness`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use rillgate_flink_jar::Package;
use rillgate_model::fields::Extractor;
use rillgate_model::job::{Job, Role};
use rillgate_model::key::canonical;
use rillgate_model::state::{StateDescription, StateKind};
use rillgate_model::time::{NO_TIME, Stamper, format_time};
use rillgate_model::{ErrorPolicy, Failure, Parsed, Projection, Records, RecordsBuilder, Rejects};
use rillgate_runtime::{
    Effects, KeyState, Level, Observer, Program, Rehearse, RunError, Surroundings, Timer,
};
use rillgate_test_kafka::Jvm;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{package, provided};
use crate::support::{COMPILER, Project, cache_folder};

/// A JVM with the classes and the library of a real jar. It has one operator at a time.
pub(crate) struct Theatre {
    jvm: RefCell<Jvm>,
    /// On the class path, so that operators find their components in it.
    project: Project,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reply {
    failure: Option<String>,
    log: String,
    /// Each an edge, a record and its time.
    rows: Vec<(usize, String, i64)>,
    counts: BTreeMap<String, u64>,
    description: String,
    /// For each state, the names and values of its entries.
    states: Vec<Vec<(String, String)>>,
    /// For each clock.
    timers: Vec<Vec<i64>>,
}

struct OnFlink {
    theatre: Rc<Theatre>,
    observer: Arc<dyn Observer>,
    program: Program,
    node: usize,
    outputs: Vec<String>,
    now: i64,
    effects: Effects,
    /// What a source would set aside.
    rejects: Rejects,
}

impl Theatre {
    pub(crate) fn open() -> Rc<Self> {
        let nodes = "sources.in.type = 'generator'\nsinks.out = { type = 'discard', input = 'in' }";
        let project = Project::new(&format!("name = 'empty'\n{nodes}"));
        package(&project, &[]).exits(0);
        let parts = [provided("RILLGATE_FLINK_HARNESS"), project.path("job.jar"), project.path("")];
        let mut java = Jvm::command();
        java.arg("-cp").arg(parts.map(|part| part.display().to_string()).join(":"));
        java.arg(format!("-Djava.io.tmpdir={}", project.path("").display()));
        java.arg("rillgate.flink.Rehearsal").env("XDG_CACHE_HOME", cache_folder());
        Rc::new(Self { jvm: Jvm::spawn(java).into(), project })
    }

    /// Opens the operator of a case's program.
    pub(crate) fn cast(
        self: &Rc<Self>,
        program: &Program,
        now: i64,
        observer: Arc<dyn Observer>,
    ) -> Result<Box<dyn Rehearse>, RunError> {
        let (program, node) = with_all_outputs_read(program)?;
        let mut outputs = Vec::from_iter(program.outputs(node).into_iter().map(str::to_owned));
        outputs.pop();
        let (theatre, effects) = (self.clone(), Effects::default());
        let rejects = Rejects::new("source", ErrorPolicy::DeadLetter);
        let mut cast = OnFlink { theatre, observer, program, node, outputs, now, effects, rejects };
        cast.begin("open")?;
        Ok(Box::new(cast))
    }

    /// Has the operator's native half panic.
    pub(crate) fn cause_panic(&self) -> Option<String> {
        self.ask(&json!({ "verb": "panic" })).failure
    }

    fn ask(&self, request: &Value) -> Reply {
        let mut jvm = self.jvm.borrow_mut();
        jvm.write_line(&request.to_string());
        serde_json::from_str(&jvm.read_line()).expect("a reply")
    }
}

fn with_all_outputs_read(program: &Program) -> Result<(Program, usize), RunError> {
    let is_operator = |role| matches!(role, &Role::Operator(_));
    let node = program.job().nodes.iter().position(|node| is_operator(&node.role)).unwrap();
    let name = &program.job().nodes[node].name;
    let mut definition = program.job().definition.clone();
    let mut set = |flag: String| definition.apply_override(&flag, Path::new("/"));
    set(format!("operators.{name}.on_error=dead-letter"))?;
    for (number, output) in program.outputs(node).iter().enumerate().skip(1) {
        set(format!("sinks.side-{number}={{ type = 'discard', input = '{name}.{output}' }}"))?;
    }
    let job = Job::read(definition, |_| None)?;
    Ok((Program::load(job, &Surroundings::open(&COMPILER))?, node))
}

impl OnFlink {
    fn begin(&mut self, verb: &str) -> Result<(), RunError> {
        let package = Package::new(&self.program, &[], Path::new("/"))?;
        for (place, component) in &package.components {
            if !self.theatre.project.path(place).exists() {
                self.theatre.project.write(place, component);
            }
        }
        let plan = serde_json::to_string(&package.plan).unwrap();
        Ok(self.tell(json!({ "verb": verb, "plan": plan, "node": self.node, "now": self.now }))?)
    }

    fn tell(&mut self, request: Value) -> Result<(), Failure> {
        let Reply { failure, log, rows, counts, .. } = self.theatre.ask(&request);
        log.lines().for_each(|line| self.observer.log(Level::Info, None, line));
        for (edge, record, time) in rows {
            let mut records = RecordsBuilder::default();
            records.push(record.as_bytes(), time);
            match self.outputs.get(self.program.edges()[edge].output) {
                Some(output) => self.effects.records.push((output.clone(), records.take())),
                None => self.effects.letters.push(records.take()),
            }
        }
        let own = |(name, n): (String, u64)| Some((name.split_once(".counters.")?.1.to_owned(), n));
        self.effects.counters.extend(counts.into_iter().filter_map(own));
        failure.map(Failure::permanent).map_or(Ok(()), Err)
    }

    fn read(&self, key: &str) -> (Vec<StateDescription>, Reply) {
        let reply = self.theatre.ask(&json!({ "verb": "read", "key": key }));
        assert_eq!(reply.failure, None);
        let mut stored: Value = serde_json::from_str(&reply.description).unwrap();
        (serde_json::from_value(stored["states"].take()).unwrap(), reply)
    }
}

impl Rehearse for OnFlink {
    fn outputs(&self) -> &[String] {
        &self.outputs
    }

    fn states(&self) -> BTreeMap<String, StateKind> {
        self.read("").0.into_iter().map(|state| (state.name, state.kind)).collect()
    }

    fn send(&mut self, source: &str, records: Records) -> Result<(), Failure> {
        let nodes = &self.program.job().nodes;
        let edge =
            self.program.edges().iter().find(|edge| nodes[edge.from].name == source).unwrap();
        let Role::Source(settings) = &nodes[edge.from].role else {
            panic!("{source} is no source")
        };
        let mut extractor = Extractor::default();
        let stamper = Stamper::new(settings, false, &mut extractor);
        let keys = edge.key().map(|fields| Projection::of_key(fields, &mut extractor));
        let mut parsed = Parsed::new(records, &extractor, stamper.validates());
        let stamped = stamper.stamp(&mut parsed, NO_TIME, self.now);
        stamped.rejects.into_iter().try_for_each(|reject| self.rejects.add(reject))?;
        self.effects.letters.extend(self.rejects.take_letters());
        let rows = stamped.rows.iter().map(|&row| {
            let (row, mut key) = (row as usize, Vec::new());
            keys.iter().for_each(|keys| _ = keys.read_key(&parsed, row, &mut key));
            let [key, record] = [&key, parsed.records.value(row)].map(String::from_utf8_lossy);
            json!([key, record, parsed.records.times()[row]])
        });
        self.tell(json!({ "verb": "send", "input": edge.input, "rows": Value::from_iter(rows) }))
    }

    fn advance(&mut self, watermark: i64, elapsed_ms: i64) -> Result<(), Failure> {
        self.now += elapsed_ms;
        self.tell(json!({ "verb": "advance", "watermark": watermark, "now": self.now }))
    }

    fn restore(&mut self, program: Option<Program>) -> Result<(), RunError> {
        if let Some(program) = program {
            self.program = with_all_outputs_read(&program)?.0;
        }
        self.begin("restore")
    }

    fn take_effects(&mut self) -> Effects {
        std::mem::take(&mut self.effects)
    }

    fn read_key(&mut self, key: &str) -> Result<KeyState, RunError> {
        let key = canonical(key).or_else(|_| canonical(&json!(key).to_string())).unwrap();
        let key = String::from_utf8(key).unwrap();
        let (declared, reply) = self.read(&key);
        let held = declared.into_iter().zip(reply.states).filter(|(_, held)| !held.is_empty());
        let states = held.map(|(state, held)| (state.name, show(state.kind, &held))).collect();
        let timers =
            ["event", "processing"].into_iter().zip(reply.timers).flat_map(|(clock, times)| {
                times.into_iter().map(move |time| Timer { clock, time: format_time(time) })
            });
        Ok(KeyState {
            node: String::new(),
            key,
            states,
            timers: timers.collect(),
            truncated: false,
        })
    }
}

fn show(kind: StateKind, entries: &[(String, String)]) -> Value {
    let read = |json: &String| serde_json::from_str::<Value>(json).expect("a state in JSON");
    let entry = |(name, value): &(_, _)| json!({ "name": read(name), "value": read(value) });
    match kind {
        StateKind::Value => read(&entries[0].1),
        StateKind::List => entries.iter().map(|(_, item)| read(item)).collect(),
        StateKind::Map | StateKind::Broadcast => entries.iter().map(entry).collect(),
    }
}
