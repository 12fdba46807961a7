//! Rows, of which all state and timers are made. Their layout is part of the stored format.
//!
//! A row's key in RocksDB is its key group, its space and then its own bytes. Its value is the time
//! at which it was written and then its own bytes; a timer has no value.

use rillgate_model::key::Key;
use rillgate_model::state::Clock;

/// The key group of broadcast state, above all those of keys.
pub(crate) const BROADCAST_GROUP: u16 = u16::MAX;

/// The rows of one purpose: the timers of a clock, or the heads or the members of a state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Space(pub(crate) u16);

impl Space {
    /// State ids begin at 1, as the spaces of 0 hold the timers.
    pub(crate) const MAX_STATE_ID: u16 = u16::MAX / 2;

    pub(crate) fn timers(clock: Clock) -> Self {
        match clock {
            Clock::Event => Self(0),
            Clock::Processing => Self(1),
        }
    }

    /// One row per key: its value, or the head of its list or map.
    pub(crate) fn heads(state_id: u16) -> Self {
        Self(2 * state_id)
    }

    /// The chunks of long lists and the entries of large maps.
    pub(crate) fn members(state_id: u16) -> Self {
        Self(2 * state_id + 1)
    }

    pub(crate) fn state_id(self) -> u16 {
        self.0 / 2
    }

    pub(crate) fn holds_timers(self) -> bool {
        self.state_id() == 0
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

/// A key group and a space. Prefixes sort as their rows do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Prefix(pub(crate) u32);

impl Prefix {
    #[inline]
    pub(crate) fn new(group: u16, space: Space) -> Self {
        Self(u32::from(group) << 16 | u32::from(space.0))
    }

    /// Timers are ordered by time across all key groups, so that one cursor finds the next.
    pub(crate) fn timers(clock: Clock) -> Self {
        Self::new(0, Space::timers(clock))
    }

    pub(crate) fn group(self) -> u16 {
        (self.0 >> 16) as u16
    }

    #[inline]
    pub(crate) fn space(self) -> Space {
        Space(self.0 as u16)
    }

    pub(crate) fn stored(self) -> [u8; 4] {
        self.0.to_be_bytes()
    }

    /// Splits a key of RocksDB.
    pub(crate) fn split(stored: &[u8]) -> (Self, &[u8]) {
        let (prefix, bytes) = stored.split_first_chunk().unwrap_or((&[0; 4], &[]));
        (Self(u32::from_be_bytes(*prefix)), bytes)
    }
}

/// What names a row.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(crate) prefix: Prefix,
    pub(crate) bytes: &'a [u8],
    /// For the cache only; it is not stored.
    pub(crate) hash: u32,
}

impl<'a> Row<'a> {
    #[inline]
    pub(crate) fn new(prefix: Prefix, bytes: &'a [u8]) -> Self {
        Self::of_key(prefix, Key::new(bytes))
    }

    /// [`Row::new`], for bytes that are hashed already.
    #[inline]
    pub(crate) fn of_key(prefix: Prefix, key: Key<'a>) -> Self {
        let spread = u32::from(prefix.space().0).wrapping_mul(0x9e37_79b9);
        Self { prefix, bytes: key.bytes, hash: key.hash as u32 ^ spread }
    }

    /// The row with this key in RocksDB.
    pub(crate) fn from_stored(stored: &'a [u8]) -> Self {
        let (prefix, bytes) = Prefix::split(stored);
        Self::new(prefix, bytes)
    }

    /// Its key in RocksDB.
    pub(crate) fn stored(self) -> Vec<u8> {
        [&self.prefix.stored(), self.bytes].concat()
    }
}

/// What a row holds.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Stamped<'a> {
    /// The wall clock when it was written.
    pub(crate) written: i64,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Stamped<'a> {
    /// Reads a value of RocksDB. That of a timer is empty.
    pub(crate) fn from_stored(stored: &'a [u8]) -> Self {
        let (written, bytes) = stored.split_first_chunk().unwrap_or((&[0; 8], &[]));
        Self { written: i64::from_le_bytes(*written), bytes }
    }

    pub(crate) fn store(self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.written.to_le_bytes());
        out.extend_from_slice(self.bytes);
    }
}

/// A reusable buffer for rows whose bytes have to be put together.
#[derive(Default)]
pub(crate) struct Rows {
    bytes: Vec<u8>,
    spans: Vec<Span>,
}

struct Span {
    prefix: Prefix,
    hash: u32,
    start: usize,
    end: usize,
}

impl Rows {
    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.spans.clear();
    }

    /// Adds the row whose bytes `write` appends.
    #[inline]
    pub(crate) fn push(&mut self, prefix: Prefix, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        write(&mut self.bytes);
        let hash = Row::new(prefix, &self.bytes[start..]).hash;
        self.spans.push(Span { prefix, hash, start, end: self.bytes.len() });
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.spans.iter().map(|span| Row {
            prefix: span.prefix,
            bytes: &self.bytes[span.start..span.end],
            hash: span.hash,
        })
    }
}

/// Compares the usual short keys and names without a call of `memcmp`.
#[inline(always)]
pub(crate) fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    match a.len() {
        length if length != b.len() => false,
        4..8 => a.first_chunk::<4>() == b.first_chunk() && a.last_chunk::<4>() == b.last_chunk(),
        8..=16 => a.first_chunk::<8>() == b.first_chunk() && a.last_chunk::<8>() == b.last_chunk(),
        _ => a == b,
    }
}

/// Appends the bytes of a timer's row, which sort by time.
#[inline]
pub(crate) fn write_timer(time: i64, key: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&(time ^ i64::MIN).to_be_bytes());
    out.extend_from_slice(key);
}

/// The time and the key in the bytes of a timer's row.
#[inline]
pub(crate) fn read_timer(bytes: &[u8]) -> (i64, &[u8]) {
    let (time, key) = bytes.split_first_chunk().unwrap_or((&[0; 8], &[]));
    (i64::from_be_bytes(*time) ^ i64::MIN, key)
}

/// Appends a number as unsigned LEB128.
#[inline]
pub(crate) fn write_number(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Takes what [`write_number`] wrote off the front.
#[inline]
pub(crate) fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// Appends bytes after their length.
#[inline]
pub(crate) fn write_sized(bytes: &[u8], out: &mut Vec<u8>) {
    write_number(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

/// Takes what [`write_sized`] wrote off the front.
#[inline]
pub(crate) fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take_number(bytes)? as usize;
    bytes.split_off(..length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_in_any_byte_or_in_length_is_seen() {
        for length in 0..20 {
            let bytes = vec![1; length];
            assert!(same_bytes(&bytes, &bytes.clone()));
            assert!(!same_bytes(&bytes, &vec![1; length + 1]));
            for position in 0..length {
                let mut other = bytes.clone();
                other[position] = 2;
                assert!(!same_bytes(&bytes, &other));
            }
        }
    }
}
