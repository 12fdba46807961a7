//! Under which of its three names the component is running.

use std::hint::black_box;

use rillgate_sdk::{Operator, Result, Setup};
use serde_json::{Map, Value};

/// `host/stock` finds these bytes in the component, and writes the name and a space over their
/// start.
static NAME_PLATE: [u8; 28] = *b"<the stock operator's name> ";

pub(crate) enum Name {
    Filter,
    Map,
    Route,
}

impl Name {
    /// A component straight from `rillgate build` has no name, and goes by its settings.
    pub(crate) fn of<O: Operator>(setup: &Setup<O>) -> Result<Self> {
        let settings: Map<String, Value> = setup.config()?;
        // The compiler must not assume that it knows the plate.
        Ok(match black_box(&NAME_PLATE).split(|&byte| byte == b' ').next() {
            Some(b"filter") => Self::Filter,
            Some(b"map") => Self::Map,
            Some(b"route") => Self::Route,
            _ if settings.contains_key("to") => Self::Map,
            _ if settings.contains_key("routes") => Self::Route,
            _ => Self::Filter,
        })
    }
}
