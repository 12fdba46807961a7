//! The days of a time zone.

use std::cell::Cell;
use std::fmt::{self, Display};

use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};
use jiff::{Timestamp, tz};
use rillgate_sdk::window::Calendar;
use rillgate_sdk::{Error, Result};

const DAY: i64 = 86_400_000;
/// Beyond these days, about the years -9000 and 9999, the zone's offset no longer changes.
const KNOWN_DAYS: (i64, i64) = (-4_000_000, 2_932_890);
const REMEMBERED_DAYS: usize = 256;

/// Finds a zone in the database that the component carries.
pub(super) fn find(name: &str) -> Result<TimeZone> {
    let zones = TimeZoneDatabase::bundled();
    let offset = || DateTimeParser::new().parse_time_zone_with(&TimeZoneDatabase::none(), name);
    zones.get(name).or_else(|_| offset()).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        let likeness = |known: &tz::TimeZoneName| {
            strsim::sorensen_dice(&name.to_lowercase(), &known.as_str().to_lowercase())
        };
        let nearest = zones.available().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let hint = nearest.map(|zone| format!("did you mean `{zone}`? ")).unwrap_or_default();
        Error::new(format!("unknown time zone `{name}`; {hint}An offset is written as \"+01:00\""))
    })
}

#[derive(Debug)]
pub(super) struct Days {
    zone: TimeZone,
    name: String,
    /// Days and their starts, each in the slot of its remainder.
    recent: Vec<Cell<Option<(i64, i64)>>>,
}

impl Days {
    pub(super) fn new(zone: TimeZone, written: &str) -> Self {
        let name = zone.iana_name().unwrap_or(written).to_owned();
        Self { zone, name, recent: vec![Cell::new(None); REMEMBERED_DAYS] }
    }

    fn look_up(&self, day: i64) -> Option<i64> {
        let midnight = Offset::UTC.to_datetime(Timestamp::from_millisecond(day * DAY).ok()?);
        let found = self.zone.to_ambiguous_timestamp(midnight);
        let is_skipped = matches!(found.offset(), AmbiguousOffset::Gap { .. });
        let earlier = found.earlier().ok()?;
        // If the clocks jump over midnight, the day begins with that jump.
        let jump = is_skipped.then(|| self.zone.following(earlier).next()).flatten();
        Some(jump.map_or(earlier, |jump| jump.timestamp()).as_millisecond())
    }
}

impl Calendar for Days {
    fn start_of(&self, day: i64) -> i64 {
        let slot = &self.recent[day as usize % REMEMBERED_DAYS];
        if let Some((_, start)) = slot.get().filter(|(remembered, _)| *remembered == day) {
            return start;
        }
        let known = day.clamp(KNOWN_DAYS.0, KNOWN_DAYS.1);
        let start = self.look_up(known).unwrap_or(known * DAY) + (day - known) * DAY;
        slot.set(Some((day, start)));
        start
    }
}

impl Display for Days {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}
