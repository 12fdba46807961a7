//! The settings that say which windows there are. Every error names the one that is to blame.

mod bounds;
mod zone;

use std::time::Duration;

use rillgate_sdk::window::Shape;
use rillgate_sdk::{Error, Result};
use serde_json::Value;

pub use self::bounds::{Bounds, BoundsFormat};
use self::zone::Days;
use crate::layout::Layout;
use crate::{duration, positive_duration};

/// The settings as they are written. Each operator lists them in its own configuration, because
/// `serde(flatten)` would hide a mistyped key.
pub struct Windowing {
    pub size: Option<Value>,
    pub slide: Option<Value>,
    pub gap: Option<Value>,
    pub allowed_lateness: Option<Value>,
    pub zone: Option<String>,
    pub bounds: Option<BoundsFormat>,
}

impl Windowing {
    /// Checks the settings, and adds the bounds to the layout.
    pub fn declare(&self, layout: &mut Layout) -> Result<(Shape, Bounds)> {
        let mut shape = self.plain_shape()?;
        if let Some(lateness) = &self.allowed_lateness {
            shape = shape.allow_lateness(duration("allowed_lateness", lateness)?)?;
        }
        let mut local = None;
        if let Some(name) = &self.zone {
            let at_zone = |error: Error| error.at_setting(["zone"]);
            let zone = local.insert(zone::find(name).map_err(at_zone)?);
            let in_days = shape.in_days_of(Days::new(zone.clone(), name));
            shape = in_days.map_err(|error| at_zone(error.context("cannot use `zone`")))?;
        }
        let bounds = Bounds::new(self.bounds.unwrap_or_default(), local, &shape, layout)?;
        Ok((shape, bounds))
    }

    fn plain_shape(&self) -> Result<Shape> {
        let read = |setting: &str, value: &Option<Value>| -> Result<Option<Duration>> {
            value.as_ref().map(|value| positive_duration(setting, value)).transpose()
        };
        let size = read("size", &self.size)?;
        let slide = read("slide", &self.slide)?;
        let gap = read("gap", &self.gap)?;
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
}
