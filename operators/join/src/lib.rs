//! The stock `join` operator: pairs the records of the inputs `left` and `right` that have equal
//! keys, within an interval of time, within a window, or with `right` as a table.
//!
//! Records are stored and written as the bytes that arrived, so nothing in them changes.

mod as_of;
mod config;
mod inputs;
mod key;
mod latest;
mod reach;
mod results;
mod side;
mod streams;
mod timeline;

use rillgate_sdk::{Bytes, Context, Operator, Result, Setup, Timer, export};

use crate::as_of::AsOfJoin;
use crate::config::{Config, Kind};
use crate::inputs::Inputs;
use crate::latest::LatestJoin;
use crate::results::Results;
use crate::side::Side;
use crate::streams::StreamJoin;

/// The operator that a job names with `use = "join"`.
pub struct JoinOperator {
    inputs: Inputs,
    join: Join,
    results: Results,
}

enum Join {
    Streams(StreamJoin),
    Latest(LatestJoin),
    AsOf(AsOfJoin),
}

impl Operator for JoinOperator {
    type Input = Bytes;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let config: Config = setup.config()?;
        let kind = config.kind()?;
        let inputs = Inputs::declare(setup, &kind)?;
        let results = Results::new(setup, &config)?;
        let join = match kind {
            Kind::Streams(reach) => Join::Streams(StreamJoin::new(setup, reach)),
            Kind::Latest => Join::Latest(LatestJoin::keyed(setup)),
            Kind::LatestBroadcast(_) => Join::Latest(LatestJoin::broadcast(setup)),
            Kind::AsOf => Join::AsOf(AsOfJoin::new(setup)),
        };
        Ok(Self { inputs, join, results })
    }

    fn process(&self, cx: &Context, record: Bytes) -> Result<()> {
        self.add(cx, Side::Left, record)
    }

    fn on_timer(&self, cx: &Context, _: Timer) -> Result<()> {
        match &self.join {
            Join::Streams(join) => join.expire(cx, &self.results),
            Join::AsOf(join) => join.catch_up(cx, &self.results),
            Join::Latest(_) => Ok(()),
        }
    }
}

impl JoinOperator {
    fn add(&self, cx: &Context, side: Side, Bytes(record): Bytes) -> Result<()> {
        let arrival = self.inputs.read(cx, side, record)?;
        match &self.join {
            Join::Streams(join) => join.add(cx, arrival, &self.results),
            Join::Latest(join) => join.add(cx, arrival, &self.results),
            Join::AsOf(join) => join.add(cx, arrival, &self.results),
        }
    }
}

export!(JoinOperator);
