//! `tonumber`, `toboolean` and `fromjson`, each with one result or an error.
//!
//! jaq's own read text as a sequence of values, so `""` would drop its record and `"10-12"` would
//! double it.

use jaq_core::native::{Fun, bome, run, v};
use jaq_json::{Error, Val, ValR};

use crate::expression::Data;
use crate::json;

pub(crate) const NAMES: [&str; 3] = ["tonumber", "toboolean", "fromjson"];

pub(crate) fn natives() -> [Fun<Data>; 3] {
    [
        run::<Data>(("tonumber", v(0), |(_, input)| bome(to_number(input)))),
        run::<Data>(("toboolean", v(0), |(_, input)| bome(to_boolean(input)))),
        run::<Data>(("fromjson", v(0), |(_, input)| bome(from_json(&input)))),
    ]
}

fn to_number(value: Val) -> ValR {
    if let Val::Num(_) = value {
        return Ok(value);
    }
    let json = text(&value).and_then(|text| respell(text.trim_ascii()));
    let number = json.and_then(|json| json::parse(json.as_bytes()).ok());
    number.ok_or_else(|| refuse(&value, "a number"))
}

fn to_boolean(value: Val) -> ValR {
    match (&value, text(&value).map(str::trim_ascii)) {
        (Val::Bool(true), _) | (_, Some("true")) => Ok(Val::Bool(true)),
        (Val::Bool(false), _) | (_, Some("false")) => Ok(Val::Bool(false)),
        _ => Err(refuse(&value, "a boolean")),
    }
}

fn from_json(value: &Val) -> ValR {
    let text = text(value).ok_or_else(|| refuse(value, "JSON, as it is not text"))?;
    json::parse(text.as_bytes()).map_err(|_| refuse(value, "one JSON value"))
}

/// Spells a decimal number as JSON does: `+007.50` as `7.50`, and `.5` as `0.5`. The exponent is
/// left for the parser to check.
fn respell(text: &str) -> Option<String> {
    let sign = if text.starts_with('-') { "-" } else { "" };
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut all = whole.bytes().chain(fraction.bytes()).peekable();
    if all.peek().is_none() || !all.all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let whole = Some(whole.trim_start_matches('0')).filter(|rest| !rest.is_empty()).unwrap_or("0");
    let point = if fraction.is_empty() { "" } else { "." };
    Some([sign, whole, point, fraction, exponent].concat())
}

fn text(value: &Val) -> Option<&str> {
    match value {
        Val::TStr(text) => str::from_utf8(text).ok(),
        _ => None,
    }
}

#[cold]
fn refuse(value: &Val, wanted: &str) -> Error {
    Error::str(format_args!("cannot parse {value} as {wanted}"))
}
