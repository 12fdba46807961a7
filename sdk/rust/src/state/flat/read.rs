//! Reads integers, and structs of them, from JSON without spaces.

use serde::de::value::BorrowedBytesDeserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::NotFlat;

/// How deep structs may nest, so that a recursive type cannot exhaust the stack here.
const MAX_DEPTH: u8 = 4;

#[inline]
pub(in crate::state) fn read<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    let mut reader = Reader { rest: json, depth: 0 };
    T::deserialize(&mut reader).ok().filter(|_| reader.rest.is_empty())
}

struct Reader<'de> {
    rest: &'de [u8],
    depth: u8,
}

impl Reader<'_> {
    #[inline]
    fn skip<const N: usize>(&mut self, expected: &[u8; N]) -> Result<(), NotFlat> {
        self.rest = self.rest.strip_prefix(expected).ok_or(NotFlat)?;
        Ok(())
    }

    #[inline]
    fn digits(&mut self) -> Result<u64, NotFlat> {
        let mut value = match self.rest {
            [b'0', rest @ ..] => {
                self.rest = rest;
                return Ok(0);
            }
            [b'1'..=b'9', ..] => 0_u64,
            _ => return Err(NotFlat),
        };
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
        let len = rest.iter().position(|byte| matches!(byte, b'"' | b'\\')).ok_or(NotFlat)?;
        self.reader.rest = &rest[len..];
        self.reader.skip(b"\":")?;
        seed.deserialize(BorrowedBytesDeserializer::new(&rest[..len])).map(Some)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, NotFlat> {
        seed.deserialize(&mut *self.reader)
    }
}
