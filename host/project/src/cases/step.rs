//! One step of a case: what it does, read and checked before anything runs.

use jiff::tz::TimeZone;
use rillgate_model::fields::Field;
use rillgate_model::settings::{JobError, Setting};
use rillgate_model::time::{END_OF_TIME, TimeFormat, TimeParser};
use serde_json::Value;

const ACTIONS: [&str; 5] = ["send", "watermark", "clock", "end", "restore"];
const OTHER_KEYS: [&str; 11] = [
    "input",
    "config",
    "expect",
    "outputs",
    "any_order",
    "times",
    "fails",
    "state",
    "timers",
    "counters",
    "logs",
];

pub(super) struct Step {
    pub(super) action: Action,
    /// Its whole table, which holds the expectations.
    pub(super) settings: Setting,
}

pub(super) enum Action {
    Send { input: String, records: Vec<String> },
    Advance { watermark: i64, elapsed_ms: i64 },
    Restore { config: Option<Setting> },
}

impl Step {
    /// The first of the `inputs` is the default.
    pub(super) fn read(settings: &Setting, inputs: &[String]) -> Result<Self, JobError> {
        let table = settings.table(&[&ACTIONS[..], &OTHER_KEYS].concat())?;
        let mut actions = table.entries().filter(|(key, ..)| ACTIONS.contains(key));
        let action = actions.next();
        if let (Some((first, ..)), Some((second, spot, _))) = (action, actions.next()) {
            return Err(spot
                .error(format!("a step does one thing, and this has `{first}` and `{second}`"))
                .help("begin another with [[steps]]"));
        }
        for (key, belongs_to) in [("input", "send"), ("config", "restore")] {
            if let (Some(stray), None) = (table.get(key), table.get(belongs_to)) {
                return Err(stray.error(format!("`{key}` belongs to a step with `{belongs_to}`")));
            }
        }
        let advance = |watermark, elapsed_ms| Action::Advance { watermark, elapsed_ms };
        let action = match action.map(|(key, _, setting)| (key, setting)) {
            Some(("send", records)) => Action::Send {
                input: match table.get("input") {
                    Some(input) => known_input(input, inputs)?,
                    None => inputs.first().cloned().unwrap_or_default(),
                },
                records: records.one_or_more().iter().map(record_text).collect(),
            },
            Some(("watermark", time)) => advance(read_time(time)?, 0),
            Some(("clock", by)) => advance(i64::MIN, by.duration()?.as_millis() as i64),
            Some(("end", end)) if end.flag()? => advance(END_OF_TIME, 0),
            Some(("restore", restore)) if restore.flag()? => {
                Action::Restore { config: table.get("config").cloned() }
            }
            _ => advance(i64::MIN, 0),
        };
        Ok(Self { action, settings: settings.clone() })
    }
}

fn known_input(input: &Setting, inputs: &[String]) -> Result<String, JobError> {
    let name = input.text()?;
    inputs.iter().find(|known| *known == name).cloned().ok_or_else(|| {
        let error = input.error(format!("the case has no input `{name}`"));
        error.suggest(name, inputs.iter().map(String::as_str))
    })
}

/// A string is a record as it is. Any other value stands for its JSON.
pub(super) fn record_text(record: &Setting) -> String {
    match record.to_json() {
        Value::String(text) => text,
        value => value.to_string(),
    }
}

/// A date, or epoch milliseconds.
pub(super) fn read_time(time: &Setting) -> Result<i64, JobError> {
    if time.is_number() {
        return time.integer(i64::MIN..=i64::MAX);
    }
    let parser = TimeParser::new(TimeFormat::default(), TimeZone::UTC);
    parser
        .parse(Field::Text(time.text()?.as_bytes()))
        .map_err(|why| time.error(format!("this is no time: {why}")))
}
