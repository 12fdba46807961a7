//! A result as JSON: the key's fields, the window's bounds, then the aggregates.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rillgate_sdk::window::Window;
use rillgate_sdk::{Context, Error, Result};
use serde_json::value::RawValue;

use crate::aggregates::{Accumulator, Aggregates};
use crate::bounds::Bounds;
use crate::config::Column;

const START: &str = "window_start";
const END: &str = "window_end";

/// Each member is kept as the text that goes before its value.
pub(crate) struct Layout {
    key_fields: Vec<String>,
    start: String,
    end: String,
    bounds: Bounds,
    /// Each with the position of its accumulator.
    columns: Vec<(String, usize)>,
    record: RefCell<Vec<u8>>,
}

impl Layout {
    pub(crate) fn new(
        key_fields: &[String],
        bounds: Bounds,
        columns: &[Column],
        aggregates: &Aggregates,
    ) -> Result<Self> {
        refuse_clashes(key_fields, columns)?;
        let mut separator = '{';
        let mut member = |name: &str| {
            let name = serde_json::Value::from(name);
            format!("{}{name}:", std::mem::replace(&mut separator, ','))
        };
        Ok(Self {
            key_fields: key_fields.iter().map(|field| member(field)).collect(),
            start: member(START),
            end: member(END),
            bounds,
            columns: columns
                .iter()
                .map(|c| (member(&c.name), aggregates.position(&c.call)))
                .collect(),
            record: RefCell::default(),
        })
    }

    pub(crate) fn emit(
        &self,
        cx: &Context,
        window: Window,
        accumulators: &mut [Accumulator],
    ) -> Result<()> {
        let out = &mut *self.record.borrow_mut();
        out.clear();
        self.write_key(cx.key_json()?, out)?;
        for (member, time) in [(&self.start, window.start), (&self.end, window.end)] {
            out.extend_from_slice(member.as_bytes());
            self.bounds.write(time, out)?;
        }
        for (member, position) in &self.columns {
            out.extend_from_slice(member.as_bytes());
            accumulators[*position].write_json(out)?;
        }
        out.push(b'}');
        cx.emit_bytes(out)
    }

    fn write_key(&self, key: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let mut write = |member: &str, value: &[u8]| {
            out.extend_from_slice(member.as_bytes());
            out.extend_from_slice(value);
        };
        match self.key_fields.as_slice() {
            [] => {}
            [member] => write(member, key),
            members => {
                let parts: Vec<&RawValue> = serde_json::from_slice(key)?;
                members
                    .iter()
                    .zip(parts)
                    .for_each(|(name, part)| write(name, part.get().as_bytes()));
            }
        }
        Ok(())
    }
}

fn refuse_clashes(key_fields: &[String], columns: &[Column]) -> Result<()> {
    let mut taken = BTreeSet::from([START, END]);
    if let Some(field) = key_fields.iter().find(|field| !taken.insert(field)) {
        return Err(Error::new(format!(
            "the key's field `{field}` would be in each result twice; a result has the key's \
             fields, `{START}` and `{END}`, so rename the field before this node or list it once"
        )));
    }
    match columns.iter().find(|column| taken.contains(column.name.as_str())) {
        Some(Column { name, .. }) => Err(Error::new(format!(
            "each result already has a field `{name}`, from its key or its bounds; give the \
             aggregate another name"
        ))
        .at_setting(["aggregates", name])),
        None => Ok(()),
    }
}
