//! The settings that every source has, whatever its type.

use std::time::Duration;

use jiff::tz::TimeZone;

use super::input::read_field;
use crate::settings::{JobError, Setting, Spot, Table};
use crate::time::{TimeFormat, TimeParser};

/// A source's event time and pace.
#[derive(Debug, Clone)]
pub struct SourceSettings {
    /// How its records get event time.
    pub time: Option<TimeSettings>,
    /// The most records per second, over all subtasks.
    pub rate: Option<f64>,
}

/// A source's `time`.
#[derive(Debug, Clone)]
pub struct TimeSettings {
    /// The field that holds the time.
    pub field: String,
    /// How to read it.
    pub parser: TimeParser,
    /// How far a record may lag behind the newest of its split. Without it, the watermark waits
    /// for the end of input.
    pub max_delay: Option<Duration>,
    /// How long a silent split holds the watermark back.
    pub idle: Option<Duration>,
    /// How far a time may be ahead of the wall clock.
    pub max_ahead: Option<Duration>,
    /// Where this was written.
    pub spot: Spot,
}

impl SourceSettings {
    /// Whether the watermark advances before the end, so that a record can be late.
    pub fn watermark_moves(&self) -> bool {
        self.time.as_ref().is_some_and(|time| time.max_delay.is_some())
    }

    pub(super) fn read(table: Table) -> Result<Self, JobError> {
        Ok(Self {
            time: table.read("time", TimeSettings::read)?,
            rate: table.read("rate", Setting::positive_number)?,
        })
    }
}

impl TimeSettings {
    fn read(setting: &Setting) -> Result<Self, JobError> {
        let table =
            setting.table(&["field", "format", "zone", "max_delay", "idle", "max_ahead"])?;
        let format = table.read("format", |format| {
            TimeFormat::parse(format.text()?).map_err(|cause| format.error(cause))
        })?;
        let zone = table.read("zone", |zone| {
            let name = zone.text()?;
            let parser = jiff::fmt::temporal::DateTimeParser::new();
            TimeZone::get(name).or_else(|_| parser.parse_time_zone(name)).map_err(|_| {
                zone.error("expected a time zone such as \"America/New_York\" or \"+01:00\"")
            })
        })?;
        Ok(Self {
            field: read_field(table.required("field")?)?,
            parser: TimeParser::new(format.unwrap_or_default(), zone.unwrap_or(TimeZone::UTC)),
            max_delay: table.read("max_delay", Setting::duration)?,
            idle: table.read("idle", Setting::positive_duration)?,
            max_ahead: table.read("max_ahead", Setting::duration)?,
            spot: setting.spot().clone(),
        })
    }
}
