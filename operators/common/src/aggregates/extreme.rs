//! `min` and `max`. Text goes by its code points, and every number is less than any text.

use std::cmp::Ordering;

use rillgate_sdk::binary::{Reader, put_bytes, put_f64};
use rillgate_sdk::{Error, Field, Result};
use serde::Serialize;

use super::number::{Number, put_i128, read_i128};
use super::wrong_type;

/// The best value so far. `wanted` is how a better one compares to it.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Extreme {
    None,
    Number(Number),
    Text(String),
}

impl Extreme {
    pub(super) fn add(&mut self, value: Field, wanted: Ordering) -> Result<()> {
        match value {
            Field::String(text) if self.loses_to_text(text, wanted) => {
                *self = Self::Text(text.into())
            }
            Field::String(_) => {}
            _ => {
                let number =
                    Number::of(value).ok_or_else(|| wrong_type(value, "a number or text"))?;
                self.merge(Self::Number(number), wanted);
            }
        }
        Ok(())
    }

    pub(super) fn merge(&mut self, other: Self, wanted: Ordering) {
        let loses = match &other {
            Self::None => false,
            Self::Number(number) => self.loses_to_number(*number, wanted),
            Self::Text(text) => self.loses_to_text(text, wanted),
        };
        if loses {
            *self = other;
        }
    }

    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::None => out.push(0),
            Self::Number(Number::Int(integer)) => {
                out.push(1);
                put_i128(out, *integer);
            }
            Self::Number(Number::Float(float)) => {
                out.push(2);
                put_f64(out, *float);
            }
            Self::Text(text) => {
                out.push(3);
                put_bytes(out, text.as_bytes());
            }
        }
    }

    pub(super) fn decode(reader: &mut Reader) -> Result<Self> {
        Ok(match reader.u64()? {
            0 => Self::None,
            1 => Self::Number(Number::Int(read_i128(reader)?)),
            2 => Self::Number(Number::Float(reader.f64()?)),
            3 => Self::Text(str::from_utf8(reader.bytes()?)?.to_owned()),
            _ => return Err(Error::new("a stored minimum or maximum has another layout")),
        })
    }

    fn loses_to_number(&self, number: Number, wanted: Ordering) -> bool {
        match self {
            Self::None => true,
            // Of 1 and 1.0 the integer wins, so that the order of arrival does not show.
            Self::Number(best) => match number.compare(*best) {
                Ordering::Equal => matches!(number, Number::Int(_)),
                order => order == wanted,
            },
            Self::Text(_) => wanted.is_lt(),
        }
    }

    fn loses_to_text(&self, text: &str, wanted: Ordering) -> bool {
        match self {
            Self::None => true,
            Self::Number(_) => wanted.is_gt(),
            Self::Text(best) => text.cmp(best) == wanted,
        }
    }
}
