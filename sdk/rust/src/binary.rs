//! Building blocks for a compact [`Codec`](crate::Codec).
//!
//! Integers take seven bits a byte, so small ones are short. Each `put_` function has a method of
//! [`Reader`] that undoes it.

use crate::{Error, Result};

/// Appends an unsigned integer.
#[inline]
pub fn put_u64(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Appends a signed integer.
#[inline]
pub fn put_i64(out: &mut Vec<u8>, value: i64) {
    put_u64(out, ((value << 1) ^ (value >> 63)) as u64);
}

/// Appends a float, in eight bytes.
#[inline]
pub fn put_f64(out: &mut Vec<u8>, value: f64) {
    out.extend_from_slice(&value.to_le_bytes());
}

/// Appends bytes with their length.
#[inline]
pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_u64(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Reads what the `put_` functions wrote, in the same order.
#[derive(Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    /// Starts at the first byte.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    /// How many bytes are left.
    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Reads an unsigned integer.
    #[inline]
    pub fn u64(&mut self) -> Result<u64> {
        let (mut value, mut shift) = (0, 0);
        while let [byte, rest @ ..] = self.rest
            && shift < u64::BITS
        {
            self.rest = rest;
            value |= u64::from(byte & 0x7f) << shift;
            if *byte < 0x80 {
                return Ok(value);
            }
            shift += 7;
        }
        Err(malformed())
    }

    /// Reads a signed integer.
    #[inline]
    pub fn i64(&mut self) -> Result<i64> {
        self.u64().map(|bits| (bits >> 1) as i64 ^ -((bits & 1) as i64))
    }

    /// Reads a float.
    #[inline]
    pub fn f64(&mut self) -> Result<f64> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(malformed)?;
        self.rest = rest;
        Ok(f64::from_le_bytes(*bytes))
    }

    /// Reads bytes that were written with their length.
    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = usize::try_from(self.u64()?).map_err(|_| malformed())?;
        let (bytes, rest) = self.rest.split_at_checked(len).ok_or_else(malformed)?;
        self.rest = rest;
        Ok(bytes)
    }
}

#[cold]
fn malformed() -> Error {
    Error::new("the bytes end early or have another layout")
}
