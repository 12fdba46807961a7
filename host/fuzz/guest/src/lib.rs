//! An operator whose every answer, and every call of an import, is dictated by a tape of bytes.
//!
//! A record holds the tape for its call. The configuration holds one each for `open`, `fire` and
//! `migrate`.

mod tape;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::bindings::exports::rillgate::operator::handler::{
    Batch, Description, DueTimers, Failure, Guest, InputDescription, Setup, SetupError,
    StateDescription, StateKind,
};
use crate::bindings::rillgate::operator::types::{Blobs, Clock};
use crate::bindings::rillgate::operator::{output, state, telemetry, timers};
use crate::tape::Tape;

#[allow(unsafe_code, reason = "the generated exports take raw pointers")]
mod bindings {
    wit_bindgen::generate!({ path: "../../../wit", world: "operator" });

    use crate::Player;
    export!(Player with_types_in self);
}

const KINDS: [StateKind; 4] =
    [StateKind::Value, StateKind::List, StateKind::Map, StateKind::Broadcast];

static CONFIG: OnceLock<String> = OnceLock::new();

struct Player;

fn configured(call: &str) -> Tape {
    Tape::of(CONFIG.get().map_or(&[], String::as_bytes), call)
}

impl Guest for Player {
    fn open(setup: Setup) -> Result<Description, SetupError> {
        CONFIG.get_or_init(|| setup.config);
        let tape = &mut configured("open");
        if tape.mostly(false, &[true]) {
            let setting = tape.list(1, |tape| tape.text("open"));
            return Err(SetupError { message: tape.text("no"), setting });
        }
        let input = |tape: &mut Tape, name| InputDescription {
            name: tape.text(name),
            fields: tape.list(1, |tape| tape.text("key")),
            whole_records: true,
            any_order: tape.pick(&[false, true]),
            key_optional: tape.pick(&[false, true]),
        };
        let state = |tape: &mut Tape, index: usize| StateDescription {
            name: tape.text(&format!("state-{index}")),
            kind: tape.mostly(KINDS[index], &KINDS),
            time_to_live_ms: tape.pick(&[None, Some(50), Some(i64::MAX as u64)]),
            encoding: tape.text("json"),
            fields: tape.list(0, |tape| tape.text("field")),
            version: tape.index(0),
        };
        Ok(Description {
            inputs: vec![input(tape, "keyed"), input(tape, "broadcast")],
            outputs: vec![tape.text("main"), tape.text("side")],
            states: (0..KINDS.len()).map(|index| state(tape, index)).collect(),
        })
    }

    fn process(batch: Batch) -> Result<(), Failure> {
        play(&mut Tape::of(&batch.values.data, "tape"))
    }

    fn fire(_: DueTimers) -> Result<(), Failure> {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        // Or timers that set each other would use up the fuzzer's time.
        if CALLS.fetch_add(1, Relaxed) < 20 { play(&mut configured("fire")) } else { Ok(()) }
    }

    fn migrate(_: u32, _: u32, values: Blobs) -> Result<Blobs, Failure> {
        let tape = &mut configured("migrate");
        if tape.mostly(false, &[true]) {
            play(tape)?;
        }
        Ok(tape.blobs(values.ends.len()))
    }
}

fn play(tape: &mut Tape) -> Result<(), Failure> {
    let mut cursor = None;
    while tape.has_more() {
        let (call, count) = (tape.byte() % 16, tape.pick(&[1, 2, 0, 9]));
        let keys = tape.list(count, |tape| tape.index(0));
        let sound_state = match call {
            0 | 1 => 0,
            2 => 1,
            3..=5 => tape.pick(&[2, 3]),
            _ => tape.pick(&[1, 2, 3, 0]),
        };
        let (index, clock) =
            (tape.index(sound_state), tape.pick(&[Clock::Event, Clock::Processing]));
        match call {
            0 => drop(state::get_values(index, &keys)),
            1 => state::put_values(index, &keys, &tape.blobs(count)),
            2 => state::append_items(index, &keys, &tape.blobs(count)),
            3 => drop(state::get_entries(index, &keys, &tape.blobs(count))),
            4 => state::put_entries(index, &keys, &tape.blobs(count), &tape.blobs(count)),
            5 => state::remove_entries(index, &keys, &tape.blobs(count)),
            6 => cursor = state::read_page(index, tape.index(0), cursor.as_deref()).next,
            7 => cursor = Some(tape.bytes()),
            8 => state::clear(index, &keys),
            9 => timers::set_timers(clock, &keys, &tape.list(count, Tape::time)),
            10 => timers::delete_timers(clock, &keys, &tape.list(count, Tape::time)),
            11 => output::emit(tape.index(0), &tape.blobs(count), &tape.list(count, Tape::time)),
            12 => output::forward(tape.index(1), &keys),
            13 => telemetry::count(&tape.text("counter"), tape.mostly(1, &[0, u64::MAX])),
            14 => telemetry::log(telemetry::Level::Warn, &tape.text("line")),
            _ => {
                let row = tape.pick(&[false, true]).then(|| tape.index(0));
                return Err(Failure { message: tape.text("failed"), row });
            }
        }
    }
    Ok(())
}
