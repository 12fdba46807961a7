//! Learns a type's fields by letting it deserialize from a record that does not exist.
//!
//! A probe offers the type one key, notes how it asks for that key's value, and then fails.

use serde::de::value::{Error, MapDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

type Names = &'static [&'static str];

/// A key that no struct has.
const STRANGER: &str = "\0";

/// The field names and aliases of `T`, if it is a struct.
pub(crate) fn struct_fields<T: DeserializeOwned>() -> Option<Names> {
    probe::<T>(STRANGER).0
}

/// The fields of `T`, if reading only those gives what reading the whole record would.
pub(super) fn sufficient_fields<T: DeserializeOwned>() -> Option<Names> {
    let (Some(names), Some(Request::Skip)) = probe::<T>(STRANGER) else {
        return None;
    };
    // To the host a dot is a step into an object, and no fields mean that any record will do.
    let is_plain = |name: &&str| {
        !name.is_empty() && !name.contains('.') && probe::<T>(name).1 != Some(Request::Spelling)
    };
    (!names.is_empty() && names.iter().all(is_plain)).then_some(names)
}

/// How a type asks for a value.
#[derive(Clone, Copy, PartialEq)]
enum Request {
    Skip,
    Value,
    /// It depends on the very characters: a `RawValue`, or an `f32`, which must be rounded once.
    Spelling,
}

fn probe<T: DeserializeOwned>(key: &str) -> (Option<Names>, Option<Request>) {
    let (mut names, mut request) = (None, None);
    let _always_fails = T::deserialize(Record { key, names: &mut names, request: &mut request });
    (names, request)
}

fn stop<T>() -> Result<T, Error> {
    Err(Error::custom("this is only a probe"))
}

struct Record<'a> {
    key: &'a str,
    names: &'a mut Option<Names>,
    request: &'a mut Option<Request>,
}

impl<'de> Deserializer<'de> for Record<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        stop()
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.names = Some(fields);
        visitor.visit_map(MapDeserializer::new([(self.key, Member(self.request))].into_iter()))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

struct Member<'a>(&'a mut Option<Request>);

impl Member<'_> {
    fn note<T>(self, request: Request) -> Result<T, Error> {
        *self.0 = Some(request);
        stop()
    }
}

impl<'de> Deserializer<'de> for Member<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        self.note(Request::Value)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        self.note(Request::Skip)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        self.note(Request::Spelling)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if name.starts_with("$serde_json") {
            self.note(Request::Spelling)
        } else {
            visitor.visit_newtype_struct(self)
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct enum identifier
    }
}

impl IntoDeserializer<'_> for Member<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
