//! JSON objects that sinks keep beside their output, where no snapshot's version covers them.

use std::fmt::Display;

use rillgate_model::Failure;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Grows with any change to receipts, columns or markers that an older Rillgate would misread.
const VERSION: u64 = 1;

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u64,
    #[serde(flatten)]
    note: &'a T,
}

#[derive(Deserialize)]
struct Version {
    version: u64,
}

pub(crate) fn encode(note: &impl Serialize) -> Result<Vec<u8>, Failure> {
    serde_json::to_vec(&Versioned { version: VERSION, note })
        .map_err(|error| Failure::permanent(format!("cannot describe the output: {error}")))
}

/// Reads the note called `name`. If it is damaged, the failure ends in `advice`.
pub(crate) fn decode<T: DeserializeOwned>(
    json: &[u8],
    name: impl Display,
    advice: &str,
) -> Result<T, Failure> {
    let damaged = |error| Failure::permanent(format!("{name} is damaged ({error}); {advice}"));
    match serde_json::from_slice(json).map_err(damaged)? {
        Version { version: ..=VERSION } => serde_json::from_slice(json).map_err(damaged),
        Version { version } => Err(Failure::permanent(format!(
            "{name} has format version {version}, and this Rillgate reads up to version \
             {VERSION}; use a newer Rillgate"
        ))),
    }
}
