//! Reads the time of a record, and refuses to guess where a value can be read in two ways.

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::TimeZone;

use crate::fields::Field;

/// The years 2001 to 2099 as seconds, but the first weeks of 1970 as milliseconds.
const LIKELY_SECONDS: Range<i64> = 1_000_000_000..4_102_444_800;

/// Times such as 20240131093000, or the years 2572 to 2635 as milliseconds.
const COMPACT_TIMES: Range<i64> = 19_000_000_000_000..21_000_000_000_000;

/// The years 2000 to 2099 as a spreadsheet counts days, but a minute of 1970 as milliseconds.
const SPREADSHEET_DAYS: Range<f64> = 36_526.0..73_051.0;

const DAYS_OR_MILLIS: &str = "which may be a spreadsheet's count of days or milliseconds; save the \
                              column as dates, or set `time.format` to \"millis\"";

const DATE_OR_MILLIS: &str = "which may be a date or milliseconds; set `time.format` to a pattern \
                              such as \"%Y%m%d\", or to \"millis\"";

/// The names of zones whose offset RFC 2822 fixes.
const MAIL_ZONES: [&str; 12] =
    ["Z", "UT", "UTC", "GMT", "EST", "EDT", "CST", "CDT", "MST", "MDT", "PST", "PDT"];

/// Dates that have one reading although they are not RFC 3339, and the times that may follow them.
const PLAIN_DATES: [&str; 8] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
];
const PLAIN_TIMES: [&str; 7] = [
    "",
    " %H:%M",
    " %H:%M:%S%.f",
    " %H:%M:%S%.f %z",
    " %H:%M:%S%.f %:z",
    " %I:%M %p",
    " %I:%M:%S %p",
];

/// A source's `time.format`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum TimeFormat {
    /// RFC 3339, its common relatives, and epoch milliseconds.
    #[default]
    Common,
    /// A number of units since the epoch.
    Epoch {
        /// The length of the unit.
        nanos_per_unit: i64,
    },
    /// A strftime pattern.
    Pattern(String),
}

impl TimeFormat {
    /// Reads the name of a unit, or a pattern.
    pub fn parse(text: &str) -> Result<Self, String> {
        let unit = text.to_ascii_lowercase();
        let nanos_per_unit = match unit.trim_start_matches("epoch").trim_start_matches(['_', '-']) {
            "s" | "seconds" => 1_000_000_000,
            "ms" | "millis" | "milliseconds" => 1_000_000,
            "us" | "micros" | "microseconds" => 1_000,
            "ns" | "nanos" | "nanoseconds" => 1,
            _ if text.contains('%') => return Self::pattern(text),
            _ => {
                return Err("expected \"seconds\", \"millis\", \"micros\", \"nanos\", or a \
                            strftime pattern such as \"%d/%m/%Y %H:%M\""
                    .to_owned());
            }
        };
        Ok(Self::Epoch { nanos_per_unit })
    }

    /// A pattern that cannot read what it writes, as one without a year, would fail every record.
    fn pattern(text: &str) -> Result<Self, String> {
        let sample = Timestamp::from_millisecond(1_703_341_536_789).map_err(no_time)?;
        let written = strtime::format(text, &sample.to_zoned_datetime(TimeZone::UTC))
            .map_err(|error| error.to_string())?;
        let parser = TimeParser::new(Self::Pattern(text.to_owned()), TimeZone::UTC);
        match parser.parse_text(&written) {
            Ok(_) => Ok(parser.format),
            Err(cause) => Err(format!("this pattern cannot read its own {written:?}, {cause}")),
        }
    }
}

/// Turns a field into event time.
#[derive(Debug, Clone)]
pub struct TimeParser {
    format: TimeFormat,
    zone: TimeZone,
}

impl TimeParser {
    /// A parser that places times without an offset in `zone`.
    pub fn new(format: TimeFormat, zone: TimeZone) -> Self {
        Self { format, zone }
    }

    /// The time that `field` stands for. The error goes on from "the field holds X, ".
    #[inline]
    pub fn parse(&self, field: Field) -> Result<i64, String> {
        match (field, &self.format) {
            (Field::Text(text), _) => self.parse_text(String::from_utf8_lossy(text).trim()),
            (Field::Int(number), TimeFormat::Pattern(_)) => self.parse_text(&number.to_string()),
            (Field::Int(number), TimeFormat::Common) => common_millis(number),
            (Field::Int(number), TimeFormat::Epoch { nanos_per_unit }) => {
                from_nanos(i128::from(number) * i128::from(*nanos_per_unit))
            }
            (Field::Float(number), TimeFormat::Common)
                if SPREADSHEET_DAYS.contains(&number) && number.fract() != 0.0 =>
            {
                Err(DAYS_OR_MILLIS.to_owned())
            }
            (Field::Float(number), TimeFormat::Common) => common_millis(number.floor() as i64),
            (Field::Float(number), TimeFormat::Epoch { nanos_per_unit }) => {
                // Rounding to microseconds undoes the error of a fraction written in decimal.
                let micros = (number * (*nanos_per_unit as f64 / 1e3)).round() as i64;
                from_nanos(i128::from(micros) * 1_000)
            }
            _ => Err("which is no time".to_owned()),
        }
    }

