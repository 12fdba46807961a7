//! Turns records into the batch that the host would hand over.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use serde_json::value::RawValue;

use super::Record;
use crate::Result;
use crate::wit::{Batch, Blobs, Fields, InputDescription, NO_TIME, Wiring};

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// The caller fills in the input's index and the clocks.
pub(super) fn build(
    input: &InputDescription,
    wiring: &Wiring,
    records: &[Record],
) -> Result<Batch> {
    let mut batch = Batch {
        input: 0,
        keys: Blobs::new(),
        row_keys: Vec::new(),
        times: records.iter().map(|record| record.time).collect(),
        values: Blobs::new(),
        fields: Fields { kinds: Vec::new(), cells: Vec::new(), text: Vec::new() },
        watermark: NO_TIME,
        now: 0,
    };
    let key_fields = wiring.key.as_deref().or(input.key_optional.then_some(&[]));
    let is_parsed = wiring.key.is_some() || !input.fields.is_empty();
    let mut key_indexes = HashMap::new();
    let mut add = |record: &Record| -> Result<()> {
        let object = if is_parsed { serde_json::from_slice(&record.value)? } else { Object::new() };
        if input.whole_records {
            batch.values.push(&record.value);
        }
        for path in &input.fields {
            push_field(&mut batch.fields, find(&object, path))?;
        }
        if let Some(key_fields) = key_fields {
            let index = key_indexes.entry(key(&object, key_fields)?).or_insert_with_key(|key| {
                batch.keys.push(key.as_bytes());
                batch.keys.len() as u32 - 1
            });
            batch.row_keys.push(*index);
        }
        Ok(())
    };
    for (row, record) in records.iter().enumerate() {
        add(record).map_err(|error| error.at_row(row))?;
    }
    Ok(batch)
}

fn find<'a>(object: &Object<'a>, path: &str) -> Option<&'a str> {
    object.get(path).map(|value| value.get()).or_else(|| {
        path.match_indices('.').find_map(|(dot, _)| {
            let inner = serde_json::from_str(object.get(&path[..dot])?.get()).ok()?;
            find(&inner, &path[dot + 1..])
        })
    })
}

fn key(object: &Object, fields: &[String]) -> Result<String> {
    let parse = |path: &String| serde_json::from_str(find(object, path).unwrap_or("null"));
    let mut parts = fields.iter().map(parse).collect::<Result<Vec<Value>, _>>()?;
    let mut key = if parts.len() == 1 { parts.remove(0) } else { Value::Array(parts) };
    canonicalize(&mut key);
    Ok(key.to_string())
}

fn canonicalize(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(canonicalize),
        Value::Object(members) => {
            members.sort_keys();
            members.values_mut().for_each(canonicalize);
        }
        Value::Number(number) if number.is_f64() => {
            let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() < i64::MAX as f64;
            if let Some(whole) = number.as_f64().filter(is_whole) {
                *number = (whole as i64).into();
            }
        }
        _ => {}
    }
}

fn push_field(fields: &mut Fields, json: Option<&str>) -> Result<()> {
    let mut range = |text: &str| {
        let start = fields.text.len() as u64;
        fields.text.extend_from_slice(text.as_bytes());
        start << 32 | text.len() as u64
    };
    let float = |json: &str| {
        json.parse().ok().filter(|float: &f64| float.is_finite() && json.contains(['.', 'e', 'E']))
    };
    let (kind, cell) = match json {
        None => (0, 0),
        Some("null") => (1, 0),
        Some("false") => (2, 0),
        Some("true") => (2, 1),
        Some(json) if json.starts_with('"') => (5, range(&serde_json::from_str::<String>(json)?)),
        Some(json) => match (json.parse::<i64>(), float(json)) {
            (Ok(integer), _) => (3, integer as u64),
            (_, Some(float)) => (4, float.to_bits()),
            _ => (6, range(json)),
        },
    };
    fields.kinds.push(kind);
    fields.cells.push(cell);
    Ok(())
}
