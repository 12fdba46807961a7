//! The puppet in a sandbox, with all that a subtask would put around it.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};

use rillgate_model::job::Limits;
use rillgate_model::key::{Key, Keys};
use rillgate_model::{Batch, ErrorPolicy, Failure, Place, RecordsBuilder, Rejects, Setup, Wiring};
use rillgate_sandbox::{Component, Level, Log, Moment, Operator, Sandbox};
use serde_json::Value;

use crate::memory_store::{MemoryStore, text};

pub(crate) const AT: Moment = Moment { watermark: 7, now: 9 };
pub(crate) const MAIN: usize = 0;
pub(crate) const RULES: usize = 1;

pub(crate) static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| {
    Sandbox::new(Some(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled"))).unwrap()
});

pub(crate) static PUPPET_BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/guests/puppet");
    rillgate_builder::build_rust(&folder, None).unwrap().component
});

pub(crate) static PUPPET: LazyLock<Component> =
    LazyLock::new(|| SANDBOX.compile(&PUPPET_BYTES).unwrap());

#[derive(Default)]
pub(crate) struct Heard(Mutex<Vec<(Level, String)>>);

impl Heard {
    pub(crate) fn take(&self) -> Vec<(Level, String)> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// How many times the guest has said `line` since the last look.
    pub(crate) fn count(&self, line: &str) -> usize {
        self.take().iter().filter(|(_, heard)| heard == line).count()
    }
}

impl Log for Heard {
    fn write(&self, level: Level, message: &str) {
        self.0.lock().unwrap().push((level, message.to_owned()));
    }
}

#[derive(Debug)]
struct Script;

impl Place for Script {
    fn describe(&self, ordinal: u64) -> String {
        format!("script:{ordinal}")
    }
}

pub(crate) fn setup(config: Value) -> Setup {
    let wiring = |name: &str, key: Option<Vec<String>>| Wiring {
        name: Some(name.to_owned()),
        broadcast: key.is_none(),
        key,
        timed: true,
    };
    let inputs = vec![wiring("main", Some(vec!["id".to_owned()])), wiring("rules", None)];
    Setup { node: "puppet".to_owned(), config: config.to_string(), inputs }
}

pub(crate) fn keys(keys: &[impl AsRef<str>]) -> Keys {
    keys.iter().map(|key| Key::new(key.as_ref().as_bytes())).collect()
}

/// A batch without keys. Row `n` has the time `n` and the position `script:n`.
pub(crate) fn unkeyed(scripts: &[impl AsRef<str>]) -> Batch {
    let mut records = RecordsBuilder::default();
    (0..).zip(scripts).for_each(|(time, script)| records.push(script.as_ref().as_bytes(), time));
    let records = records.take().read_at(Arc::new(Script), (0..scripts.len() as u64).collect());
    Batch { records, ..Batch::default() }
}

/// A batch whose rows all have the key `1`.
pub(crate) fn keyed(scripts: &[impl AsRef<str>]) -> Batch {
    Batch { keys: Some(keys(&vec!["1"; scripts.len()])), ..unkeyed(scripts) }
}

/// Rows that emit their own numbers.
pub(crate) fn counting(rows: usize) -> Vec<String> {
    (0..rows).map(|row| format!("emit {row}")).collect()
}

/// What `counting(rows)` emits without the rows in `lost`.
pub(crate) fn counted(rows: usize, lost: &[usize]) -> Vec<String> {
    (0..rows).filter(|row| !lost.contains(row)).map(|row| row.to_string()).collect()
}

#[track_caller]
pub(crate) fn assert_says(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is missing from:\n{message}");
    }
}

pub(crate) struct Rig {
    pub(crate) operator: Operator<MemoryStore>,
    pub(crate) rejects: Rejects,
    pub(crate) log: Arc<Heard>,
}

impl Rig {
    /// With default limits and dead letters.
    pub(crate) fn new() -> Self {
        Self::limited(Limits::default())
    }

    pub(crate) fn limited(limits: Limits) -> Self {
        Self::start(Value::Null, limits, Some(MemoryStore::default()))
    }

    pub(crate) fn start(config: Value, limits: Limits, store: Option<MemoryStore>) -> Self {
        let log = Arc::new(Heard::default());
        let operator = PUPPET.start(setup(config), limits, store, log.clone()).unwrap();
        Self { operator, rejects: Rejects::new("puppet", ErrorPolicy::DeadLetter), log }
    }

    pub(crate) fn on_error(self, policy: ErrorPolicy) -> Self {
        Self { rejects: Rejects::new("puppet", policy), ..self }
    }

    pub(crate) fn store(&mut self) -> &mut MemoryStore {
        self.operator.state().unwrap()
    }

    /// Feeds a whole batch, and returns the values of the main output.
    pub(crate) fn feed(&mut self, input: usize, batch: &Batch) -> Result<Vec<String>, Failure> {
        let (mut next, mut emitted) = (0, Vec::new());
        while next < batch.len() {
            next = self.operator.process(input, batch, next, AT, &mut self.rejects)?;
            emitted.extend(self.main_output());
        }
        Ok(emitted)
    }

    /// Feeds scripts of one key, and returns the values of the main output.
    pub(crate) fn run(&mut self, scripts: &[impl AsRef<str>]) -> Vec<String> {
        self.feed(MAIN, &keyed(scripts)).unwrap()
    }

    pub(crate) fn main_output(&mut self) -> Vec<String> {
        let parts = self.operator.take_output();
        let main = parts.iter().filter(|(output, _)| *output == 0);
        main.flat_map(|(_, records)| records.values().map(text)).collect()
    }

    pub(crate) fn letters(&mut self) -> Vec<Value> {
        let letters = self.rejects.take_letters();
        let values = letters.iter().flat_map(|records| records.values());
        values.map(|letter| serde_json::from_slice(letter).unwrap()).collect()
    }

    /// The rows that the dead letters name.
    pub(crate) fn blamed(&mut self) -> Vec<usize> {
        let row =
            |letter: &Value| letter["position"].as_str()?.strip_prefix("script:")?.parse().ok();
        self.letters().iter().map(|letter| row(letter).unwrap()).collect()
    }

    /// The error in the one dead letter.
    #[track_caller]
    pub(crate) fn only_error(&mut self) -> String {
        let letters = self.letters();
        assert_eq!(letters.len(), 1, "{letters:?}");
        letters[0]["error"].as_str().unwrap().to_owned()
    }

    /// The error of a script that stands between two good rows, which must get through.
    #[track_caller]
    pub(crate) fn error_of(&mut self, script: &str) -> String {
        assert_eq!(self.run(&["emit a", &format!("emit lost; {script}"), "emit b"]), ["a", "b"]);
        self.only_error()
    }
}
