//! The `aggregates` setting, and its members in each result.

use rillgate_sdk::{Error, InputSetup, Result};
use serde_json::{Map, Value};

use super::call::Call;
use super::{Accumulator, Aggregates};
use crate::layout::{Layout, Member};

/// Each aggregate's member, with the position of its accumulator.
pub struct Columns(Vec<(Member, usize)>);

impl Columns {
    /// Reads the table of names and functions, declares their fields and adds their members.
    pub fn declare(
        table: &Map<String, Value>,
        input: &mut InputSetup,
        layout: &mut Layout,
    ) -> Result<(Self, Aggregates)> {
        let mut columns = Vec::new();
        for (name, call) in table {
            let column = read_column(name, call, layout);
            columns.push(column.map_err(|error| error.at_setting(["aggregates", name]))?);
        }
        let aggregates = Aggregates::new(columns.iter().map(|(_, call)| call), input);
        let place = |(member, call)| (member, aggregates.position(&call));
        Ok((Self(columns.into_iter().map(place).collect()), aggregates))
    }

    /// Appends each aggregate's name and result.
    pub fn write(&self, accumulators: &mut [Accumulator], out: &mut Vec<u8>) -> Result<()> {
        self.0.iter().try_for_each(|(member, position)| {
            member.write(out);
            accumulators[*position].write_json(out)
        })
    }
}

fn read_column(name: &str, call: &Value, layout: &mut Layout) -> Result<(Member, Call)> {
    let Value::String(call) = call else {
        let message = format!("an aggregate is text such as \"sum(price)\", but this is {call}");
        return Err(Error::new(message));
    };
    let member = layout.add_if_free(name).ok_or_else(|| {
        Error::new(format!(
            "each result already has a field `{name}`, from its key or its bounds; give the \
             aggregate another name"
        ))
    })?;
    Ok((member, call.parse()?))
}
