//! The node's `config` table. Every error names the setting that is to blame.

use std::time::Duration;

use rillgate_sdk::window::Shape;
use rillgate_sdk::{Error, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::aggregates::Call;
use crate::bounds::Bounds;

#[derive(Deserialize)]
pub(crate) struct Config {
    size: Option<Value>,
    slide: Option<Value>,
    gap: Option<Value>,
    #[serde(default)]
    pub(crate) bounds: Bounds,
    #[serde(default)]
    aggregates: Map<String, Value>,
}

/// An aggregate and its name in the output.
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) call: Call,
}

impl Config {
    pub(crate) fn shape(&self) -> Result<Shape> {
        let size = duration("size", self.size.as_ref())?;
        let slide = duration("slide", self.slide.as_ref())?;
        let gap = duration("gap", self.gap.as_ref())?;
        match (size, slide, gap) {
            (Some(size), None, None) => Shape::tumbling(size),
            (Some(size), Some(slide), None) => {
                Shape::sliding(size, slide).map_err(|error| error.at_setting(["slide"]))
            }
            (None, None, Some(gap)) => Shape::sessions(gap),
            (_, _, Some(_)) => {
                let message = "`gap` makes session windows, which have no `size` or `slide`; \
                               remove one or the other";
                Err(Error::new(message).at_setting(["gap"]))
            }
            (None, Some(_), None) => {
                Err(Error::new("`slide` needs a `size`, such as size = \"1h\"")
                    .at_setting(["slide"]))
            }
            (None, None, None) => Err(Error::new(
                "`config` needs a `size`, such as size = \"1h\", or a `gap` for session windows",
            )),
        }
    }

    pub(crate) fn columns(&self) -> Result<Vec<Column>> {
        let column = |(name, call): (&String, &Value)| {
            let call = match call {
                Value::String(call) => call.parse(),
                other => Err(Error::new(format!(
                    "an aggregate is text such as \"sum(price)\", but this is {other}"
                ))),
            };
            let call = call.map_err(|error| error.at_setting(["aggregates", name]))?;
            Ok(Column { name: name.clone(), call })
        };
        self.aggregates.iter().map(column).collect()
    }
}

fn duration(setting: &str, value: Option<&Value>) -> Result<Option<Duration>> {
    let parse = |value: &Value| {
        let parsed = value.as_str().and_then(|text| humantime::parse_duration(text).ok());
        let duration = parsed.ok_or_else(|| {
            Error::new(format!(
                "`{setting}` is {value}, which is not a duration; write a number and a unit in \
                 quotes, such as \"500ms\", \"10s\", \"5m\", \"1h\" or \"1d\""
            ))
        })?;
        Shape::millis(duration).map(|_| duration)
    };
    value.map(parse).transpose().map_err(|error| error.at_setting([setting]))
}
