//! Between JSON and jaq's values, which are a superset of it.

use jaq_json::{Num, Val};
use rillgate_sdk::{Error, Field, Result};
use serde::ser::{self, Serialize, Serializer};
use serde_json::value::RawValue;

/// Reads a record. Integers keep all their digits, and other numbers their spelling.
pub(crate) fn parse(record: &[u8]) -> Result<Val> {
    // jaq alone would accept comments, `NaN` and text that is not UTF-8.
    let checked: &RawValue = serde_json::from_slice(record)
        .map_err(|error| Error::from(error).context("the record is not JSON"))?;
    parse_checked(checked.get())
}

pub(crate) fn of_field(field: Field) -> Result<Val> {
    Ok(match field {
        Field::Absent | Field::Null => Val::Null,
        Field::Bool(value) => Val::Bool(value),
        Field::Int(value) => Val::Num(Num::from_integral(value)),
        Field::Float(value) => Val::Num(Num::Float(value)),
        Field::String(text) => Val::from(text.to_owned()),
        Field::Json(json) => parse_checked(json)?,
    })
}

fn parse_checked(json: &str) -> Result<Val> {
    jaq_json::read::parse_single(json.as_bytes())
        .map_err(|error| Error::from(error).context("cannot read the record"))
}

/// Writes a value as JSON, and fails where JSON has no way to say it.
pub(crate) struct Strict<'a>(pub(crate) &'a Val);

impl Serialize for Strict<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let refuse = |what: &str| ser::Error::custom(format_args!("{} is {what}", self.0));
        let verbatim = |digits: &str, out: S| match serde_json::from_str::<&RawValue>(digits) {
            Ok(number) => number.serialize(out),
            Err(_) => Err(refuse("not a JSON number")),
        };
        match self.0 {
            Val::Null => out.serialize_unit(),
            Val::Bool(value) => out.serialize_bool(*value),
            Val::Num(Num::Int(value)) => value.serialize(out),
            Val::Num(Num::BigInt(value)) => verbatim(&value.to_string(), out),
            Val::Num(Num::Dec(digits)) => verbatim(digits, out),
            Val::Num(Num::Float(value)) if value.is_finite() => out.serialize_f64(*value),
            Val::Num(Num::Float(_)) => Err(refuse("not a JSON number; was it divided by zero?")),
            Val::TStr(text) | Val::BStr(text) => {
                out.serialize_str(str::from_utf8(text).map_err(|_| refuse("not UTF-8"))?)
            }
            Val::Arr(items) => out.collect_seq(items.iter().map(Strict)),
            Val::Obj(members) => match members.keys().find(|key| !matches!(key, Val::TStr(_))) {
                Some(key) => Err(ser::Error::custom(format_args!(
                    "the key {key} is not text; use `tostring`"
                ))),
                None => out.collect_map(members.iter().map(|(k, v)| (Strict(k), Strict(v)))),
            },
        }
    }
}
