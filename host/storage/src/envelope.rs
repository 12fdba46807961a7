//! The wrapper around metadata and log entries: JSON with a format version and a checksum.

use bytesize::ByteSize;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Cause, Result, StorageError};
use crate::file::checksum_text;

/// The format version that is written, and the newest that is read.
pub(crate) const FORMAT: u64 = 1;

/// The size limit of an envelope.
pub(crate) const MAX_BYTES: u64 = 256 << 20;

/// All that a later format promises to keep.
#[derive(Deserialize)]
struct Version {
    format: u64,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    checksum: String,
    #[serde(borrow)]
    content: &'a RawValue,
}

/// Wraps `content`. Errors name `file`.
pub(crate) fn seal(file: &str, content: &impl Serialize) -> Result<Vec<u8>> {
    let content = serde_json::to_string_pretty(content)
        .map_err(|error| StorageError::refused(format!("cannot encode {file}: {error}")))?
        .replace('\n', "\n  ");
    let checksum = checksum_text(xxh3_64(content.as_bytes()));
    let text = format!(
        "{{\n  \"format\": {FORMAT},\n  \"checksum\": \"{checksum}\",\n  \"content\": {content}\n}}\n"
    );
    check_size(file, text.len())?;
    Ok(text.into_bytes())
}

/// Returns the content and its checksum. Errors name `file`.
pub(crate) fn unseal<T: DeserializeOwned>(file: &str, bytes: &[u8]) -> Result<(T, String)> {
    check_size(file, bytes.len())?;
    let malformed = |error: serde_json::Error| {
        if error.is_eof() {
            StorageError::corrupt(file, format!("it is truncated after {} bytes", bytes.len()))
        } else {
            StorageError::corrupt(file, error)
        }
    };
    match serde_json::from_slice::<Version>(bytes).map_err(malformed)?.format {
        1..=FORMAT => {}
        0 => return Err(StorageError::corrupt(file, "there is no format version 0")),
        version => return Err(Cause::NewerFormat { file: file.into(), version }.into()),
    }
    let Envelope { checksum, content } = serde_json::from_slice(bytes).map_err(malformed)?;
    if checksum != checksum_text(xxh3_64(content.get().as_bytes())) {
        return Err(StorageError::corrupt(file, "its checksum does not match its content"));
    }
    Ok((serde_json::from_str(content.get()).map_err(malformed)?, checksum))
}

fn check_size(file: &str, bytes: usize) -> Result<()> {
    if bytes as u64 > MAX_BYTES {
        let limit = ByteSize(MAX_BYTES);
        return Err(StorageError::refused(format!("{file} is over the size limit of {limit}")));
    }
    Ok(())
}
