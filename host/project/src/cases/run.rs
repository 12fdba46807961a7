//! Plays a case's steps, and checks each one's expectations.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rillgate_model::settings::{JobError, Setting};
use rillgate_model::state::StateKind;
use rillgate_model::time::{NO_TIME, format_time};
use rillgate_model::{Records, RecordsBuilder};
use rillgate_runtime::{Effects, Level, Observer, Program, Rehearse, RunError};
use serde_json::Value;

use super::compare::{line, record_line, same};
use super::job::source_name;
use super::step::{Action, Step, read_time, record_text};
use super::{Case, Engine};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    /// Each step's records are one batch.
    Straight,
    /// Each record is a batch, and a checkpoint is restored between any two steps.
    Interrupted,
}

type Load<'a> = &'a dyn Fn(Option<&Setting>) -> Result<Program, JobError>;

#[derive(Default)]
struct Log(Mutex<Vec<String>>);

impl Observer for Log {
    fn log(&self, _: Level, _: Option<&str>, message: &str) {
        self.0.lock().push(message.to_owned());
    }
}

struct Player {
    operator: Box<dyn Rehearse>,
    counters: BTreeMap<String, u64>,
}

pub(super) fn play(
    case: &Case,
    load: Load,
    engine: Engine,
    manner: Manner,
) -> Result<(), JobError> {
    let log = Arc::new(Log::default());
    let operator = engine(load(None)?, case.now, log.clone());
    let operator = operator.map_err(|error| blame(&case.settings, error))?;
    let mut player = Player { operator, counters: BTreeMap::new() };
    for (number, step) in case.steps.iter().enumerate() {
        let acted = player.act(step, load, manner, number == 0);
        let lines = std::mem::take(&mut *log.0.lock());
        let checked = acted
            .map_err(|error| blame(&step.settings, error))
            .and_then(|()| player.check(&step.settings, &lines));
        checked.map_err(|mut error| {
            error.message = format!("step {}: {}", number + 1, error.message);
            lines.iter().for_each(|line| error.message += &format!("\nlog: {line}"));
            error
        })?;
    }
    Ok(())
}

fn blame(setting: &Setting, error: RunError) -> JobError {
    match error {
        RunError::Refused(error) if error.spot.is_some() => error,
        RunError::Refused(error) => setting.error(error.message),
        RunError::Failed(failure) => setting.error(failure.to_string()),
    }
}

impl Player {
    fn act(
        &mut self,
        step: &Step,
        load: Load,
        manner: Manner,
        is_first: bool,
    ) -> Result<(), RunError> {
        let operator = &mut self.operator;
        if manner == Manner::Interrupted && !is_first {
            operator.restore(None)?;
        }
        let (mut watermark_to, mut elapsed) = (NO_TIME, 0);
        match &step.action {
            Action::Send { input, records } => {
                let size = if manner == Manner::Straight { records.len().max(1) } else { 1 };
                for chunk in records.chunks(size) {
                    let mut batch = RecordsBuilder::default();
                    chunk.iter().for_each(|record| batch.push(record.as_bytes(), NO_TIME));
                    operator.send(&source_name(input), batch.take())?;
                }
            }
            Action::Advance { watermark, elapsed_ms } => {
                (watermark_to, elapsed) = (*watermark, *elapsed_ms);
            }
            Action::Restore { config } => {
                operator.restore(config.as_ref().map(|config| load(Some(config))).transpose()?)?;
            }
        }
        Ok(operator.advance(watermark_to, elapsed)?)
    }

    fn check(&mut self, step: &Setting, log: &[String]) -> Result<(), JobError> {
        let Effects { records, letters, counters } = self.operator.take_effects();
        counters.into_iter().for_each(|(name, n)| *self.counters.entry(name).or_default() += n);
        check_failures(step, &letters)?;
        self.check_outputs(step, &records)?;
        for (key, expected) in members(step, "state")? {
            self.check_state(key, expected)?;
        }
        for (key, expected) in members(step, "timers")? {
            self.check_timers(key, expected)?;
        }
        if let Some(expected) = step.member("counters") {
            let found = self.counters.iter().map(|(name, &n)| (name.clone(), n.into()));
            same("the counters", expected.spot(), &table_lines(expected)?, &lines_of(found))?;
        }
        for text in items(step, "logs") {
            let wanted = text.text()?;
            if !log.iter().any(|line| line.contains(wanted)) {
                return Err(text.error("no line of the log holds this"));
            }
        }
        Ok(())
    }

