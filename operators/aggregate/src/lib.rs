//! The stock `aggregate` operator: SQL-like aggregates over all of a key's records so far.

use rillgate_operator_common::aggregates::{Accumulator, Aggregates, Columns};
use rillgate_operator_common::layout::Layout;
use rillgate_operator_common::positive_duration;
use rillgate_sdk::window::Aggregate;
use rillgate_sdk::{
    Clock, Context, Error, Operator, Result, Setup, Timer, Unread, ValueState, export,
};
use serde::Deserialize;
use serde_json::{Map, Value};

/// The event time of a record that has none.
const NO_TIME: i64 = i64::MIN;
/// The watermark at the end of the input.
const END: i64 = i64::MAX;

#[derive(Deserialize)]
struct Config {
    aggregates: Map<String, Value>,
    #[serde(default)]
    emit: Emit,
    ttl: Option<Value>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Emit {
    #[default]
    Each,
    End,
}

/// The operator that a job names with `use = "aggregate"`.
pub struct AggregateOperator {
    aggregates: Aggregates,
    totals: ValueState<Vec<Accumulator>>,
    /// The time of the key's newest record, if results wait for the end of the input.
    newest: Option<ValueState<i64>>,
    layout: Layout,
    columns: Columns,
}

impl Operator for AggregateOperator {
    type Input = Unread;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let config: Config = setup.config()?;
        config.check()?;
        let waits = config.emit == Emit::End;
        let mut input = setup.input();
        let mut layout = Layout::new(input.key_optional().key_fields().unwrap_or_default())?;
        let (columns, aggregates) = Columns::declare(&config.aggregates, &mut input, &mut layout)?;
        if waits && !aggregates.depend_on_order() {
            input.any_order();
        }
        // Two names, so that stored state is refused after a change of `emit`.
        let name = if waits { "final" } else { "running" };
        let mut totals = setup.state_with_codec(name, aggregates.clone());
        if let Some(ttl) = &config.ttl {
            totals = totals.time_to_live(positive_duration("ttl", ttl)?);
        }
        let totals = totals.value();
        let newest = waits.then(|| setup.state("newest").value());
        Ok(Self { aggregates, totals, newest, layout, columns })
    }

    fn process(&self, cx: &Context, _: Unread) -> Result<()> {
        let time = cx.time_if_any().unwrap_or(NO_TIME);
        self.totals.update(cx, |totals| {
            if totals.is_empty() {
                *totals = self.aggregates.create();
            }
            self.aggregates.add(cx, totals, ())?;
            match &self.newest {
                None => self.emit(cx, time, totals),
                Some(newest) => wait_for_end(cx, newest, time),
            }
        })?
    }

    fn on_timer(&self, cx: &Context, _: Timer) -> Result<()> {
        if let Some(newest) = &self.newest
            && let Some((time, mut totals)) = newest.take(cx)?.zip(self.totals.take(cx)?)
        {
            self.emit(cx, time, &mut totals)?;
        }
        Ok(())
    }
}

impl AggregateOperator {
    fn emit(&self, cx: &Context, time: i64, totals: &mut [Accumulator]) -> Result<()> {
        self.layout.emit(cx, time, |out| self.columns.write(totals, out))
    }
}

impl Config {
    fn check(&self) -> Result<()> {
        if self.aggregates.is_empty() {
            let message = "`aggregates` needs a name and a function, such as n = \"count()\"";
            return Err(Error::new(message).at_setting(["aggregates"]));
        }
        if self.emit == Emit::End && self.ttl.is_some() {
            let message = "with emit = \"end\", a `ttl` would lose results; remove one of them";
            return Err(Error::new(message).at_setting(["ttl"]));
        }
        Ok(())
    }
}

fn wait_for_end(cx: &Context, newest: &ValueState<i64>, time: i64) -> Result<()> {
    match newest.get(cx)? {
        None => cx.set_timer(Clock::Event, END)?,
        Some(known) if known >= time => return Ok(()),
        Some(_) => {}
    }
    newest.set(cx, time)
}

export!(AggregateOperator);
