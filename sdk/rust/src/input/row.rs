//! Deserializes a struct from its declared fields, as `serde_json` would from the whole record.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Unexpected, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::{Error, Result};

use crate::{Context, Field};

/// The row at hand, as a map of the fields that it has.
pub(super) struct Row<'a> {
    cx: &'a Context,
    names: &'static [&'static str],
    next: usize,
    value: Field<'a>,
}

impl<'a> Row<'a> {
    #[inline]
    pub(super) fn new(cx: &'a Context, names: &'static [&'static str]) -> Self {
        Self { cx, names, next: 0, value: Field::Absent }
    }
}

impl<'de> Deserializer<'de> for Row<'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(self)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier
        ignored_any
    }
}

impl<'de> de::MapAccess<'de> for Row<'de> {
    type Error = Error;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        while let Some(name) = self.names.get(self.next) {
            self.value = Field::read(self.cx, self.next).map_err(Error::custom)?;
            self.next += 1;
            if !matches!(self.value, Field::Absent) {
                return seed.deserialize(BorrowedStrDeserializer::new(name)).map(Some);
            }
        }
        Ok(None)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(Member(self.value))
    }
}

struct Member<'a>(Field<'a>);

impl Member<'_> {
    #[cold]
    fn mismatch(&self, expected: &dyn de::Expected) -> Error {
        let found = match self.0 {
            Field::Absent | Field::Null => Unexpected::Unit,
            Field::Bool(value) => Unexpected::Bool(value),
            Field::Int(value) => Unexpected::Signed(value),
            Field::Float(value) => Unexpected::Float(value),
            Field::String(value) => Unexpected::Str(value),
            Field::Json(json) => Unexpected::Other(json),
        };
        Error::invalid_type(found, expected)
    }
}

/// Leaves a nested value or a big number to `serde_json`.
#[inline(never)]
fn parse<'de, T>(
    json: &'de str,
    read: impl FnOnce(&mut serde_json::Deserializer<serde_json::de::StrRead<'de>>) -> Result<T>,
) -> Result<T> {
    let mut parser = serde_json::Deserializer::from_str(json);
    let value = read(&mut parser)?;
    parser.end().map(|()| value)
}

/// Defines methods that accept the scalars that `serde_json`'s do, in the arms given.
macro_rules! accept {
    ($visitor:ident: $($($method:ident($($arg:ident: $type:ty),*)),+ => $arms:tt)*) => {
        $($(accept!(@method $visitor $method($($arg: $type),*) $arms);)+)*
    };
    (@method $visitor:ident $method:ident($($arg:ident: $type:ty),*) { $($arms:tt)* }) => {
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($arg: $type,)* $visitor: V) -> Result<V::Value> {
            match self.0 {
                $($arms)*
                Field::Json(json) => parse(json, |parser| parser.$method($($arg,)* $visitor)),
                _ => Err(self.mismatch(&$visitor)),
            }
        }
    };
}

impl<'de> Deserializer<'de> for Member<'de> {
    type Error = Error;

    accept! { visitor:
        deserialize_any() => {
            Field::Null => visitor.visit_unit(),
            Field::Bool(value) => visitor.visit_bool(value),
            Field::Int(value @ 0..) => visitor.visit_u64(value as u64),
            Field::Int(value) => visitor.visit_i64(value),
            Field::Float(value) => visitor.visit_f64(value),
            Field::String(value) => visitor.visit_borrowed_str(value),
        }
        deserialize_bool() => {
            Field::Bool(value) => visitor.visit_bool(value),
        }
        deserialize_i8(), deserialize_i16(), deserialize_i32(), deserialize_i64(),
        deserialize_u8(), deserialize_u16(), deserialize_u32(), deserialize_u64(),
        deserialize_f32(), deserialize_f64() => {
            Field::Int(value @ 0..) => visitor.visit_u64(value as u64),
            Field::Int(value) => visitor.visit_i64(value),
            Field::Float(value) => visitor.visit_f64(value),
        }
        deserialize_i128() => {
            Field::Int(value) => visitor.visit_i128(value.into()),
        }
        deserialize_u128() => {
            Field::Int(value @ 0..) => visitor.visit_u128(value as u128),
        }
        deserialize_char(), deserialize_str(), deserialize_string(), deserialize_identifier() => {
            Field::String(value) => visitor.visit_borrowed_str(value),
        }
        deserialize_bytes(), deserialize_byte_buf() => {
            Field::String(value) => visitor.visit_borrowed_bytes(value.as_bytes()),
        }
        deserialize_unit(), deserialize_unit_struct(name: &'static str) => {
            Field::Null => visitor.visit_unit(),
        }
        deserialize_enum(name: &'static str, variants: &'static [&'static str]) => {
            Field::String(value) => visitor.visit_enum(BorrowedStrDeserializer::new(value)),
        }
        deserialize_seq(), deserialize_map(), deserialize_tuple(len: usize),
        deserialize_tuple_struct(name: &'static str, len: usize),
        deserialize_struct(name: &'static str, fields: &'static [&'static str]) => {}
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Field::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }
}
