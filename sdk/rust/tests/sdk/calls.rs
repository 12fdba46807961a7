//! Times, clocks, errors and misuse within a call.

use std::time::Duration;

use rillgate_sdk::testing::{Harness, Record, Wiring};
use rillgate_sdk::{Clock, Context, Operator, Output, Result, Setup, Timer, ValueState};
use serde::Deserialize;
use serde_json::json;

use crate::{keyed, texts};

#[derive(Deserialize)]
struct Command {
    run: String,
}

struct Commands {
    value: ValueState<u64>,
    side: Output,
}

impl Operator for Commands {
    type Input = Command;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let value = setup.state("value").time_to_live(Duration::from_secs(1)).value();
        Ok(Self { value, side: setup.output("side") })
    }

    fn process(&self, cx: &Context, command: Command) -> Result<()> {
        match command.run.as_str() {
            "set" => self.value.set(cx, 1),
            "get" => cx.emit(&self.value.get(cx)?),
            "clocks" => cx.emit(&(cx.time()?, cx.watermark(), cx.now())),
            "side" => self.side.emit_at(cx, 99, "aside"),
            "wait" => cx.set_timer(Clock::Processing, cx.now() + 10),
            "nest" => self.value.update(cx, |_| self.value.clear(cx))?,
            "unwritable" => {
                let refused = cx.emit(&std::collections::BTreeMap::from([((1, 2), 3)]));
                cx.emit(&refused.is_err())
            }
            number => cx.emit(&number.parse::<u8>()?),
        }
    }

    fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
        cx.emit(&(timer.clock == Clock::Processing, cx.forward().is_err()))
    }
}

fn run(time: i64, command: &str) -> Record {
    Record::new(time, json!({"key": "a", "run": command}).to_string())
}

#[test]
fn output_takes_the_time_of_its_record_or_timer() {
    let mut commands = keyed::<Commands>("{}");
    commands.advance_watermark(3).unwrap();
    commands.advance_clock(100).unwrap();
    commands.send(&[run(5, "clocks"), run(6, "side"), run(7, "wait")]).unwrap();
    commands.advance_clock(109).unwrap();
    assert_eq!(commands.take("main"), [Record::new(5, "[5,3,100]")]);
    assert_eq!(commands.take("side"), [Record::new(99, "\"aside\"")]);
    commands.advance_clock(110).unwrap();
    assert_eq!(commands.take("main"), [Record::new(110, "[true,true]")]);
}

#[test]
fn reading_does_not_prolong_a_time_to_live() {
    let mut commands = keyed::<Commands>("{}");
    for (now, command) in [(0, "set"), (999, "get"), (1000, "get")] {
        commands.advance_clock(now).unwrap();
        commands.send(&[run(0, command)]).unwrap();
    }
    assert_eq!(texts(commands.take("main")), ["1", "null"]);
}

#[test]
fn a_failure_names_its_cause_and_its_row() {
    let mut commands = Harness::<Commands>::open("{}", [Wiring::new().untimed()]).unwrap();
    let cases = [
        ("x", "invalid digit found in string"),
        ("clocks", "give its source a `time`"),
        ("get", "has no `key`"),
        ("wait", "has no `key`"),
    ];
    for (command, message) in cases {
        let error = commands.send(&[run(i64::MIN, "1"), run(i64::MIN, command)]).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert_eq!(error.row(), Some(1));
    }
    let error = keyed::<Commands>("{}").send(&[run(0, "nest")]).unwrap_err();
    assert!(error.to_string().contains("inside its own closure"), "{error}");
}

#[test]
fn a_record_that_cannot_be_written_leaves_no_bytes_behind() {
    let mut commands = keyed::<Commands>("{}");
    commands.send(&[run(0, "unwritable")]).unwrap();
    assert_eq!(texts(commands.take("main")), ["true"]);
}
