//! `first`, `last` and `collect`, which go by event time, and by arrival where times are equal.

use std::ops::Range;

use rillgate_sdk::binary::{Reader, put_bytes, put_i64, put_u64};
use rillgate_sdk::{Field, Result};

use super::write_field;

/// Whether a value at the first time replaces one that arrived before it, at the second.
type Replaces = fn(i64, i64) -> bool;

/// One value and its time.
#[derive(Default)]
pub struct Pick {
    time: i64,
    /// Empty until there is a value.
    json: Vec<u8>,
}

impl Pick {
    pub(super) const FIRST: Replaces = |new, old| new < old;
    pub(super) const LAST: Replaces = |new, old| new >= old;

    pub(super) fn add(&mut self, time: i64, value: Field, replaces: Replaces) -> Result<()> {
        if self.json.is_empty() || replaces(time, self.time) {
            self.time = time;
            self.json.clear();
            write_field(value, &mut self.json)?;
        }
        Ok(())
    }

    pub(super) fn merge(&mut self, other: Self, replaces: Replaces) {
        if !other.json.is_empty() && (self.json.is_empty() || replaces(other.time, self.time)) {
            *self = other;
        }
    }

    pub(super) fn write_json(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(if self.json.is_empty() { b"null" } else { &self.json });
    }

    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        put_i64(out, self.time);
        put_bytes(out, &self.json);
    }

    pub(super) fn decode(reader: &mut Reader) -> Result<Self> {
        Ok(Self { time: reader.i64()?, json: reader.bytes()?.to_vec() })
    }
}

/// All the values. They are sorted only for the result.
#[derive(Default)]
pub struct Collection {
    /// Each value's time, and its place in `json`.
    items: Vec<(i64, Range<usize>)>,
    json: Vec<u8>,
}

impl Collection {
    pub(super) fn add(&mut self, time: i64, value: Field) -> Result<()> {
        let start = self.json.len();
        write_field(value, &mut self.json)?;
        self.items.push((time, start..self.json.len()));
        Ok(())
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.iter().for_each(|(time, json)| self.push(time, json));
    }

    pub(super) fn write_json(&mut self, out: &mut Vec<u8>) {
        self.items.sort_by_key(|(time, _)| *time);
        out.push(b'[');
        for (index, (_, json)) in self.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            out.extend_from_slice(json);
        }
        out.push(b']');
    }

    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        put_u64(out, self.items.len() as u64);
        let mut previous = 0;
        for (time, json) in self.iter() {
            put_i64(out, time.wrapping_sub(previous));
            put_bytes(out, json);
            previous = time;
        }
    }

    pub(super) fn decode(reader: &mut Reader) -> Result<Self> {
        let (mut collection, mut time) = (Self::default(), 0_i64);
        for _ in 0..reader.u64()? {
            time = time.wrapping_add(reader.i64()?);
            collection.push(time, reader.bytes()?);
        }
        Ok(collection)
    }

    fn push(&mut self, time: i64, json: &[u8]) {
        let start = self.json.len();
        self.json.extend_from_slice(json);
        self.items.push((time, start..self.json.len()));
    }

    fn iter(&self) -> impl Iterator<Item = (i64, &[u8])> {
        self.items.iter().map(|(time, place)| (*time, &self.json[place.clone()]))
    }
}
