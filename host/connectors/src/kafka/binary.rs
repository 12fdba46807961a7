//! Bytes within JSON: a string if they are text, and else `{"base64": "…"}`.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rillgate_model::fields::Field;
use rillgate_model::key::write_key;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Binary {
    base64: String,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Spelling<'a> {
    Text(&'a str),
    Binary(Binary),
}

/// Appends `bytes` as JSON, or `null`.
pub(crate) fn write_bytes(bytes: Option<&[u8]>, out: &mut Vec<u8>) {
    let spelling = bytes.map(|bytes| match str::from_utf8(bytes) {
        Ok(text) => Spelling::Text(text),
        Err(_) => Spelling::Binary(Binary { base64: STANDARD.encode(bytes) }),
    });
    serde_json::to_writer(out, &spelling).expect("text always fits into memory");
}

/// The inverse of [`write_bytes`]. Any other value gives its canonical JSON.
pub(crate) fn read_bytes(field: Field<'_>) -> Result<Option<Cow<'_, [u8]>>, String> {
    let binary = match field {
        Field::Absent | Field::Null => return Ok(None),
        Field::Text(text) => return Ok(Some(text.into())),
        Field::Json(json @ [b'{', ..]) => serde_json::from_slice::<Binary>(json).ok(),
        _ => None,
    };
    let mut bytes = Vec::new();
    match binary {
        Some(Binary { base64 }) => STANDARD
            .decode_vec(base64, &mut bytes)
            .map_err(|error| format!("{field} holds no valid Base64: {error}"))?,
        None => write_key([field].into_iter(), &mut bytes)?,
    }
    Ok(Some(bytes.into()))
}
