//! Reads a node's `config` table into the operator's own type.
//!
//! A mistyped key must not pass in silence, whether or not the type says `deny_unknown_fields`.
//! So this deserializer remembers the keys that each struct knows, and refuses to skip any other.

use std::fmt::{self, Display};

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::{Map, Value};
use serde_path_to_error::Segment;

use crate::{Error, Result};

type Names = &'static [&'static str];

pub(crate) fn read<T: DeserializeOwned>(config: &Value) -> Result<T> {
    serde_path_to_error::deserialize(Setting::new(config)).map_err(|error| {
        let path = error.path().iter().map_while(|segment| match segment {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key } | Segment::Enum { variant: key } => Some(key.clone()),
            Segment::Unknown => None,
        });
        Error::new(error.inner()).at_setting(path)
    })
}

#[derive(Debug)]
struct Mistake(String);

impl Mistake {
    fn unknown(what: &str, name: &str, valid: Names) -> Self {
        let likeness = |other: &str| strsim::normalized_damerau_levenshtein(name, other);
        let nearest = valid.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        Self(match nearest {
            None => format!("unknown {what} `{name}`; none is expected here"),
            Some(nearest) => format!(
                "unknown {what} `{name}`; did you mean `{nearest}`? The choices are `{}`",
                valid.join("`, `")
            ),
        })
    }
}

impl Display for Mistake {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Mistake {}

impl de::Error for Mistake {
    fn custom<T: Display>(message: T) -> Self {
        Self(message.to_string())
    }

    fn unknown_field(name: &str, valid: Names) -> Self {
        Self::unknown("setting", name, valid)
    }

    fn unknown_variant(name: &str, valid: Names) -> Self {
        Self::unknown("value", name, valid)
    }

    fn missing_field(name: &'static str) -> Self {
        Self(format!("the setting `{name}` is missing"))
    }
}

struct Setting<'a> {
    value: &'a Value,
    /// If it is a member of a struct: its key, and the keys of that struct.
    member: Option<(&'a str, Names)>,
}

impl<'a> Setting<'a> {
    fn new(value: &'a Value) -> Self {
        Self { value, member: None }
    }
}

fn members(
    table: &Map<String, Value>,
    valid: Option<Names>,
) -> MapDeserializer<'_, impl Iterator<Item = (Key<'_>, Setting<'_>)>, Mistake> {
    MapDeserializer::new(table.iter().map(move |(key, value)| {
        (Key(key), Setting { value, member: valid.map(|valid| (key.as_str(), valid)) })
    }))
}

impl<'de> Deserializer<'de> for Setting<'de> {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match self.value {
            Value::Object(table) => members(table, None).deserialize_any(visitor),
            Value::Array(items) => {
                SeqDeserializer::new(items.iter().map(Setting::new)).deserialize_any(visitor)
            }
            scalar => scalar.deserialize_any(visitor).map_err(de::Error::custom),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        match self.value {
            Value::Object(table) => members(table, Some(fields)).deserialize_any(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match self.member {
            Some((key, valid)) if !valid.contains(&key) => {
                Err(de::Error::unknown_field(key, valid))
            }
            _ => visitor.visit_unit(),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        match self.value {
            Value::String(name) => {
                // As the job's own words: in any letter case, and with `-` or `_`.
                let loose = |word: &str| word.to_lowercase().replace('_', "-");
                let is_meant =
                    |word: &&str| !variants.contains(&name.as_str()) && loose(word) == loose(name);
                let meant = variants.iter().copied().find(is_meant);
                visitor.visit_enum(meant.unwrap_or(name).into_deserializer())
            }
            Value::Object(table) if let [(name, content)] = Vec::from_iter(table)[..] => {
                visitor.visit_enum(Variant(Key(name), Setting::new(content)))
            }
            other => Err(Mistake(format!("{other} is not one of `{}`", variants.join("`, `")))),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map identifier
    }
}

/// A table of one entry, as a variant of an enum and its content.
struct Variant<'a>(Key<'a>, Setting<'a>);

impl<'de> de::EnumAccess<'de> for Variant<'de> {
    type Error = Mistake;
    type Variant = Setting<'de>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Setting<'de>), Mistake> {
        Ok((seed.deserialize(self.0)?, self.1))
    }
}

impl<'de> de::VariantAccess<'de> for Setting<'de> {
    type Error = Mistake;

    fn unit_variant(self) -> Result<(), Mistake> {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Mistake> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Mistake> {
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        self.deserialize_struct("", fields, visitor)
    }
}

/// The key of a table. It is always text, but may stand for an integer or an enum.
struct Key<'a>(&'a str);

macro_rules! integer_keys {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
            match self.0.parse() {
                Ok(integer) => visitor.visit_i64(integer),
                Err(_) => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Key<'de> {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_borrowed_str(self.0)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: Names,
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    integer_keys! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
    }

    forward_to_deserialize_any! {
        bool i128 u128 f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple
        tuple_struct map struct identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Mistake> for Setting<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> IntoDeserializer<'de, Mistake> for Key<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
