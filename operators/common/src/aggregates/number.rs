//! A JSON number, which stays an integer as long as it can.

use std::cmp::Ordering;

use rillgate_sdk::binary::{Reader, put_i64};
use rillgate_sdk::{Field, Result};
use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    /// The field's number, if it is one that a float can hold.
    #[inline]
    pub(super) fn of(value: Field) -> Option<Self> {
        match value {
            Field::Int(integer) => Some(Self::Int(integer.into())),
            Field::Float(float) => Some(Self::Float(float)),
            Field::Json(json) => Self::parse(json),
            _ => None,
        }
    }

    pub(super) fn parse(json: &str) -> Option<Self> {
        let float = || json.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float);
        json.parse().ok().map(Self::Int).or_else(float)
    }

    /// The same number, as an integer if it is whole.
    pub(super) fn canonical(self) -> Self {
        match self {
            Self::Float(float) if float.fract() == 0.0 && float.abs() < i128::MAX as f64 => {
                Self::Int(float as i128)
            }
            _ => self,
        }
    }

    /// Compares exactly, even where a float cannot tell two integers apart.
    pub(super) fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(&b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(&b),
            (Self::Int(a), Self::Float(b)) => (a as f64)
                .partial_cmp(&b)
                .unwrap_or(Ordering::Equal)
                .then_with(|| a.cmp(&(b as i128))),
            (Self::Float(_), Self::Int(_)) => other.compare(self).reverse(),
        }
    }
}

/// Appends two halves, of which the high one is 0 for any `i64`.
pub(super) fn put_i128(out: &mut Vec<u8>, value: i128) {
    let low = value as i64;
    put_i64(out, low);
    put_i64(out, (value.wrapping_sub(low.into()) >> 64) as i64);
}

pub(super) fn read_i128(reader: &mut Reader) -> Result<i128> {
    let (low, high) = (reader.i64()?, reader.i64()?);
    Ok((i128::from(high) << 64).wrapping_add(low.into()))
}
