//! A whole file as one record, byte for byte.

use std::sync::Arc;

use bytes::Bytes;
use rillgate_model::{Failure, MAX_RECORD_BYTES, Place};

use super::{Copies, Input, KEPT_BYTES, Oversize};
use crate::Read;

/// The file's bytes, or only the first of them if it is too large.
pub(crate) fn content(input: &Input) -> Result<Bytes, Failure> {
    let fits = input.length() <= MAX_RECORD_BYTES as u64;
    let content = input.read_at(0, if fits { MAX_RECORD_BYTES } else { KEPT_BYTES })?;
    input.check_unchanged(0, &[]).map(|()| content)
}

/// The record that the [`content`] of a file of `size` bytes makes.
pub(crate) fn record(content: &[u8], size: u64, place: &Arc<dyn Place>) -> Read {
    if size > MAX_RECORD_BYTES as u64 {
        return Oversize { size, start: content.to_vec() }.reject(&**place, 1);
    }
    let mut copies = Copies::default();
    copies.push(content, 1);
    copies.finish(place)
}
