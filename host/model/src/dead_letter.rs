//! The JSON that stands for a rejected record on a node's `errors` output.
//!
//! A letter is a record like any other, and obeys the same limits of size and nesting.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{MAX_RECORD_BYTES, Reject};

/// How much of an error's text a letter holds.
const MAX_ERROR_BYTES: usize = 64 << 10;

/// How much of a record one part holds. A multiple of three, so that only the last is padded.
const PART_BYTES: usize = 9 << 20;

#[derive(Clone, Copy, Serialize)]
struct Envelope<'a> {
    error: &'a str,
    node: &'a str,
    position: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    part: Option<Part<'a>>,
}

#[derive(Clone, Copy, Serialize)]
struct Part<'a> {
    /// The hash of the whole record, as other letters may come between its parts.
    id: &'a str,
    number: usize,
    of: usize,
}

#[derive(Serialize)]
struct Letter<'a, R> {
    #[serde(flatten)]
    envelope: Envelope<'a>,
    encoding: &'a str,
    record: R,
}

/// One letter or, if that would be too large, its parts.
pub(crate) fn write(reject: &Reject, node: &str) -> serde_json::Result<Vec<Vec<u8>>> {
    let Reject { cause, position, value, .. } = reject;
    let kept = &cause[..cause.floor_char_boundary(MAX_ERROR_BYTES)];
    let error = format!("{kept}{}", if kept.len() < cause.len() { "…" } else { "" });
    let envelope = Envelope { error: &error, node, position: position.as_deref(), part: None };
    let whole = envelope.around(value)?;
    if whole.len() <= MAX_RECORD_BYTES {
        return Ok(vec![whole]);
    }
    let id = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(value));
    let of = value.len().div_ceil(PART_BYTES);
    let parts = value.chunks(PART_BYTES).zip(1..).map(|(bytes, number)| {
        let part = Some(Part { id: &id, number, of });
        Envelope { part, ..envelope }.seal("base64", BASE64.encode(bytes))
    });
    parts.collect()
}

impl Envelope<'_> {
    /// The letter that holds `value` in its most readable form.
    fn around(self, value: &[u8]) -> serde_json::Result<Vec<u8>> {
        let Ok(text) = std::str::from_utf8(value) else {
            return self.seal("base64", BASE64.encode(value));
        };
        // Parsing a `Value` bounds the depth, so that the letter can itself be read.
        if serde_json::from_str::<serde_json::Value>(text).is_ok() {
            self.seal("json", serde_json::from_str::<&RawValue>(text)?)
        } else {
            self.seal("text", text)
        }
    }

    fn seal(self, encoding: &str, record: impl Serialize) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&Letter { envelope: self, encoding, record })
    }
}
