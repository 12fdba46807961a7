//! The expected instants are those of Python's `datetime` and `zoneinfo`.

use jiff::tz::TimeZone;
use rillgate_model::time::{END_OF_TIME, TimeFormat, TimeParser, format_time};

use crate::{assert_has, extract};

/// 2024-01-31T09:30:00Z.
const MORNING: i64 = 1_706_693_400_000;
const MIDNIGHT: i64 = 1_706_659_200_000;
const HOUR: i64 = 3_600_000;
const NEW_YORK: &str = "America/New_York";

/// Reads a JSON value. An empty `format` is the default one.
fn read(json: &str, format: &str, zone: &str) -> Result<i64, String> {
    let format = if format.is_empty() { TimeFormat::Common } else { TimeFormat::parse(format)? };
    let parser = TimeParser::new(format, TimeZone::get(zone).expect("the zone exists"));
    parser.parse(extract(format!(r#"{{"t":{json}}}"#), &["t"])?.get(0, 0))
}

fn text(text: &str, format: &str, zone: &str) -> Result<i64, String> {
    read(&serde_json::Value::from(text).to_string(), format, zone)
}

#[test]
fn rfc_3339_and_its_relatives_are_read() {
    for (written, expected) in [
        ("2024-01-31T09:30:00Z", MORNING),
        ("2024-01-31t09:30:00z", MORNING),
        ("2024-01-31 09:30:00", MORNING),
        (" 2024-01-31T09:30 ", MORNING),
        ("2024-01-31T15:00:00+05:30", MORNING),
        ("2024-01-31T04:30:00-0500", MORNING),
        ("2024-01-31 10:30:00+01", MORNING),
        ("2024-01-31 10:30:00 +01:00", MORNING),
        ("2024-01-31 10:30:00.000 +0100", MORNING),
        ("2024-01-31 09:30:00 UTC", MORNING),
        ("2024-01-31T04:30:00[America/New_York]", MORNING),
        ("20240131T093000Z", MORNING),
        ("2024-01-31T09:30:00.123999999Z", MORNING + 123),
        ("2024-01-31 09:30:00,5", MORNING + 500),
        ("2024-01-31", MIDNIGHT),
        ("2024/1/31 9:30", MORNING),
        ("31 Jan 2024", MIDNIGHT),
        ("31 Jan 2024 09:30 PM", MORNING + 12 * HOUR),
        ("January 31, 2024 9:30 AM", MORNING),
        ("Wed, 31 Jan 2024 09:30:00 GMT", MORNING),
        ("Wed, 31 Jan 2024 04:30:00 EST", MORNING),
        ("Wed, 31 Jan 2024 10:30:00 +0100 (CET)", MORNING),
        ("1706693400000", MORNING),
        ("1969-12-31T23:59:59.9995Z", -1),
        ("2016-12-31T23:59:60Z", 1_483_228_799_000),
    ] {
        assert_eq!(text(written, "", "UTC"), Ok(expected), "{written}");
    }
}

#[test]
fn numbers_count_the_unit_of_the_format_and_round_down() {
    for (number, format, expected) in [
        ("1706693400000", "", MORNING),
        ("1706693400000.9", "", MORNING),
        ("0", "", 0),
        ("-5", "", -5),
        ("1706693400", "seconds", MORNING),
        ("1706693400.001", "s", MORNING + 1),
        ("1.7066934e9", "EPOCH_SECONDS", MORNING),
        ("1706693400", "millis", 1_706_693_400),
        ("20240131", "millis", 20_240_131),
        ("1706693400000999", "micros", MORNING),
        ("1706693400000999999", "nanos", MORNING),
        ("-1", "ns", -1),
        ("20240131", "%Y%m%d", MIDNIGHT),
        ("1706693400", "%s", MORNING),
    ] {
        assert_eq!(read(number, format, "UTC"), Ok(expected), "{number} as {format}");
        assert_eq!(text(number, format, "UTC"), Ok(expected), "{number:?} as {format}");
    }
}

#[test]
fn the_zone_places_only_times_that_name_none() {
    for (written, format, expected) in [
        ("2024-01-31 09:30", "", 1_706_711_400_000),
        ("2024-07-01 12:00", "", 1_719_849_600_000),
        ("2024-01-31", "", MIDNIGHT + 5 * HOUR),
        ("31/01/2024 09:30", "%d/%m/%Y %H:%M", 1_706_711_400_000),
        ("01/31/24", "%m/%d/%y", MIDNIGHT + 5 * HOUR),
        ("2024-01-31T09:30:00Z", "", MORNING),
        ("2024-01-31 09:30 UTC", "", MORNING),
        ("31/Jan/2024:10:30:00 +0100", "%d/%b/%Y:%H:%M:%S %z", MORNING),
        ("2024-01-31 10:30 Europe/Paris", "%F %R %Q", MORNING),
        ("1706693400", "seconds", MORNING),
        ("31 Jan 2024 09:30 ET", "%d %b %Y %R ET", 1_706_711_400_000),
    ] {
        assert_eq!(text(written, format, NEW_YORK), Ok(expected), "{written}");
    }
}

#[test]
fn a_value_with_two_readings_gets_a_message() {
    for (json, message) in [
        ("1706693400", "seconds or milliseconds"),
        ("1706693400.5", "seconds or milliseconds"),
        (r#""1706693400""#, "seconds or milliseconds"),
        (r#""45322.396""#, "count of days or milliseconds"),
        (r#""20240131""#, "a date or milliseconds"),
        (r#""20240131093000""#, "a date or milliseconds"),
        ("20240131093000", "a date or milliseconds"),
        (r#""01/02/2024""#, "the day or the month"),
        (r#""1/2/24 09:30""#, "the day or the month"),
        (r#""01.02.2024""#, "the day or the month"),
        (r#""2024-11-03 01:30""#, "repeats or skips"),
        (r#""2024-03-10 02:30""#, "repeats or skips"),
        (r#""Wed, 31 Jan 2024 09:30:00 IST""#, "offset"),
        (r#""31 Jan 2024 09:30 CET""#, "offset"),
        (r#""31 Jan 2024 09:30 A""#, "offset"),
    ] {
        assert_has(read(json, "", NEW_YORK).expect_err(json), message);
    }
}

#[test]
fn what_is_no_time_gets_a_message() {
    for (json, format, message) in [
        ("null", "", "no time"),
        ("true", "", "no time"),
        ("[1]", "", "no time"),
        (r#""""#, "", "no time in a known form"),
        (r#""NaN""#, "", "no time in a known form"),
        (r#""2023-02-29""#, "", "no time"),
        (r#""2024-01-31T25:00:00Z""#, "", "no time"),
        (r#""2024-01-31T09:30[Mars/Olympus]""#, "", "no time"),
        ("1706693400000000", "", "\"micros\" or \"nanos\""),
        ("9223372036854775807", "seconds", "outside the years"),
        ("-9223372036854775808", "", "outside the years"),
        ("-1e300", "nanos", "outside the years"),
        (r#""2024-01-31""#, "seconds", "no number"),
        (r#""2024-01-31""#, "%d/%m/%Y", "does not match `time.format`"),
    ] {
        assert_has(read(json, format, "UTC").expect_err(json), message);
    }
}

#[test]
fn a_format_that_could_read_no_record_is_refused_at_once() {
    assert_has(TimeFormat::parse("yyyy-MM-dd").unwrap_err(), "strftime pattern");
    for pattern in ["%", "%Y-%m-%d %!", "%H:%M", "%b %d %H:%M:%S", "%F %T %Z"] {
        assert!(TimeFormat::parse(pattern).is_err(), "{pattern}");
    }
}

#[test]
fn damaged_times_never_panic_or_reach_the_reserved_values() {
    let mut rng = fastrand::Rng::with_seed(1);
    let forms = ["2024-01-31T09:30:00.5+01:00", "Wed, 31 Jan 2024 09:30:00 GMT", "20240131093000"];
    for _ in 0..2_000 {
        let mut letters: Vec<char> = forms[rng.usize(..forms.len())].chars().collect();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..letters.len());
            letters[at] = ['9', '0', '-', 'é', ' ', 'e', ':', '('][rng.usize(..8)];
        }
        let written = String::from_iter(letters);
        let time = text(&written, "", NEW_YORK).unwrap_or(0);
        assert!(time.abs() < 400_000_000_000_000, "{written} is {time}");
    }
}

#[test]
fn a_time_is_shown_as_rfc_3339_if_it_is_a_date() {
    assert_eq!(format_time(MORNING + 5), "2024-01-31T09:30:00.005Z");
    assert_eq!(format_time(END_OF_TIME), "9223372036854775807");
}
