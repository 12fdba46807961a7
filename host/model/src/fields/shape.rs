//! A short cut for records that spell their members as an earlier record did, as most do.
//!
//! A shape is the text between a record's values. Matching it takes one comparison per member, and
//! plain strings and integers are then read eight bytes at a time. The parser reads every other
//! value, and every record that does not match, so it alone decides what is invalid.

use jiter::{Jiter, JiterError};

use super::wanted::{Level, Member};
use super::{Field, Fields};

/// Any number of so many digits fits an `i64`.
const SAFE_DIGITS: usize = 18;

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

pub(super) struct Shape<'a> {
    slots: Vec<Slot<'a>>,
    /// What follows the last value.
    ending: Literal<'a>,
}

struct Slot<'a> {
    /// What lies between the value before and this one.
    lead: Literal<'a>,
    wanted: Option<&'a Member>,
}

impl<'a> Shape<'a> {
    /// The shape of a valid object, unless it has a wanted member twice.
    pub(super) fn of(record: &'a [u8], level: &'a Level) -> Result<Option<Self>, JiterError> {
        let mut parser = Jiter::new(record);
        let (mut slots, mut passed) = (Vec::<Slot>::new(), 0);
        let mut next = parser.next_object()?;
        while let Some(name) = next {
            let wanted = level.find(name).map(|(_, member)| member);
            let is_same =
                |slot: &Slot| slot.wanted.zip(wanted).is_some_and(|(a, b)| std::ptr::eq(a, b));
            if wanted.is_some() && slots.iter().any(is_same) {
                return Ok(None);
            }
            let peek = parser.peek()?;
            slots
                .push(Slot { lead: Literal::new(&record[passed..parser.current_index()]), wanted });
            parser.known_skip(peek)?;
            passed = parser.current_index();
            next = parser.next_key()?;
        }
        Ok(Some(Self { slots, ending: Literal::new(&record[passed..]) }))
    }

    /// Reads a record of this shape. Any other gives `None`, and may leave some fields set.
    #[inline]
    pub(super) fn read(&self, record: &[u8], row: usize, fields: &mut Fields) -> Option<()> {
        let mut rest = record;
        for Slot { lead, wanted } in &self.slots {
            rest = lead.pass(rest)?;
            let column = wanted.and_then(Member::column);
            let length = if let Some(text) = plain_string(rest) {
                column.inspect(|&column| fields.set(row, column, Field::Text(text)));
                text.len() + 2
            } else if let Some(number) = plain_integer(rest) {
                column
                    .inspect(|&column| fields.set(row, column, Field::Int(integer_value(number))));
                number.len()
            } else {
                parse_value(rest, *wanted, row, fields).ok()?
            };
            rest = &rest[length..];
        }
        self.ending.pass(rest)?.is_empty().then_some(())
    }
}

/// Some fixed bytes, of which the first sixteen are compared as one number.
struct Literal<'a> {
    bytes: &'a [u8],
    start: u128,
    mask: u128,
}

impl<'a> Literal<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let number = |byte: fn(u8) -> u8| {
            bytes.iter().take(16).rfold(0, |n, &b| n << 8 | u128::from(byte(b)))
        };
        Self { bytes, start: number(|byte| byte), mask: number(|_| 0xff) }
    }

    /// What follows these bytes, if `text` starts with them.
    #[inline]
    fn pass<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        let (found, rest) = text.split_at_checked(self.bytes.len())?;
        let is_equal = match (text.first_chunk(), self.bytes) {
            (_, [only]) => found[0] == *only,
            (Some(&start), _) if found.len() <= 16 => {
                u128::from_le_bytes(start) & self.mask == self.start
            }
            _ => found == self.bytes,
        };
        is_equal.then_some(rest)
    }
}

/// Returns the value's length.
fn parse_value(
    text: &[u8],
    wanted: Option<&Member>,
    row: usize,
    fields: &mut Fields,
) -> Result<usize, JiterError> {
    let mut parser = Jiter::new(text);
    match wanted {
        Some(member) => member.read(&mut parser, row, fields)?,
        None => parser.next_skip()?,
    }
    Ok(parser.current_index())
}

/// The contents of the string that `text` starts with, unless it has an escape.
#[inline]
fn plain_string(text: &[u8]) -> Option<&[u8]> {
    let inside = text.strip_prefix(b"\"")?;
    let length = first_marked(inside, |word| {
        below(word ^ (ONES * u64::from(b'"')), 1)
            | below(word ^ (ONES * u64::from(b'\\')), 1)
            | below(word, b' ')
    });
    (*inside.get(length)? == b'"').then(|| &inside[..length])
}

/// The sign and the digits of the small integer that `text` starts with.
#[inline]
fn plain_integer(text: &[u8]) -> Option<&[u8]> {
    let sign = usize::from(*text.first()? == b'-');
    let unsigned = &text[sign..];
    let digits = first_marked(unsigned, |word| {
        // Digits become 0 to 9. Adding 118 sets the high bit of what is more.
        let values = word ^ (ONES * u64::from(b'0'));
        (values | values.wrapping_add(ONES * 118)) & HIGH_BITS
    });
    let is_whole = !matches!(unsigned.get(digits)?, b'.' | b'e' | b'E');
    let is_plain = digits == 1 || ((2..=SAFE_DIGITS).contains(&digits) && unsigned[0] != b'0');
    (is_whole && is_plain).then(|| &text[..sign + digits])
}

#[inline]
fn integer_value(number: &[u8]) -> i64 {
    let size = |digits: &[u8]| digits.iter().fold(0, |n, digit| n * 10 + i64::from(digit - b'0'));
    number.strip_prefix(b"-").map_or_else(|| size(number), |digits| -size(digits))
}

/// Sets the high bit of the first byte that is less than `limit`, and of none before it.
#[inline]
fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & HIGH_BITS
}

/// The place of the first byte whose high bit `mark` sets. It must mark a zero, which ends `text`.
#[inline]
fn first_marked(text: &[u8], mark: impl Fn(u64) -> u64) -> usize {
    let (words, tail) = text.as_chunks();
    let place = |index: usize, marks: u64| 8 * index + marks.trailing_zeros() as usize / 8;
    for (index, &word) in words.iter().enumerate() {
        let marks = mark(u64::from_le_bytes(word));
        if marks != 0 {
            return place(index, marks);
        }
    }
    place(words.len(), mark(tail.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))))
}
