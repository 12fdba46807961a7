//! Typed cells, as people and spreadsheets write them.

use std::borrow::Cow;

const GROUP_SEPARATORS: [char; 8] = ['.', ',', ' ', '\'', '’', '\u{a0}', '\u{2009}', '\u{202f}'];
const TRUE: [&str; 6] = ["true", "1", "yes", "t", "y", "on"];
const FALSE: [&str; 6] = ["false", "0", "no", "f", "n", "off"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    Text,
    Int,
    Float,
    Bool,
}

impl Type {
    pub(super) const WORDS: [(&str, Self); 4] =
        [("int", Self::Int), ("float", Self::Float), ("bool", Self::Bool), ("text", Self::Text)];
}

/// What is known of a column's decimal mark.
#[derive(Debug, Clone, Copy)]
pub(super) enum Decimal {
    /// The job names it.
    Set(char),
    /// It settles a number such as 1.234 as a fraction, but never as thousands.
    Likely(char),
    Unknown,
}

/// Why a cell does not fit its type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Misfit {
    Wrong,
    Ambiguous,
    OutOfRange,
}

/// Writes a cell, which is trimmed if it is typed, as JSON.
#[inline]
pub(super) fn write(
    text: &str,
    kind: Type,
    decimal: Decimal,
    out: &mut Vec<u8>,
) -> Result<(), Misfit> {
    let written = match kind {
        Type::Text => serde_json::to_writer(out, text),
        Type::Int => match text.parse::<i64>() {
            Ok(number) => serde_json::to_writer(out, &number),
            Err(_) => serde_json::to_writer(out, &int(text, decimal)?),
        },
        Type::Float => serde_json::to_writer(out, &float(text, decimal)?),
        Type::Bool => serde_json::to_writer(out, &boolean(text)?),
    };
    written.map_err(|_| Misfit::Wrong)
}

/// The decimal mark of a number that can be read in one way only.
pub(super) fn evident_mark(text: &str) -> Option<char> {
    let mark = decimal_mark(text, Decimal::Unknown).ok()?;
    (text.contains(mark) && float(text, Decimal::Set(mark)).is_ok()).then_some(mark)
}

fn boolean(text: &str) -> Result<bool, Misfit> {
    let among = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(TRUE) { Ok(true) } else { among(FALSE).then_some(false).ok_or(Misfit::Wrong) }
}

/// No exponent is taken: that is how a spreadsheet writes a long id whose digits it has lost.
fn int(text: &str, decimal: Decimal) -> Result<i128, Misfit> {
    let plain = plain_number(text, decimal)?;
    let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
    let digits = whole.strip_prefix(['-', '+']).unwrap_or(whole);
    if !is_digits(digits) || fraction.bytes().any(|digit| digit != b'0') {
        return Err(Misfit::Wrong);
    }
    let range = i128::from(i64::MIN)..=u64::MAX.into();
    whole.parse().ok().filter(|number| range.contains(number)).ok_or(Misfit::OutOfRange)
}

fn float(text: &str, decimal: Decimal) -> Result<f64, Misfit> {
    let number: f64 = plain_number(text, decimal)?.parse().map_err(|_| Misfit::Wrong)?;
    match number.is_finite() {
        true => Ok(number),
        false if text.contains(|c: char| c.is_ascii_digit()) => Err(Misfit::OutOfRange),
        false => Err(Misfit::Wrong),
    }
}

/// The number with a decimal point, an ASCII sign, and no separators between groups of digits.
fn plain_number(text: &str, decimal: Decimal) -> Result<Cow<'_, str>, Misfit> {
    let mark = decimal_mark(text, decimal)?;
    let digits = text.strip_prefix('-').unwrap_or(text);
    if mark == '.' && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return Ok(text.into());
    }
    let (sign, unsigned) = split_sign(text);
    let (whole, fraction) = unsigned.split_at(unsigned.find(mark).unwrap_or(unsigned.len()));
    let fraction = fraction.replacen(mark, ".", 1);
    match whole.chars().find(|c| GROUP_SEPARATORS.contains(c)) {
        None => Ok(format!("{sign}{whole}{fraction}").into()),
        Some(separator) if is_grouped(whole, separator) => {
            Ok(format!("{sign}{}{fraction}", whole.replace(separator, "")).into())
        }
        Some(_) => Err(Misfit::Wrong),
    }
}

/// Accountants write -3 as (3) or as 3-.
fn split_sign(text: &str) -> (char, &str) {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    match text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-')).or_else(bracketed) {
        Some(unsigned) => ('-', unsigned),
        None => ('+', text.strip_prefix('+').unwrap_or(text)),
    }
}

fn decimal_mark(text: &str, decimal: Decimal) -> Result<char, Misfit> {
    let likely = match decimal {
        Decimal::Set(mark) => return Ok(mark),
        Decimal::Likely(mark) => Some(mark),
        Decimal::Unknown => None,
    };
    let Some(at) = text.rfind(['.', ',']) else { return Ok('.') };
    let (last, other) = if text[at..].starts_with('.') { ('.', ',') } else { (',', '.') };
    if text[..at].contains(last) {
        Ok(other)
    } else if likely != Some(last) && is_grouped(split_sign(text).1, last) {
        Err(Misfit::Ambiguous)
    } else {
        Ok(last)
    }
}

/// Whether `text` is digits in groups of three, as in 12,345,678.
fn is_grouped(text: &str, separator: char) -> bool {
    let mut groups = text.split(separator);
    let first = groups.next().unwrap_or_default();
    is_digits(first)
        && first.len() <= 3
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
