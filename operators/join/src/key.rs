//! A record's key, or none if any of its fields is null or missing.

use std::collections::BTreeMap;
use std::io::Write;

use rillgate_sdk::{Context, Field, FieldId, Result};
use serde_json::value::RawValue;

use rillgate_operator_common::key_has_null;

/// The key that the host has made of so many fields.
pub(crate) fn of_job(cx: &Context, field_count: usize) -> Result<Option<&[u8]>> {
    let key = cx.key_json()?;
    Ok((!key_has_null(key, field_count)?).then_some(key))
}

/// A key of declared fields, as text that is equal just when the host's keys would be.
pub(crate) fn of_fields(cx: &Context, fields: &[FieldId]) -> Result<Option<Vec<u8>>> {
    let mut key = Vec::new();
    for &field in fields {
        if !key.is_empty() {
            key.push(b',');
        }
        match cx.field(field)? {
            Field::Absent | Field::Null => return Ok(None),
            Field::Bool(value) => write!(key, "{value}")?,
            Field::Int(value) => write!(key, "{value}")?,
            Field::Float(value) => write_float(value, &mut key)?,
            Field::String(text) => serde_json::to_writer(&mut key, text)?,
            Field::Json(json) => write_json(json, &mut key)?,
        }
    }
    Ok(Some(key))
}

/// Writes a whole float as an integer, and -0 as 0.
fn write_float(value: f64, out: &mut Vec<u8>) -> Result<()> {
    match value.fract() == 0.0 {
        true => Ok(write!(out, "{:.0}", value + 0.0)?),
        false => Ok(write!(out, "{value}")?),
    }
}

/// Recurses no deeper than the host lets a record be.
fn write_json(json: &str, out: &mut Vec<u8>) -> Result<()> {
    let is_float = json.contains(['.', 'e', 'E']) || json == "-0";
    if json.starts_with('{') {
        out.push(b'{');
        for (name, value) in serde_json::from_str::<BTreeMap<String, &RawValue>>(json)? {
            serde_json::to_writer(&mut *out, &name)?;
            out.push(b':');
            write_json(value.get(), out)?;
            out.push(b',');
        }
        out.push(b'}');
    } else if json.starts_with('[') {
        out.push(b'[');
        for item in serde_json::from_str::<Vec<&RawValue>>(json)? {
            write_json(item.get(), out)?;
            out.push(b',');
        }
        out.push(b']');
    } else if json.starts_with('"') {
        serde_json::to_writer(out, &serde_json::from_str::<String>(json)?)?;
    } else if let Some(float) = json.parse().ok().filter(|f: &f64| is_float && f.is_finite()) {
        write_float(float, out)?;
    } else {
        out.extend_from_slice(json.as_bytes());
    }
    Ok(())
}
