//! An operator on plain `wit-bindgen` that does whatever it is told, however unwise.
//!
//! Each record is a script, such as `put 1; emit a; trap`. So is the key of a timer, a value to
//! migrate, and the setting `open`. Other settings change the description.

mod mischief;
mod script;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use serde_json::Value;

use crate::bindings::exports::rillgate::operator::handler::{
    Batch, Description, DueTimers, Failure, Guest, InputDescription, Setup, SetupError,
    StateDescription, StateKind,
};
use crate::bindings::rillgate::operator::telemetry::{self, Level};
use crate::bindings::rillgate::operator::types::Blobs;
use crate::bindings::wasi::random::random::get_random_u64;
use crate::script::Row;

#[allow(unsafe_code, reason = "the generated exports take raw pointers")]
mod bindings {
    wit_bindgen::generate!({
        path: ["../../../../../wit", "wit"],
        world: "rillgate:puppet/puppet",
        generate_all,
    });

    use crate::Puppet;
    export!(Puppet with_types_in self);
}

/// The calls of `process` that this instance has had.
static CALLS: AtomicU32 = AtomicU32::new(0);

struct Puppet;

impl Guest for Puppet {
    fn open(setup: Setup) -> Result<Description, SetupError> {
        std::panic::set_hook(Box::new(|panic| telemetry::log(Level::Error, &panic.to_string())));
        let config: Value = serde_json::from_str(&setup.config).unwrap_or_default();
        Row::default().run(config["open"].as_str().unwrap_or_default()).map_err(|failure| {
            SetupError { message: failure.message, setting: vec!["open".to_owned()] }
        })?;

        let names = |setting: &str, default: &[&str]| -> Vec<String> {
            serde_json::from_value(config[setting].clone())
                .unwrap_or_else(|_| default.iter().map(|&name| name.to_owned()).collect())
        };
        let input = |name| InputDescription {
            name,
            fields: names("fields", &[]),
            whole_records: true,
            any_order: false,
            key_optional: false,
        };
        let state = |(name, kind)| StateDescription {
            name,
            kind,
            time_to_live_ms: config["ttl"].as_u64(),
            encoding: match config["fickle"].as_bool() {
                Some(true) => get_random_u64().to_string(),
                _ => config["encoding"].as_str().unwrap_or("json").to_owned(),
            },
            fields: Vec::new(),
            version: 2,
        };
        let kinds = [StateKind::Value, StateKind::List, StateKind::Map, StateKind::Broadcast];
        let states = names("states", &["value", "list", "map", "rules"]);
        Ok(Description {
            inputs: names("inputs", &["main", "rules"]).into_iter().map(input).collect(),
            outputs: names("outputs", &["main", "side"]),
            states: states.into_iter().zip(kinds).map(state).collect(),
        })
    }

    fn process(batch: Batch) -> Result<(), Failure> {
        CALLS.fetch_add(1, Relaxed);
        let rows = batch.times.len() as u32;
        for (index, script) in (0..).zip(texts(&batch.values)) {
            let key = batch.row_keys.get(index as usize).copied().unwrap_or(0);
            let time = batch.times[index as usize];
            Row { index, rows, key, time, batch: Some(&batch) }.run(script)?;
        }
        Ok(())
    }

    fn fire(timers: DueTimers) -> Result<(), Failure> {
        let rows = timers.times.len() as u32;
        for (index, key) in (0..).zip(texts(&timers.keys)) {
            let time = timers.times[index as usize];
            Row { index, rows, key: index, time, batch: None }.run(key.trim_matches('"'))?;
        }
        Ok(())
    }

    fn migrate(state: u32, from_version: u32, values: Blobs) -> Result<Blobs, Failure> {
        let mut migrated = Vec::new();
        for (index, value) in (0..).zip(texts(&values)).filter(|(_, value)| *value != "vanish") {
            Row { index, ..Row::default() }.run(value)?;
            migrated.push(format!("{value} of {state} from {from_version}"));
        }
        Ok(blobs(&migrated))
    }
}

fn texts(blobs: &Blobs) -> impl Iterator<Item = &str> {
    let mut start = 0;
    blobs.ends.iter().map(move |&end| {
        let range = std::mem::replace(&mut start, end as usize)..end as usize;
        std::str::from_utf8(&blobs.data[range]).expect("scripts and values are text")
    })
}

fn blobs(items: &[impl AsRef<[u8]>]) -> Blobs {
    let mut all = Blobs { data: Vec::new(), ends: Vec::new() };
    for item in items {
        all.data.extend_from_slice(item.as_ref());
        all.ends.push(all.data.len() as u32);
    }
    all
}

fn number(word: &str) -> usize {
    word.parse().expect("a number")
}
