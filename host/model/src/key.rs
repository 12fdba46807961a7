//! Keys, and the key groups by which they are spread over subtasks.
//!
//! A key is the canonical JSON of its fields, so equal values have equal bytes. That text, its
//! hash and the way to its key group are part of the stored format and must never change.

use std::io::Write;
use std::ops::Range;

use hashbrown::HashTable;
use jiter::{Jiter, JiterError, Peek};

use crate::Blobs;
use crate::fields::{Field, read_number};

/// The size of the largest key.
pub const MAX_KEY_BYTES: usize = 64 << 10;

/// The key groups of a job that names no number.
pub const DEFAULT_KEY_GROUPS: u32 = 128;

/// The most key groups that a job can have.
pub const MAX_KEY_GROUPS: u32 = 32_768;

/// One key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Key<'a> {
    /// Its canonical JSON.
    pub bytes: &'a [u8],
    /// The hash of those bytes.
    pub hash: u64,
}

impl<'a> Key<'a> {
    /// The key with this canonical JSON.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, hash: xxhash_rust::xxh3::xxh3_64(bytes) }
    }
}

/// A list of keys, each hashed once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Keys {
    bytes: Blobs,
    hashes: Vec<u64>,
}

impl Keys {
    /// An empty list with room for `keys` short keys.
    pub fn with_capacity(keys: usize) -> Self {
        Self { bytes: Blobs::with_capacity(keys, 8 * keys), hashes: Vec::with_capacity(keys) }
    }

    /// The number of keys.
    #[inline]
    pub fn len(&self) -> usize {
        self.hashes.len()
    }

    /// Whether there is no key.
    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    /// Key number `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Key<'_> {
        Key { bytes: self.bytes.get(index), hash: self.hashes[index] }
    }

    /// Adds a key.
    #[inline]
    pub fn push(&mut self, key: Key) {
        self.bytes.push(key.bytes);
        self.hashes.push(key.hash);
    }

    /// The keys' canonical JSON.
    pub fn bytes(&self) -> &Blobs {
        &self.bytes
    }

    /// The distinct keys among `rows`, and for each row the index of its key among them.
    pub fn distinct(&self, rows: Range<usize>) -> (Self, Vec<u32>) {
        let mut distinct = Self::with_capacity(rows.len());
        let mut seen = HashTable::<u32>::with_capacity(rows.len());
        let row_keys = rows
            .map(|row| {
                let key = self.get(row);
                let same = |&index: &u32| distinct.get(index as usize) == key;
                let entry = seen.entry(key.hash, same, |&index| distinct.hashes[index as usize]);
                let index = *entry.or_insert(distinct.len() as u32).get();
                if index as usize == distinct.len() {
                    distinct.push(key);
                }
                index
            })
            .collect();
        (distinct, row_keys)
    }
}

impl<'a> FromIterator<Key<'a>> for Keys {
    fn from_iter<I: IntoIterator<Item = Key<'a>>>(keys: I) -> Self {
        let mut all = Self::default();
        keys.into_iter().for_each(|key| all.push(key));
        all
    }
}

/// A job's number of key groups, which is the most parallelism that its state can have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyGroups(pub u32);

impl KeyGroups {
    /// The key group of a key with this hash.
    #[inline]
    pub fn group_of(self, hash: u64) -> u32 {
        // Hash tables use the lowest and the highest bits, which must vary within one subtask.
        let middle = u64::from((hash >> 24) as u32);
        ((middle * u64::from(self.0)) >> 32) as u32
    }

    /// The subtask that owns a key group.
    #[inline]
    pub fn owner(self, group: u32, parallelism: usize) -> usize {
        (group * parallelism as u32 / self.0) as usize
    }

    /// The key groups that a subtask owns.
    pub fn owned_by(self, subtask: usize, parallelism: usize) -> Range<u32> {
        let first = |subtask: usize| (subtask * self.0 as usize).div_ceil(parallelism) as u32;
        first(subtask)..first(subtask + 1)
    }
}

