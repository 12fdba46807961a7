//! How state values become bytes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::flat;
use crate::Result;
use crate::input::probe;

/// A layout for stored values, where JSON is too large or too slow.
///
/// The [`binary`](crate::binary) module has building blocks. Tools cannot show such values.
pub trait Codec<T>: 'static {
    /// Names the layout. Stored state of another is refused, unless the state's version has grown.
    fn encoding(&self) -> String;

    /// Appends the value's bytes to `out`.
    fn encode(&self, value: &T, out: &mut Vec<u8>) -> Result<()>;

    /// Reads what `encode` appended.
    fn decode(&self, bytes: &[u8]) -> Result<T>;

    /// The members of a value, if it is stored as a JSON object.
    fn fields(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The default, which tools and operators in other languages can read.
pub(crate) struct Json;

impl<T: Serialize + DeserializeOwned> Codec<T> for Json {
    fn encoding(&self) -> String {
        "json".to_owned()
    }

    fn encode(&self, value: &T, out: &mut Vec<u8>) -> Result<()> {
        if !flat::write(value, out) {
            serde_json::to_writer(out, value)?;
        }
        Ok(())
    }

    fn decode(&self, bytes: &[u8]) -> Result<T> {
        flat::read(bytes).map_or_else(|| Ok(serde_json::from_slice(bytes)?), Ok)
    }

    fn fields(&self) -> Vec<String> {
        probe::struct_fields::<T>().unwrap_or_default().iter().map(|&name| name.into()).collect()
    }
}
