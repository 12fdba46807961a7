//! The keys that the host makes.

use rillgate_sdk::Result;
use serde_json::value::RawValue;

/// Whether any field is null or missing in the JSON of a key that has so many.
pub fn key_has_null(key: &[u8], field_count: usize) -> Result<bool> {
    if field_count == 1 {
        return Ok(key == b"null");
    }
    Ok(key.windows(4).any(|bytes| bytes == b"null")
        && serde_json::from_slice::<Vec<&RawValue>>(key)?.iter().any(|v| v.get() == "null"))
}
