//! Records in.
//!
//! The host parses each record once anyway, for its key and time. So where the input type is a
//! plain struct, the operator declares its fields and reads them ready-made. Any other type asks
//! for whole records and parses them here.

mod field;
pub(crate) mod probe;
mod row;

use serde::Deserializer;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

pub use self::field::{Field, FieldId};
use self::row::Row;
use crate::{Context, Error, Result};

/// A type that records can be read as: any that serde can read from JSON, or [`Bytes`], [`Text`]
/// or [`Unread`].
pub trait Input: Sized + 'static {
    #[doc(hidden)]
    fn plan() -> Plan;

    #[doc(hidden)]
    fn read(plan: Plan, cx: &Context) -> Result<Self>;
}

/// What the host is asked to hand over. Users cannot name it, which seals [`Input`].
#[derive(Clone, Copy)]
pub enum Plan {
    Fields(&'static [&'static str]),
    WholeRecords,
}

/// A whole record as bytes, which need not be JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

/// A whole record as UTF-8 text, which need not be JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text(pub String);

/// A record whose content stays in the host. It still has its key, its time and the fields of
/// [`InputSetup::field`](crate::InputSetup::field), and can be forwarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unread;

impl<T: DeserializeOwned + 'static> Input for T {
    fn plan() -> Plan {
        probe::sufficient_fields::<T>().map_or(Plan::WholeRecords, Plan::Fields)
    }

    #[inline]
    fn read(plan: Plan, cx: &Context) -> Result<Self> {
        match plan {
            Plan::Fields(names) => T::deserialize(Row::new(cx, names))
                .map_err(|error| explain::<T>(&error, Row::new(cx, names))),
            Plan::WholeRecords => serde_json::from_slice(whole(cx)).map_err(|error| {
                explain::<T>(&error, &mut serde_json::Deserializer::from_slice(whole(cx)))
            }),
        }
    }
}

impl Input for Bytes {
    fn plan() -> Plan {
        Plan::WholeRecords
    }

    fn read(_: Plan, cx: &Context) -> Result<Self> {
        Ok(Self(whole(cx).to_vec()))
    }
}

impl Input for Text {
    fn plan() -> Plan {
        Plan::WholeRecords
    }

    fn read(_: Plan, cx: &Context) -> Result<Self> {
        let text = str::from_utf8(whole(cx))
            .map_err(|error| Error::from(error).context("cannot read the record as text"))?;
        Ok(Self(text.to_owned()))
    }
}

impl Input for Unread {
    fn plan() -> Plan {
        Plan::Fields(&[])
    }

    #[inline]
    fn read(_: Plan, _: &Context) -> Result<Self> {
        Ok(Self)
    }
}

fn whole(cx: &Context) -> &[u8] {
    cx.call.values.get(cx.row())
}

/// Names the guilty field by reading the record again, so that good records need not track paths.
#[cold]
fn explain<'de, T: DeserializeOwned>(
    error: &serde_json::Error,
    again: impl Deserializer<'de>,
) -> Error {
    let message = error.to_string();
    let path = serde_path_to_error::deserialize::<_, T>(again).err().map(|e| e.path().clone());
    let is_known = |step: &Segment| !matches!(step, Segment::Unknown);
    match path.filter(|path| path.iter().next().is_some_and(is_known)) {
        Some(path) => {
            // The position may count from the start of the field, and the path says more.
            let position = format!(" at line {} column {}", error.line(), error.column());
            Error::new(message.strip_suffix(&position).unwrap_or(&message))
                .context(format_args!("cannot read the field `{path}`"))
        }
        None => Error::new(message).context("cannot read the record"),
    }
}
