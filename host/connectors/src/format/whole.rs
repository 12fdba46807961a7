//! A whole file as one record, byte for byte.

use std::sync::Arc;

use rillgate_model::{Failure, MAX_RECORD_BYTES, Place};

use super::{Copies, Input, KEPT_BYTES, Oversize};
use crate::Read;

pub(crate) fn read(input: &Input, place: &Arc<dyn Place>) -> Result<Read, Failure> {
    let size = input.length();
    if size > MAX_RECORD_BYTES as u64 {
        let start = input.read_at(0, KEPT_BYTES)?.to_vec();
        return Ok(Oversize { size, start }.reject(&**place, 1));
    }
    let mut copies = Copies::default();
    copies.push(&input.read_at(0, size as usize)?, 1);
    input.check_unchanged(0, &[])?;
    Ok(copies.finish(place))
}
