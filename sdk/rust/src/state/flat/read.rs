//! Reads integers, and structs of them, from JSON without spaces.

use serde::de::value::BorrowedBytesDeserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::NotFlat;
use super::digits::{self, ONES};

/// How deep structs may nest, so that a recursive type cannot exhaust the stack here.
const MAX_DEPTH: u8 = 4;

#[inline]
pub(in crate::state) fn read<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    let ending = match json.last_chunk() {
        Some(&ending) => u64::from_le_bytes(ending),
        None => json.iter().fold(0, |word, &byte| (word >> 8) | (u64::from(byte) << 56)),
    };
    let mut reader = Reader { rest: json, ending, depth: 0 };
    T::deserialize(&mut reader).ok().filter(|_| reader.rest.is_empty())
}

struct Reader<'de> {
    rest: &'de [u8],
    /// The last eight bytes of the text.
    ending: u64,
    depth: u8,
}

impl Reader<'_> {
    #[inline]
    fn skip<const N: usize>(&mut self, expected: &[u8; N]) -> Result<(), NotFlat> {
        self.rest = self.rest.strip_prefix(expected).ok_or(NotFlat)?;
        Ok(())
    }

    /// The next eight bytes, with zeros past the end.
    #[inline(always)]
    fn word(&self) -> u64 {
        match self.rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => self.ending.unbounded_shr(64 - 8 * self.rest.len() as u32),
        }
    }

    #[inline(always)]
    fn digits(&mut self) -> Result<u64, NotFlat> {
        let word = self.word();
        let (count, mut value) = digits::read(word);
        if count == 0 || (count > 1 && word as u8 == b'0') {
            return Err(NotFlat);
        }
        self.rest = &self.rest[count..];
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            // Wasm has no cheap checked multiplication.
            if value > u64::MAX / 10 {
                return Err(NotFlat);
            }
            value = (value * 10).checked_add(u64::from(digit - b'0')).ok_or(NotFlat)?;
            self.rest = rest;
        }
        Ok(value)
    }

    /// Passes the bytes before the next quote or backslash, which must come.
    #[inline(always)]
    fn pass_name(&mut self) -> Result<(), NotFlat> {
        loop {
            let word = self.word();
            // This marks the first such byte, and none before it.
            let marks = |byte| {
                let others = word ^ (ONES * u64::from(byte));
                others.wrapping_sub(ONES) & !others & (ONES * 0x80)
            };
            let length = (marks(b'"') | marks(b'\\')).trailing_zeros() as usize / 8;
            self.rest = self.rest.get(length..).ok_or(NotFlat)?;
            if length < 8 {
                return Ok(());
            }
        }
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, NotFlat> {
            if self.skip(b"-").is_err() {
                return visitor.visit_u64(self.digits()?);
            }
            let negative = 0_i64.checked_sub_unsigned(self.digits()?).filter(|&value| value < 0);
            visitor.visit_i64(negative.ok_or(NotFlat)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = NotFlat;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, NotFlat> {
        Err(NotFlat)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, NotFlat> {
        if self.skip(b"null").is_ok() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, NotFlat> {
        if self.depth == MAX_DEPTH {
            return Err(NotFlat);
        }
        self.depth += 1;
        let value = visitor.visit_map(Members { reader: self, opening: *b"{\"" })?;
        self.depth -= 1;
        self.skip(b"}").map(|()| value)
    }

    integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
    }

    forward_to_deserialize_any! {
        bool i128 u128 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map enum identifier ignored_any
    }
}

struct Members<'a, 'de> {
    reader: &'a mut Reader<'de>,
    /// What comes before the next name.
    opening: [u8; 2],
}

impl<'de> MapAccess<'de> for Members<'_, 'de> {
    type Error = NotFlat;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, NotFlat> {
        if self.reader.skip(&self.opening).is_err() {
            return if self.opening[0] == b',' { Ok(None) } else { Err(NotFlat) };
        }
        self.opening[0] = b',';
        let rest = self.reader.rest;
        self.reader.pass_name()?;
        let name = &rest[..rest.len() - self.reader.rest.len()];
        self.reader.skip(b"\":")?;
        seed.deserialize(BorrowedBytesDeserializer::new(name)).map(Some)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, NotFlat> {
        seed.deserialize(&mut *self.reader)
    }
}