    fn check_outputs(&self, step: &Setting, emitted: &[(String, Records)]) -> Result<(), JobError> {
        let (outputs, named) = (self.operator.outputs(), members(step, "outputs")?);
        let sides = || outputs.iter().skip(1).map(String::as_str);
        if let Some((name, setting)) =
            named.iter().find(|(name, _)| !sides().any(|side| side == *name))
        {
            let error = setting.error(format!("the operator has no side output `{name}`"));
            return Err(error.suggest(name, sides()));
        }
        let any_order = step.member("any_order").map_or(Ok(false), Setting::flag)?;
        let compare = |what: String, expected: Option<&Setting>, mut lines: [Vec<String>; 2]| {
            lines.iter_mut().filter(|_| any_order).for_each(|lines| lines.sort());
            same(&what, expected.unwrap_or(step).spot(), &lines[0], &lines[1])
        };
        for (index, output) in outputs.iter().enumerate() {
            let found = || emitted.iter().filter(|(name, _)| name == output).map(|(_, part)| part);
            let expected = match index {
                0 => step.member("expect"),
                _ => step.member("outputs").and_then(|outputs| outputs.member(output)),
            };
            let records = expected.map(Setting::one_or_more).unwrap_or_default().iter();
            let lines = [
                records.map(|record| record_line(record_text(record).as_bytes())).collect(),
                found().flat_map(Records::values).map(record_line).collect(),
            ];
            compare(format!("the records of the output `{output}`"), expected, lines)?;
            if let Some(times) = step.member("times").filter(|_| index == 0) {
                let found = found().flat_map(Records::times).map(|&time| format_time(time));
                let lines = [time_lines(times)?, found.collect()];
                compare("the event times".to_owned(), Some(times), lines)?;
            }
        }
        Ok(())
    }

    fn check_state(&mut self, key: &str, expected: &Setting) -> Result<(), JobError> {
        let kinds = self.operator.states();
        expected.table(&Vec::from_iter(kinds.keys().map(String::as_str)))?;
        let held = self.operator.read_key(key).map_err(|error| blame(expected, error))?;
        let found = held.states.into_iter().filter_map(|(name, value)| match kinds.get(&name)? {
            StateKind::Broadcast if expected.member(&name).is_none() => None,
            StateKind::Broadcast | StateKind::Map => Some((name, as_table(&value))),
            StateKind::Value | StateKind::List => Some((name, value)),
        });
        let found = lines_of(found);
        // A list or a map that is empty is not held.
        let is_empty = |(name, value): &(String, Value)| {
            kinds.get(name) != Some(&StateKind::Value) && matches!(&*line(value), "[]" | "{}")
        };
        let wanted = lines_of(table(expected)?.into_iter().filter(|member| !is_empty(member)));
        same(&format!("the state of the key {}", held.key), expected.spot(), &wanted, &found)
    }

    fn check_timers(&mut self, key: &str, expected: &Setting) -> Result<(), JobError> {
        let mut wanted = Vec::new();
        for (clock, _, times) in expected.table(&["event", "processing"])?.entries() {
            wanted.extend(time_lines(times)?.iter().map(|time| format!("{clock} {time}")));
        }
        let held = self.operator.read_key(key).map_err(|error| blame(expected, error))?;
        let mut found: Vec<_> =
            held.timers.iter().map(|t| format!("{} {}", t.clock, t.time)).collect();
        wanted.sort();
        found.sort();
        same(&format!("the timers of the key {}", held.key), expected.spot(), &wanted, &found)
    }
}

fn check_failures(step: &Setting, letters: &[Records]) -> Result<(), JobError> {
    let letters = letters.iter().flat_map(Records::values);
    let mut letters = letters.filter_map(|letter| serde_json::from_slice::<Value>(letter).ok());
    let story = |letter: &Value| {
        format!("{}\nrecord: {}", letter["error"].as_str().unwrap_or_default(), letter["record"])
    };
    for text in items(step, "fails") {
        let letter = letters.next().ok_or_else(|| text.error("nothing failed with this"))?;
        if !letter["error"].as_str().unwrap_or_default().contains(text.text()?) {
            return Err(text.error(format!("the failure is another: {}", story(&letter))));
        }
    }
    letters
        .next()
        .map_or(Ok(()), |letter| Err(step.error(format!("it failed: {}", story(&letter)))))
}

fn items<'a>(step: &'a Setting, key: &str) -> &'a [Setting] {
    step.member(key).map(Setting::one_or_more).unwrap_or_default()
}

fn members<'a>(step: &'a Setting, key: &str) -> Result<Vec<(&'a str, &'a Setting)>, JobError> {
    let table = step.member(key).map(Setting::open_table).transpose()?;
    Ok(table
        .into_iter()
        .flat_map(|table| table.entries())
        .map(|(key, _, value)| (key, value))
        .collect())
}

fn table(setting: &Setting) -> Result<Vec<(String, Value)>, JobError> {
    let entries = setting.open_table()?.entries();
    Ok(entries.map(|(name, _, value)| (name.to_owned(), value.to_json())).collect())
}

fn table_lines(setting: &Setting) -> Result<Vec<String>, JobError> {
    table(setting).map(lines_of)
}

fn lines_of(members: impl IntoIterator<Item = (String, Value)>) -> Vec<String> {
    let members = BTreeMap::from_iter(members);
    members.iter().map(|(name, value)| format!("{name} = {}", line(value))).collect()
}

fn time_lines(times: &Setting) -> Result<Vec<String>, JobError> {
    times.one_or_more().iter().map(|time| read_time(time).map(format_time)).collect()
}

/// A map's entries under their names, of which any but a string stands as its JSON.
fn as_table(entries: &Value) -> Value {
    let name = |name: &Value| name.as_str().map_or_else(|| name.to_string(), str::to_owned);
    let entries = entries.as_array().into_iter().flatten();
    entries.map(|entry| (name(&entry["name"]), entry["value"].clone())).collect()
}
