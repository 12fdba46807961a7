//! An operator whose output shows any record, state or timer that recovery lost or repeated.
//!
//! For each record it emits how many its key has had and the sum of their ids, and sets a timer.

mod account;
mod brake;

use account::{Account, Book, Layout};
use brake::{Brake, Stall};
use rillgate_sdk::{
    Clock, Context, Error, Field, FieldId, MapState, Operator, Output, Result, Setup, Timer, export,
};
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    /// Keeps no state, and only passes records on.
    relay: bool,
    /// Traps on every record.
    traps: bool,
    /// Rounds of busy work per record.
    work: u64,
    stall: Option<Stall>,
    layout: Layout,
    /// A further integer field to read and emit.
    echo: Option<String>,
    /// Sets an event-time timer this many milliseconds after each record.
    event_timer: Option<i64>,
    /// Sets a processing-time timer likewise.
    processing_timer: Option<i64>,
}

#[derive(Deserialize)]
struct Record {
    id: u64,
}

#[derive(Serialize)]
struct Entry {
    id: u64,
    key: u64,
    count: u64,
    sum: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    echo: Option<i64>,
}

#[derive(Serialize)]
struct Fired {
    id: u64,
    key: u64,
    clock: &'static str,
}

struct Ledger {
    config: Config,
    brake: Brake,
    echo: Option<FieldId>,
    timers: Output,
    /// None for a relay.
    states: Option<States>,
}

struct States {
    book: Book,
    /// The id of the record that set each timer, by the timer's time.
    due: MapState<i64, u64>,
}

impl Operator for Ledger {
    type Input = Record;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let config: Config = setup.config()?;
        let states = (!config.relay)
            .then(|| States { book: config.layout.declare(setup), due: setup.state("due").map() });
        Ok(Self {
            brake: Brake::new(config.work, config.stall),
            echo: config.echo.as_ref().map(|name| setup.input().field(name)),
            timers: setup.output("timers"),
            states,
            config,
        })
    }

    fn process(&self, cx: &Context, Record { id }: Record) -> Result<()> {
        assert!(!self.config.traps, "told to trap");
        self.brake.hold(id);
        let Some(States { book, due }) = &self.states else { return cx.forward() };
        let set_timer = |clock, time| due.insert(cx, &time, id).and(cx.set_timer(clock, time));
        if let Some(delay) = self.config.event_timer {
            set_timer(Clock::Event, cx.time()? + delay)?;
        }
        if let Some(delay) = self.config.processing_timer {
            set_timer(Clock::Processing, cx.now() + delay)?;
        }
        let echo = match self.echo.map(|field| cx.field(field)).transpose()? {
            Some(Field::Int(number)) => Some(number),
            _ => None,
        };
        let Account { count, sum } = book(cx, id)?;
        cx.emit(&Entry { id, key: cx.key()?, count, sum, echo })
    }

    fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
        let unknown = || Error::new("a timer fired that no record had set");
        let due = &self.states.as_ref().ok_or_else(unknown)?.due;
        let id = due.get(cx, &timer.time)?.ok_or_else(unknown)?;
        due.remove(cx, &timer.time)?;
        let clock = if timer.clock == Clock::Event { "event" } else { "processing" };
        self.timers.emit(cx, &Fired { id, key: cx.key()?, clock })
    }
}

export!(Ledger);
