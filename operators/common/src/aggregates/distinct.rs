//! `count_distinct`: the exact set of values, which are the same if they are equal as JSON.

use std::collections::{BTreeMap, BTreeSet};

use rillgate_sdk::binary::{Reader, put_bytes, put_i64, put_u64};
use rillgate_sdk::{Field, Result};
use serde_json::value::RawValue;

use super::number::Number;
use super::write_field;

#[derive(Default)]
pub struct Distinct {
    integers: BTreeSet<i64>,
    /// All other values, each in one canonical spelling.
    others: BTreeSet<Box<[u8]>>,
}

impl Distinct {
    pub(super) fn add(&mut self, value: Field) -> Result<()> {
        let number = Number::of(value).map(Number::canonical);
        if let Some(Number::Int(integer)) = number
            && let Ok(integer) = i64::try_from(integer)
        {
            self.integers.insert(integer);
            return Ok(());
        }
        let mut json = Vec::new();
        match (number, value) {
            (Some(number), _) => serde_json::to_writer(&mut json, &number)?,
            (None, Field::Json(nested)) => write_canonical(nested, &mut json)?,
            (None, scalar) => write_field(scalar, &mut json)?,
        }
        self.others.insert(json.into());
        Ok(())
    }

    pub(super) fn merge(&mut self, other: Self) {
        unite(&mut self.integers, other.integers);
        unite(&mut self.others, other.others);
    }

    pub(super) fn count(&self) -> usize {
        self.integers.len() + self.others.len()
    }

    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        put_u64(out, self.integers.len() as u64);
        let mut previous = 0;
        for &integer in &self.integers {
            put_i64(out, integer.wrapping_sub(previous));
            previous = integer;
        }
        put_u64(out, self.others.len() as u64);
        self.others.iter().for_each(|json| put_bytes(out, json));
    }

    pub(super) fn decode(reader: &mut Reader) -> Result<Self> {
        let mut integer = 0_i64;
        let integers = (0..reader.u64()?).map(|_| {
            integer = integer.wrapping_add(reader.i64()?);
            Ok(integer)
        });
        let integers = integers.collect::<Result<_>>()?;
        let others =
            (0..reader.u64()?).map(|_| Ok(reader.bytes()?.into())).collect::<Result<_>>()?;
        Ok(Self { integers, others })
    }
}

/// Takes time in proportion to the smaller set.
fn unite<T: Ord>(set: &mut BTreeSet<T>, mut other: BTreeSet<T>) {
    if other.len() > set.len() {
        std::mem::swap(set, &mut other);
    }
    set.extend(other);
}

/// Appends one spelling for all equal values. Unlike `serde_json::Value`, it keeps long integers.
fn write_canonical(json: &str, out: &mut Vec<u8>) -> Result<()> {
    match json.as_bytes().first() {
        Some(b'{') => {
            out.push(b'{');
            for (name, value) in serde_json::from_str::<BTreeMap<String, &RawValue>>(json)? {
                serde_json::to_writer(&mut *out, &name)?;
                write_canonical(value.get(), out)?;
                out.push(b',');
            }
            out.push(b'}');
        }
        Some(b'[') => {
            out.push(b'[');
            for item in serde_json::from_str::<Vec<&RawValue>>(json)? {
                write_canonical(item.get(), out)?;
                out.push(b',');
            }
            out.push(b']');
        }
        Some(b'"') => serde_json::to_writer(out, &serde_json::from_str::<String>(json)?)?,
        _ => match Number::parse(json) {
            Some(number) => serde_json::to_writer(out, &number.canonical())?,
            None => out.extend_from_slice(json.as_bytes()),
        },
    }
    Ok(())
}
