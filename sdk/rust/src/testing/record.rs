//! What a test feeds an operator.

use std::fmt::{self, Debug};

use serde::de::DeserializeOwned;

use crate::{Result, wit};

/// A record with its event time.
#[derive(Clone, PartialEq, Eq)]
pub struct Record {
    /// Milliseconds since the Unix epoch, or `i64::MIN` for none.
    pub time: i64,
    /// The whole record.
    pub value: Vec<u8>,
}

impl Record {
    /// A record of these bytes or this text.
    pub fn new(time: i64, value: impl Into<Vec<u8>>) -> Self {
        Self { time, value: value.into() }
    }

    /// Reads the value as JSON.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.value)?)
    }
}

impl Debug for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} at {}", String::from_utf8_lossy(&self.value), self.time)
    }
}

/// How a job would connect one input.
#[derive(Clone, Debug)]
pub struct Wiring(pub(super) wit::Wiring);

impl Wiring {
    /// The first input, with event time and no key.
    pub fn new() -> Self {
        Self(wit::Wiring { name: None, key: None, broadcast: false, timed: true })
    }

    /// Connects the input of this name instead.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self(wit::Wiring { name: Some(name.to_owned()), ..self.0 })
    }

    /// Keys it by these fields.
    #[must_use]
    pub fn key<'a>(self, fields: impl IntoIterator<Item = &'a str>) -> Self {
        Self(wit::Wiring { key: Some(fields.into_iter().map(str::to_owned).collect()), ..self.0 })
    }

    /// Makes it a broadcast input.
    #[must_use]
    pub fn broadcast(self) -> Self {
        Self(wit::Wiring { broadcast: true, ..self.0 })
    }

    /// Says that its source has no `time`.
    #[must_use]
    pub fn untimed(self) -> Self {
        Self(wit::Wiring { timed: false, ..self.0 })
    }
}

impl Default for Wiring {
    fn default() -> Self {
        Self::new()
    }
}
