//! How a JSON file sets its records apart, judged by its start.
//!
//! The hard case is a first line that is not valid by itself. It may open something longer, or be
//! one bad record among JSON lines.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};
use rillgate_model::Failure;

use super::Values;
use crate::format::{SAMPLE_BYTES, Text};

/// How many lines after the first have a say.
const WITNESSES: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Lines,
    Array,
    Values,
}

impl Layout {
    pub(crate) const WORDS: [(&str, Self); 3] =
        [("lines", Self::Lines), ("array", Self::Array), ("values", Self::Values)];

    /// The layout of a text that is at its start.
    pub(crate) fn of(text: &mut Text) -> Result<Self, Failure> {
        // Most files show it in their first line, which saves reading a whole sample.
        if lines(text.rest()).next().is_some_and(|line| line.starts_with(b"{") && is_whole(line)) {
            return Ok(Self::Lines);
        }
        text.hold(SAMPLE_BYTES)?;
        let may_grow = text.awaits_more();
        let sample = text.hold(SAMPLE_BYTES)?;
        Ok(Self::judge(sample.trim_ascii_start(), may_grow || sample.len() == SAMPLE_BYTES))
    }

    /// Whether too little of a growing text has been written to tell its layout.
    pub(crate) fn is_undecided(text: &mut Text) -> Result<bool, Failure> {
        if lines(text.rest()).next().is_some_and(is_whole) {
            return Ok(false);
        }
        text.hold(SAMPLE_BYTES)?;
        Ok(text.awaits_more() && is_unfinished(text.rest()))
    }

    /// The reader for this layout, unless it is that of lines.
    pub(crate) fn values(self) -> Option<Values> {
        match self {
            Self::Lines => None,
            Self::Array => Some(Values::BeforeArray),
            Self::Values => Some(Values::Sequence),
        }
    }

    fn judge(sample: &[u8], is_cut: bool) -> Self {
        let mut lines = lines(sample);
        let first = lines.next().unwrap_or_default().trim_ascii();
        let later: Vec<&[u8]> = lines.take(WITNESSES).collect();
        let spread = match first.first() {
            Some(b'[') if later.is_empty() => return Self::Array,
            Some(b'[') => Self::Array,
            Some(b'{') if !later.is_empty() => Self::Values,
            _ => return Self::Lines,
        };
        if is_whole(first) {
            return Self::Lines;
        }
        if opens_valid_value(sample, is_cut) {
            return spread;
        }
        // Something is malformed, so only the looks of the lines are left to go by.
        let mostly_whole = 2 * later.iter().filter(|line| is_whole(line)).count() >= later.len();
        let indented = later[0].starts_with(b" ") || later[0].starts_with(b"\t");
        let looks_spread = indented || first.len() == 1 || spread == Self::Array;
        if looks_spread && !mostly_whole { spread } else { Self::Lines }
    }
}

fn lines(sample: &[u8]) -> impl Iterator<Item = &[u8]> {
    sample.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.trim_ascii().is_empty())
}

/// Whether a line is one object or array.
pub(in crate::format) fn is_whole(line: &[u8]) -> bool {
    let mut parser = Jiter::new(line);
    matches!(line.trim_ascii_start(), [b'{' | b'[', ..])
        && parser.next_skip().and_then(|()| parser.finish()).is_ok()
}

fn opens_valid_value(sample: &[u8], is_cut: bool) -> bool {
    let Err(error) = Jiter::new(sample).next_skip() else { return true };
    // A long second line can pass for the value that a truncated first line lacks.
    is_cut && lines(sample).nth(2).is_some() && is_early_end(&error)
}

/// Whether a sample is no more than the start of its first record.
fn is_unfinished(sample: &[u8]) -> bool {
    // An array that is being written shows its layout with its first element.
    let sample = sample.trim_ascii_start();
    let first = sample.strip_prefix(b"[").filter(|_| lines(sample).nth(2).is_some());
    let record = first.filter(|rest| !rest.trim_ascii_start().starts_with(b"]")).unwrap_or(sample);
    Jiter::new(record).next_skip().is_err_and(|error| is_early_end(&error))
}

fn is_early_end(error: &JiterError) -> bool {
    use JsonErrorType::{
        EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue,
    };
    matches!(
        error.error_type,
        JiterErrorType::JsonError(
            EofWhileParsingList
                | EofWhileParsingObject
                | EofWhileParsingString
                | EofWhileParsingValue
        )
    )
}
