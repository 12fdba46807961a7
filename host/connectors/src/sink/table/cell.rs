//! A JSON value as a column of some type holds it.

use std::borrow::Cow;

use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use rillgate_model::fields::Field;
use rillgate_model::time::{TimeFormat, TimeParser};

use super::number::scaled;
use super::{Json, Members, Type, Value};

const MICROS_PER_DAY: i64 = 86_400_000_000;

pub(crate) enum Cell<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Float(f64),
    /// In units of its last digit.
    Decimal(i128),
    Text(Cow<'a, str>),
    /// Days since the epoch.
    Date(i32),
    /// Microseconds since the epoch.
    Timestamp(i64),
    /// A list, whose items are yet to be read as this type.
    List(&'a Type),
    /// An object, whose members are yet to be read as these types.
    Object(&'a Members<Type>),
}

impl<'a> Cell<'a> {
    /// The error goes on from "the field holds X, ".
    pub(crate) fn of(json: Json<'a>, column: &'a Type) -> Result<Self, String> {
        let value = json.value()?;
        // Cells of CSV files are text unless typed, and amounts are often sent as text.
        let spelling = match &value {
            Value::Null => return Ok(Self::Null),
            Value::Text(text) => text.trim(),
            _ => json.as_written(),
        };
        let whole = || scaled(spelling, 0).filter(|n| n.is_exact).map(|n| n.units);
        let cell = match column {
            Type::Null => None,
            Type::Bool => spelling.to_ascii_lowercase().parse().ok().map(Self::Bool),
            Type::Int => whole().and_then(|n| n.try_into().ok()).map(Self::Int),
            Type::Uint => whole().and_then(|n| n.try_into().ok()).map(Self::Uint),
            Type::Float => spelling.parse().ok().filter(|n: &f64| n.is_finite()).map(Self::Float),
            Type::Decimal { precision, scale } => scaled(spelling, *scale)
                .filter(|n| n.units.unsigned_abs() < 10_u128.pow((*precision).into()))
                .map(|n| Self::Decimal(n.units)),
            Type::Text | Type::Json => Some(Self::Text(match value {
                Value::Text(text) if *column == Type::Text => text,
                _ => json.as_written().into(),
            })),
            Type::Date => micros(spelling)
                .filter(|micros| micros % MICROS_PER_DAY == 0)
                .map(|micros| Self::Date((micros / MICROS_PER_DAY) as i32)),
            Type::Timestamp => micros(spelling).map(Self::Timestamp),
            Type::List(item) => matches!(value, Value::List).then_some(Self::List(item)),
            Type::Object(members) => {
                matches!(value, Value::Object).then_some(Self::Object(members))
            }
        };
        cell.ok_or_else(|| format!("which is not {}", expected(column)))
    }
}

/// Reads what a source takes for a time, and keeps three more digits.
fn micros(text: &str) -> Option<i64> {
    let parser = TimeParser::new(TimeFormat::Common, TimeZone::UTC);
    let millis = parser.parse(Field::Text(text.as_bytes())).ok()?;
    let time = Pieces::parse(text).ok().and_then(|pieces| pieces.time());
    Some(millis * 1000 + time.map_or(0, |time| i64::from(time.subsec_nanosecond() / 1000 % 1000)))
}

fn expected(column: &Type) -> String {
    match column {
        Type::Null | Type::Text | Type::Json => "null",
        Type::Bool => "true or false",
        Type::Int => "a whole number of 64 bits with a sign",
        Type::Uint => "a whole number of 64 bits without a sign",
        Type::Float => "a finite number",
        Type::Decimal { precision, scale } => {
            return format!("a number that fits decimal({precision},{scale})");
        }
        Type::Date => "a date such as 2024-01-31",
        Type::Timestamp => {
            "a time such as 2024-01-31T09:30:00Z, nor unmistakably milliseconds since 1970"
        }
        Type::List(_) => "a list",
        Type::Object(_) => "an object",
    }
    .to_owned()
}
