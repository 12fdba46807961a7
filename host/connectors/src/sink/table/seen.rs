//! What a field has held so far, and the narrowest type that holds all of it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::types::MAX_PRECISION;
use super::{Cell, Json, MAX_DEPTH, MAX_NAME_BYTES, Members, Type, Value};

/// An object with more names than this is keyed by data, and would make a column of each.
const MAX_MEMBERS: usize = 500;

/// The whole numbers up to this one are all floats too.
const MAX_EXACT_FLOAT: u128 = 1 << f64::MANTISSA_DIGITS;

/// It only ever widens, and ends as text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Seen {
    #[default]
    Nothing,
    Bools,
    /// The least and the greatest of the whole numbers and 0, and whether there were others.
    Numbers {
        least: i128,
        most: i128,
        fractions: bool,
    },
    Times,
    Lists(Box<Seen>),
    Objects(Members<Seen>),
    Text,
}

impl Seen {
    /// Takes in one more value. `room` is how many more nested names may be learned.
    pub(super) fn learn(
        &mut self,
        json: Json,
        depth: usize,
        room: &mut usize,
    ) -> Result<(), String> {
        if matches!(self, Self::Text) {
            return Ok(());
        }
        self.widen(&match json.value()? {
            Value::Null => return Ok(()),
            Value::Bool => Self::Bools,
            Value::Number(digits) => Self::of_number(digits),
            Value::Text(text) if is_utc_time(json, &text) => Self::Times,
            Value::List if depth < MAX_DEPTH => Self::Lists(Box::default()),
            Value::Object if depth < MAX_DEPTH => Self::Objects(Members::default()),
            _ => Self::Text,
        });
        let mut is_too_wide = false;
        match self {
            Self::Lists(items) => json.each_item(|item| items.learn(item, depth + 1, room))?,
            Self::Objects(members) => json.each_member(|guess, name, value| {
                let place = match members.find(name, guess) {
                    Some(place) => place,
                    None if members.len() < MAX_MEMBERS
                        && *room > 0
                        && name.len() <= MAX_NAME_BYTES =>
                    {
                        *room -= 1;
                        members.add(name, Self::default)
                    }
                    None => {
                        is_too_wide = true;
                        return Ok(());
                    }
                };
                members.at(place).learn(value, depth + 1, room)
            })?,
            _ => {}
        }
        if is_too_wide {
            *self = Self::Text;
        }
        Ok(())
    }

    /// Takes in all that `other` has seen.
    pub(super) fn widen(&mut self, other: &Self) {
        match (&mut *self, other) {
            (_, Self::Nothing) | (Self::Bools, Self::Bools) | (Self::Times, Self::Times) => {}
            (Self::Nothing, _) => *self = other.clone(),
            (
                Self::Numbers { least, most, fractions },
                &Self::Numbers { least: low, most: high, fractions: more },
            ) => {
                (*least, *most, *fractions) = (low.min(*least), high.max(*most), *fractions | more)
            }
            (Self::Lists(items), Self::Lists(more)) => items.widen(more),
            (Self::Objects(members), Self::Objects(more)) => {
                members.widen(more);
                if members.len() > MAX_MEMBERS {
                    *self = Self::Text;
                }
            }
            _ => *self = Self::Text,
        }
    }

    pub(super) fn narrowest_type(&self) -> Type {
        match self {
            Self::Nothing => Type::Null,
            Self::Bools => Type::Bool,
            &Self::Numbers { least, most, fractions } => number_type(least, most, fractions),
            Self::Times => Type::Timestamp,
            Self::Lists(items) => Type::List(Box::new(items.narrowest_type())),
            // Parquet has no object without members.
            Self::Objects(members) if members.len() > 0 => Type::Object(
                members.iter().map(|(name, seen)| (name, seen.narrowest_type())).collect(),
            ),
            Self::Objects(_) | Self::Text => Type::Text,
        }
    }

    fn of_number(digits: &str) -> Self {
        if let Ok(whole) = digits.parse::<i128>() {
            Self::Numbers { least: whole.min(0), most: whole.max(0), fractions: false }
        } else if digits.contains(['.', 'e', 'E']) && digits.parse().is_ok_and(f64::is_finite) {
            Self::Numbers { least: 0, most: 0, fractions: true }
        } else {
            Self::Text
        }
    }
}

impl Members<Seen> {
    pub(super) fn widen(&mut self, other: &Self) {
        for (name, seen) in other.iter() {
            let place = self.add(name, Seen::default);
            self.at(place).widen(seen);
        }
    }
}

/// No whole number loses a digit, as it may be an id.
fn number_type(least: i128, most: i128, fractions: bool) -> Type {
    let size = least.unsigned_abs().max(most.unsigned_abs());
    if fractions {
        if size <= MAX_EXACT_FLOAT { Type::Float } else { Type::Text }
    } else if least >= i64::MIN.into() && most <= i64::MAX.into() {
        Type::Int
    } else if least == 0 && most <= u64::MAX.into() {
        Type::Uint
    } else if size < 10_u128.pow(MAX_PRECISION.into()) {
        Type::Decimal { precision: MAX_PRECISION, scale: 0 }
    } else {
        Type::Text
    }
}

/// Whether a timestamp keeps all that `text` says: it has no offset, and no nanoseconds.
fn is_utc_time(json: Json, text: &str) -> bool {
    text.ends_with('Z')
        && text.as_bytes().get(10) == Some(&b'T')
        && text.parse::<Timestamp>().is_ok_and(|time| time.as_nanosecond() % 1000 == 0)
        && Cell::of(json, &Type::Timestamp).is_ok()
}