    fn parse_text(&self, text: &str) -> Result<i64, String> {
        if let TimeFormat::Pattern(pattern) = &self.format {
            let parts = strtime::parse(pattern, text)
                .map_err(|error| format!("which does not match `time.format`: {error}"))?;
            return self.assemble(&parts);
        }
        if let Ok(number) = text.parse() {
            if self.format == TimeFormat::Common && is_compact_date(text) {
                return Err(DATE_OR_MILLIS.to_owned());
            }
            return self.parse(Field::Int(number));
        }
        match text.parse() {
            Ok(number) if f64::is_finite(number) => self.parse(Field::Float(number)),
            _ if self.format == TimeFormat::Common => self.parse_date(text),
            _ => Err("which is no number, as `time.format` says it should be".to_owned()),
        }
    }

    fn parse_date(&self, text: &str) -> Result<i64, String> {
        if let Ok(pieces) = Pieces::parse(text) {
            let local = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
            let zone = match pieces.to_numeric_offset() {
                Some(offset) => Some(TimeZone::fixed(offset)),
                None => pieces.to_time_zone().map_err(no_time)?,
            };
            return locate(local, zone.as_ref().unwrap_or(&self.zone));
        }
        if let Ok(zoned) = rfc2822::parse(text) {
            check_mail_zone(text)?;
            return from_nanos(zoned.timestamp().as_nanosecond());
        }
        if let Some(local) = text.strip_suffix(" UTC") {
            return Self::new(TimeFormat::Common, TimeZone::UTC)
                .parse_date(local.trim_end_matches(" UTC"));
        }
        for date in PLAIN_DATES {
            for time in PLAIN_TIMES {
                let parsed = strtime::parse(format!("{date}{time}"), text);
                // `%Y` also takes the 1 of 1/2/24.
                if let Some(parts) = parsed.ok().filter(|parts| parts.year() >= Some(1000)) {
                    return self.assemble(&parts);
                }
            }
        }
        let lead = text.bytes().take_while(u8::is_ascii_digit).count();
        Err(if matches!(lead, 1 | 2) && text[lead..].starts_with(['/', '.', '-']) {
            "in which the day or the month may come first; set `time.format` to a pattern such as \
             \"%d/%m/%Y %H:%M\" or \"%m/%d/%Y %H:%M\""
        } else {
            "which is no time in a known form; write it like 2024-01-31T09:30:00Z, or set \
             `time.format`"
        }
        .to_owned())
    }

    fn assemble(&self, parts: &strtime::BrokenDownTime) -> Result<i64, String> {
        if parts.offset().is_some() || parts.timestamp().is_some() {
            return from_nanos(parts.to_timestamp().map_err(no_time)?.as_nanosecond());
        }
        let named = parts.iana_time_zone().map(TimeZone::get).transpose().map_err(no_time)?;
        locate(parts.to_datetime().map_err(no_time)?, named.as_ref().unwrap_or(&self.zone))
    }
}

fn no_time(error: jiff::Error) -> String {
    format!("which is no time: {error}")
}

fn locate(local: DateTime, zone: &TimeZone) -> Result<i64, String> {
    let instant = zone.to_ambiguous_timestamp(local);
    if instant.is_ambiguous() {
        return Err(
            "which a change of clocks in its time zone repeats or skips; write it with an \
                    offset"
                .to_owned(),
        );
    }
    from_nanos(instant.unambiguous().map_err(no_time)?.as_nanosecond())
}

/// The parser takes any name that it does not know, such as CET, for UTC.
fn check_mail_zone(text: &str) -> Result<(), String> {
    let before_comment = text.split('(').next().unwrap_or_default();
    let zone = before_comment.split_whitespace().next_back().unwrap_or_default();
    if zone.starts_with(['+', '-']) || MAIL_ZONES.iter().any(|z| z.eq_ignore_ascii_case(zone)) {
        return Ok(());
    }
    Err("whose zone has no one meaning; write it with an offset, or set `time.zone` and a \
         `time.format` that ends in the zone's letters"
        .to_owned())
}

fn is_compact_date(digits: &str) -> bool {
    let date = digits.get(..8).and_then(|date| date.parse::<Date>().ok());
    matches!(digits.len(), 8 | 14) && date.is_some_and(|date| (1900..2100).contains(&date.year()))
}

#[inline]
fn common_millis(number: i64) -> Result<i64, String> {
    if LIKELY_SECONDS.contains(&number) {
        return Err("which may be seconds or milliseconds; set `time.format` to \"seconds\" or \
                    \"millis\""
            .to_owned());
    }
    if COMPACT_TIMES.contains(&number) && is_compact_date(&number.to_string()) {
        return Err(DATE_OR_MILLIS.to_owned());
    }
    in_range(number)
}

fn from_nanos(nanos: i128) -> Result<i64, String> {
    in_range(i64::try_from(nanos.div_euclid(1_000_000)).unwrap_or(i64::MAX))
}

#[inline]
fn in_range(millis: i64) -> Result<i64, String> {
    match Timestamp::from_millisecond(millis) {
        Ok(_) => Ok(millis),
        Err(_) => Err("which is outside the years -9999 to 9999; if it counts another unit, set \
                       `time.format` to \"micros\" or \"nanos\""
            .to_owned()),
    }
}
