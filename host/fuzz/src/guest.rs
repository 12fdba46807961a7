//! All that a guest returns or passes, through the real sandbox into the real state.
//!
//! The byte 255 cuts the input into tapes: one each for `open`, `fire` and `migrate`, and then steps.

use std::fs;
use std::sync::{Arc, LazyLock};

use rillgate_model::RecordsBuilder;
use rillgate_model::time::END_OF_TIME;
use rillgate_runtime::{Rehearsal, Rehearse};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::{Unheard, load, repository};

const JOB: &str = r#"
name = "fuzz"
sources.keyed = { type = "generator", count = 0 }
sources.broadcast = { type = "generator", count = 0 }
sinks.out = { type = "discard", input = "it" }

[operators.it]
use = "./guest.wasm"
inputs.keyed = { from = "keyed", key = "key" }
inputs.broadcast = { from = "broadcast", broadcast = true }
limits = { output = "256KiB", state_value = "4KiB" }
"#;

static GUEST: LazyLock<Vec<u8>> = LazyLock::new(|| {
    rillgate_builder::build_rust(&repository("host/fuzz/guest"), None).unwrap().component
});

pub(crate) fn fuzz(input: &[u8]) -> bool {
    let mut tapes = input.split(|&byte| byte == u8::MAX);
    let config = ["open", "fire", "migrate"]
        .map(|call| format!("config.{call} = '{}'\n", hex::encode(tapes.next().unwrap_or(&[]))));
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("guest.wasm"), &*GUEST).unwrap();
    let job = JOB.to_owned() + &config.concat();
    let Ok(program) = load(&job, folder.path(), Default::default()) else { return false };

    let mut operator = Rehearsal::new(program, 0, Arc::new(Unheard)).unwrap();
    for (&step, tape) in tapes.filter_map(<[u8]>::split_first) {
        match step % 16 {
            0..=9 => send(&mut operator, "keyed", step % 2, tape),
            10..=12 => send(&mut operator, "broadcast", 0, tape),
            13 | 14 => operator.advance(step.into(), step.into()).unwrap(),
            // It may refuse to read its own state.
            _ if operator.restore(None).is_err() => return true,
            _ => {}
        }
    }
    operator.advance(END_OF_TIME, 0).unwrap();
    true
}

/// Whatever the guest does, the job goes on, and a record that fails leaves no trace.
fn send(operator: &mut Rehearsal, source: &str, key: u8, tape: &[u8]) {
    let state =
        |operator: &mut Rehearsal| -> Value { json!(operator.read_key(&key.to_string()).unwrap()) };
    let (before, mut records) = (state(operator), RecordsBuilder::default());
    records.push(json!({ "key": key, "tape": hex::encode(tape) }).to_string().as_bytes(), 0);
    operator.take_effects();
    operator.send(source, records.take()).unwrap();
    let effects = operator.take_effects();
    if !effects.letters.is_empty() {
        assert!(effects.records.is_empty() && effects.counters.is_empty());
        assert_eq!(state(operator), before);
    }
}
