//! Help with a misspelt field.

use std::collections::HashMap;

use serde::de::IgnoredAny;

use crate::settings::nearest;

/// A clause that suggests the member of `record` that `name` is likely a slip of, or nothing.
pub fn similar_field(record: &[u8], name: &str) -> String {
    let members: HashMap<String, IgnoredAny> = serde_json::from_slice(record).unwrap_or_default();
    let first_step = name.split('.').next().unwrap_or(name);
    let similar = nearest(first_step, members.keys().map(String::as_str));
    let other = similar.filter(|&similar| similar != first_step);
    other.map(|other| format!("; did you mean `{}`?", other.escape_debug())).unwrap_or_default()
}
