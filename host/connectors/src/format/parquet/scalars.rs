//! The values of a column without parts, as JSON.

use std::fmt::Arguments;
use std::io::Write;
use std::sync::LazyLock;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Time32MillisecondType, Time64MicrosecondType, Time64NanosecondType,
    TimestampMicrosecondType, TimestampMillisecondType, TimestampNanosecondType,
};
use arrow_array::{Array, ArrayRef};
use arrow_json::writer::{EncoderOptions, make_encoder};
use arrow_schema::{ArrowError, DataType, FieldRef, TimeUnit};
use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD as BASE64;
use jiff::SignedDuration;
use jiff::civil::{DateTime, datetime};
use rillgate_model::fields::validate;

use super::columns::Leaf;
use super::json::Writer;

const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);
const DAY_SECONDS: i64 = 86_400;

static OPTIONS: LazyLock<EncoderOptions> = LazyLock::new(EncoderOptions::default);

/// For the rows that are not null.
pub(super) fn writer<'a>(
    field: &'a FieldRef,
    array: &'a ArrayRef,
    leaf: Leaf,
) -> Result<Writer<'a>, ArrowError> {
    Ok(match array.data_type() {
        DataType::Utf8View if leaf == Leaf::Json => {
            let texts = array.as_string_view();
            Box::new(|row, out| write_json(texts.value(row), out))
        }
        DataType::BinaryView => {
            let values = array.as_binary_view();
            Box::new(move |row, out| write_bytes(values.value(row), leaf, out))
        }
        DataType::FixedSizeBinary(_) => {
            let values = array.as_fixed_size_binary();
            Box::new(move |row, out| write_bytes(values.value(row), leaf, out))
        }
        DataType::Date32 => {
            let days = array.as_primitive::<Date32Type>();
            Box::new(|row, out| {
                let since = SignedDuration::from_secs(i64::from(days.value(row)) * DAY_SECONDS);
                let date = moment(since, out)?.date();
                quote(format_args!("{date}"), out)
            })
        }
        DataType::Timestamp(_, zone) => {
            let zone = if zone.is_some() || leaf == Leaf::Int96 { "Z" } else { "" };
            Box::new(move |row, out| {
                let moment = moment(elapsed(array, row), out)?;
                quote(format_args!("{moment}{zone}"), out)
            })
        }
        DataType::Time32(_) | DataType::Time64(_) => {
            Box::new(|row, out| match moment(elapsed(array, row), out)? {
                moment if moment.date() == EPOCH.date() => {
                    quote(format_args!("{}", moment.time()), out)
                }
                moment if moment.duration_since(EPOCH) == SignedDuration::from_hours(24) => {
                    quote(format_args!("24:00:00"), out)
                }
                _ => no_value("it holds no time of day", out),
            })
        }
        _ => {
            let mut encoder = make_encoder(field, array, &OPTIONS)?;
            Box::new(move |row, out| {
                encoder.encode(row, out);
                Ok(())
            })
        }
    })
}

/// A timestamp since the epoch, or a time since midnight.
fn elapsed(array: &ArrayRef, row: usize) -> SignedDuration {
    match array.data_type() {
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            SignedDuration::from_nanos(array.as_primitive::<TimestampNanosecondType>().value(row))
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            SignedDuration::from_micros(array.as_primitive::<TimestampMicrosecondType>().value(row))
        }
        DataType::Timestamp(..) => {
            SignedDuration::from_millis(array.as_primitive::<TimestampMillisecondType>().value(row))
        }
        DataType::Time64(TimeUnit::Nanosecond) => {
            SignedDuration::from_nanos(array.as_primitive::<Time64NanosecondType>().value(row))
        }
        DataType::Time64(_) => {
            SignedDuration::from_micros(array.as_primitive::<Time64MicrosecondType>().value(row))
        }
        _ => {
            let millis = array.as_primitive::<Time32MillisecondType>().value(row);
            SignedDuration::from_millis(millis.into())
        }
    }
}

fn moment(since_epoch: SignedDuration, out: &mut Vec<u8>) -> Result<DateTime, String> {
    let outside = |_| no_value("it holds a time outside the years -9999 to 9999", out);
    EPOCH.checked_add(since_epoch).or_else(outside)
}

/// Leaves a null, so that the rejected record is still JSON.
fn no_value<T>(why: &str, out: &mut Vec<u8>) -> Result<T, String> {
    out.extend_from_slice(b"null");
    Err(why.to_owned())
}

fn write_bytes(bytes: &[u8], leaf: Leaf, out: &mut Vec<u8>) -> Result<(), String> {
    match (leaf, <[u8; 16]>::try_from(bytes), bytes.as_chunks::<4>().0) {
        (Leaf::Uuid, Ok(uuid), _) => {
            let hex = format!("{:032x}", u128::from_be_bytes(uuid));
            let parts = [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &hex[range]);
            write_text(&parts.join("-"), out)
        }
        (Leaf::Interval, _, &[months, days, millis]) => {
            let [months, days, millis] = [months, days, millis].map(u32::from_le_bytes);
            let seconds = f64::from(millis) / 1e3;
            quote(format_args!("P{months}M{days}DT{seconds}S"), out)
        }
        _ => quote(format_args!("{}", Base64Display::new(bytes, &BASE64)), out),
    }
}

/// What is no valid JSON stays text, so that it cannot add to the record around it.
fn write_json(text: &str, out: &mut Vec<u8>) -> Result<(), String> {
    if validate(text.as_bytes()).is_err() {
        return write_text(text, out);
    }
    out.extend_from_slice(text.trim().as_bytes());
    Ok(())
}

pub(super) fn write_text(text: &str, out: &mut Vec<u8>) -> Result<(), String> {
    serde_json::to_writer(out, text).map_err(|error| error.to_string())
}

/// For text that needs no escapes.
fn quote(text: Arguments, out: &mut Vec<u8>) -> Result<(), String> {
    write!(out, "\"{text}\"").map_err(|error| error.to_string())
}
