//! A value to sort by, in the order of `min` and `max`.

use std::cmp::Ordering;

use rillgate_sdk::binary::Reader;
use rillgate_sdk::{Context, Field, Result};

use super::extreme::Extreme;
use super::number::Number;
use super::{warn_once_if_numeric, wrong_type};

/// A number or text. Every number is less than any text, and `1.0` equals `1`.
pub struct Score(Extreme);

impl Score {
    /// The value of the field called `name`, unless it is null or missing.
    pub fn of(cx: &Context, name: &str, value: Field) -> Result<Option<Self>> {
        Ok(Some(Self(match value {
            Field::Absent | Field::Null => return Ok(None),
            Field::String(text) => {
                warn_once_if_numeric(cx, format_args!("sorting by `{name}`"), text);
                Extreme::Text(text.to_owned())
            }
            _ => match Number::of(value) {
                Some(number) => Extreme::Number(number.canonical()),
                None => {
                    let error = wrong_type(value, "a number or text");
                    return Err(error.context(format_args!("cannot sort by `{name}`")));
                }
            },
        })))
    }

    /// A total order.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Extreme::Number(a), Extreme::Number(b)) => a.compare(*b),
            (Extreme::Text(a), Extreme::Text(b)) => a.cmp(b),
            (Extreme::Number(_), _) => Ordering::Less,
            _ => Ordering::Greater,
        }
    }

    /// Appends its stored form.
    pub fn encode(&self, out: &mut Vec<u8>) {
        self.0.encode(out);
    }

    /// Reads what `encode` appended.
    pub fn decode(reader: &mut Reader) -> Result<Self> {
        Extreme::decode(reader).map(Self)
    }
}
