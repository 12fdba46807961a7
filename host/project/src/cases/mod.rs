//! Test cases: steps that go into an operator, and what must come of each.
//!
//! `docs/operators.md` describes their files.

mod compare;
mod job;
mod run;
mod step;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use rillgate_model::settings::{Document, JobError, Setting};
use rillgate_runtime::{Compiler, Observer, Program, Rehearsal, Rehearse, RunError};
use run::Manner;
use step::Step;

const KEYS: [&str; 8] = ["key", "inputs", "time", "now", "config", "limits", "refused", "steps"];

/// 2025-01-01T00:00:00Z.
const DEFAULT_NOW: i64 = 1_735_689_600_000;

/// Opens a program's operator without state, at a wall-clock time.
pub type Engine<'a> =
    &'a dyn Fn(Program, i64, Arc<dyn Observer>) -> Result<Box<dyn Rehearse>, RunError>;

/// One case file, read and checked.
pub struct Case {
    settings: Setting,
    now: i64,
    refused: Option<Setting>,
    steps: Vec<Step>,
}

/// The case files that `path` stands for: itself, or those in it, by name.
pub fn find(path: &Path) -> io::Result<Vec<PathBuf>> {
    if path.is_file() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        let is_hidden =
            file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let is = |wanted| file.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
        !is_hidden && (is("toml") || is("json"))
    });
    files.sort();
    Ok(files)
}

impl Case {
    /// Reads a case from its text.
    pub fn read(document: Document) -> Result<Self, JobError> {
        let settings = Setting::parse(document)?;
        let table = settings.table(&KEYS)?;
        let steps = table.get("steps").map(Setting::one_or_more).unwrap_or_default();
        let refused = table.read("refused", |text| text.text().map(|_| text.clone()))?;
        if steps.is_empty() == refused.is_none() {
            return Err(settings.error("a case has either `[[steps]]` or `refused`"));
        }
        let inputs = job::input_names(&settings)?;
        Ok(Self {
            now: table.read("now", step::read_time)?.unwrap_or(DEFAULT_NOW),
            steps: steps.iter().map(|step| Step::read(step, &inputs)).collect::<Result<_, _>>()?,
            refused,
            settings,
        })
    }

    /// Runs the case on `component`, a path or a stock operator's name. An error says where the
    /// operator departs from it, and how.
    pub fn run(&self, component: &str, compiler: &Compiler) -> Result<(), JobError> {
        let own: Engine = &|program, now, log| Ok(Box::new(Rehearsal::new(program, now, log)?));
        self.run_on(own, component, compiler)
    }

    /// As [`Self::run`], on any engine.
    pub fn run_on(
        &self,
        engine: Engine,
        component: &str,
        compiler: &Compiler,
    ) -> Result<(), JobError> {
        let load =
            |config: Option<&Setting>| job::load(&self.settings, config, component, compiler);
        let Some(refused) = &self.refused else {
            run::play(self, &load, engine, Manner::Straight)?;
            return run::play(self, &load, engine, Manner::Interrupted).map_err(|error| {
                error.help(
                    "the case passes until records come one by one and a checkpoint is restored \
                     between the steps, so the operator keeps something in its memory that \
                     belongs in state",
                )
            });
        };
        match load(None) {
            Err(error) if error.message.contains(refused.text()?) => Ok(()),
            Err(error) => Err(refused.error(format!("the refusal is another: {}", error.message))),
            Ok(_) => Err(refused.error("the operator did not refuse")),
        }
    }
}