/// Appends the key made of `parts`: one part stands alone, and any other number is an array.
#[inline]
pub fn write_key<'a>(
    mut parts: impl ExactSizeIterator<Item = Field<'a>>,
    out: &mut Vec<u8>,
) -> Result<(), String> {
    let start = out.len();
    let written = if parts.len() == 1 {
        parts.try_for_each(|part| write_field(part, out))
    } else {
        out.push(b'[');
        let written = parts.try_for_each(|part| write_field(part, out).map(|()| out.push(b',')));
        close(out, b']');
        written
    };
    written.map_err(|error| format!("its key is not valid JSON: {}", error.error_type))?;
    match out.len() - start {
        0..=MAX_KEY_BYTES => Ok(()),
        size => Err(format!("its key has {size} bytes, and the limit is {MAX_KEY_BYTES}")),
    }
}

/// The canonical form of one JSON value, such as a key that a person typed.
pub fn canonical(json: &str) -> Result<Vec<u8>, String> {
    crate::fields::validate(json.as_bytes())?;
    let mut out = Vec::new();
    write_key([Field::Json(json.as_bytes())].into_iter(), &mut out)?;
    Ok(out)
}

#[inline]
fn write_field(field: Field, out: &mut Vec<u8>) -> Result<(), JiterError> {
    match field {
        Field::Absent | Field::Null => out.extend_from_slice(b"null"),
        Field::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
        Field::Int(value) => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
        Field::Float(value) => write_float(value, out),
        Field::Text(text) => write_text(text, out),
        // It will be refused, and writing out numbers such as 1e308 could make it 50 times larger.
        Field::Json(json) if json.len() > MAX_KEY_BYTES => out.extend_from_slice(json),
        Field::Json(json) => {
            let mut parser = Jiter::new(json);
            let peek = parser.peek()?;
            write_json(&mut parser, peek, out)?;
        }
    }
    Ok(())
}

fn write_float(value: f64, out: &mut Vec<u8>) {
    // A whole one has all its digits, as the equal integer has. Adding 0 turns -0 to 0.
    // Writing to a vector cannot fail.
    let _ = match value.fract() == 0.0 {
        true => write!(out, "{:.0}", value + 0.0),
        false => write!(out, "{value}"),
    };
}

fn write_text(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
            ..0x20 => out.extend_from_slice(format!("\\u{byte:04x}").as_bytes()),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}

/// Recurses no deeper than the validation before it allowed.
fn write_json(parser: &mut Jiter, peek: Peek, out: &mut Vec<u8>) -> Result<(), JiterError> {
    match peek {
        Peek::Null => write_field(parser.known_null().map(|()| Field::Null)?, out)?,
        Peek::True | Peek::False => write_field(Field::Bool(parser.known_bool(peek)?), out)?,
        Peek::String => write_text(parser.known_str()?.as_bytes(), out),
        Peek::Array => {
            out.push(b'[');
            let mut next = parser.known_array()?;
            while let Some(peek) = next {
                write_json(parser, peek, out)?;
                out.push(b',');
                next = parser.array_step()?;
            }
            close(out, b']');
        }
        Peek::Object => {
            let mut members = std::collections::BTreeMap::new();
            let mut next = parser.known_object()?.map(str::to_owned);
            while let Some(name) = next {
                let mut value = Vec::new();
                let peek = parser.peek()?;
                write_json(parser, peek, &mut value)?;
                members.insert(name, value);
                next = parser.next_key()?.map(str::to_owned);
            }
            out.push(b'{');
            for (name, value) in members {
                write_text(name.as_bytes(), out);
                out.push(b':');
                out.extend_from_slice(&value);
                out.push(b',');
            }
            close(out, b'}');
        }
        _ => match read_number(parser.known_number_bytes(peek)?) {
            Field::Json(digits) => out.extend_from_slice(digits),
            number => write_field(number, out)?,
        },
    }
    Ok(())
}

/// Ends an array or an object whose members were each followed by a comma.
fn close(out: &mut Vec<u8>, bracket: u8) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}
