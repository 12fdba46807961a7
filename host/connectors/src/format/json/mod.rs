//! JSON that is not one record per line: a top-level array, or pretty-printed values.
//!
//! Records are found by their brackets and lose their spare white space. Whether they are valid is
//! left to the runtime, as it is for JSON lines.

mod layout;

use std::sync::Arc;

use rillgate_model::{Failure, Place};
use serde::{Deserialize, Serialize};

pub(crate) use self::layout::Layout;
pub(super) use self::layout::is_whole;
use super::{Copies, Piece, Scanner, Text, reject};
use crate::Read;

/// Reads the values of a file. It is part of a stored position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Values {
    /// The file has one value after another.
    Sequence,
    BeforeArray,
    InArray,
    AfterArray,
}

impl Values {
    pub(crate) fn read(
        &mut self,
        text: &mut Text,
        place: &Arc<dyn Place>,
        max_records: usize,
    ) -> Result<Read, Failure> {
        let mut copies = Copies::default();
        let mut compact = Vec::new();
        while copies.has_room(max_records) {
            let more = self.pass_punctuation(text)?;
            let line = text.line();
            if !more {
                if *self == Self::InArray && copies.is_empty() && text.holds_end() {
                    *self = Self::AfterArray;
                    let cause = "the file ends before the `]` of its array; it may be cut short";
                    return Ok(reject(&**place, line, b"", cause.to_owned()));
                }
                break;
            }
            let length = match text.piece(&mut ValueEnd::default(), copies.is_empty())? {
                Piece::Held(length) => length,
                Piece::Passed(oversize) => return Ok(oversize.reject(&**place, line)),
                Piece::Beyond => break,
            };
            let value = &text.rest()[..length];
            if let Some(cause) = self.misplaced() {
                if !copies.is_empty() {
                    break;
                }
                let rejected = reject(&**place, line, value, cause.to_owned());
                text.advance(length);
                return Ok(rejected);
            }
            remove_spaces(value, &mut compact);
            copies.push(&compact, line);
            text.advance(length);
        }
        Ok(copies.finish(place))
    }

    /// Goes to the start of the next value, and says whether there is one.
    fn pass_punctuation(&mut self, text: &mut Text) -> Result<bool, Failure> {
        loop {
            let gap = text.rest().iter().take_while(|&&b| b.is_ascii_whitespace() || b == b',');
            text.advance(gap.count());
            *self = match (*self, text.rest().first()) {
                (Self::BeforeArray, Some(b'[')) => Self::InArray,
                (Self::InArray, Some(b']')) => Self::AfterArray,
                (_, Some(_)) => return Ok(true),
                (_, None) => {
                    if !text.fill()? {
                        return Ok(false);
                    }
                    continue;
                }
            };
            text.advance(1);
        }
    }

    fn misplaced(self) -> Option<&'static str> {
        matches!(self, Self::BeforeArray | Self::AfterArray).then_some(
            "it is outside the file's array of records; if the file is not one array, set \
             `layout` to \"lines\" or \"values\"",
        )
    }
}

/// Tells the bytes of strings from the others.
#[derive(Default)]
struct Strings {
    open: bool,
    escaped: bool,
}

impl Strings {
    /// Whether the next byte belongs to a string, as its quotes do.
    #[inline]
    fn contain(&mut self, byte: u8) -> bool {
        if !self.open {
            self.open = byte == b'"';
            return self.open;
        }
        // No string spans lines, so a missing quote spoils one record only.
        let ends_line = matches!(byte, b'\n' | b'\r');
        self.open = !ends_line && (self.escaped || byte != b'"');
        self.escaped = !self.escaped && byte == b'\\';
        !ends_line
    }
}

/// Finds the end of a value, which has at least one byte.
#[derive(Default)]
struct ValueEnd {
    strings: Strings,
    depth: u64,
    first: Option<u8>,
    /// The last byte that was no white space.
    last: u8,
}

impl Scanner for ValueEnd {
    fn scan(&mut self, part: &[u8]) -> Option<usize> {
        for (index, &byte) in part.iter().enumerate() {
            let begun = self.first.is_some();
            let first = *self.first.get_or_insert(byte);
            if !self.strings.contain(byte) {
                let ends_scalar = byte.is_ascii_whitespace() || b",[]{}".contains(&byte);
                match byte {
                    _ if self.depth == 0 && begun && ends_scalar => return Some(index),
                    // No member starts so: the object lacks its `}`, and this is the next one.
                    b'{' if self.depth == 1 && first == b'{' && self.last != b':' => {
                        return Some(index);
                    }
                    b'{' | b'[' => self.depth += 1,
                    b'}' | b']' if self.depth <= 1 => return Some(index + 1),
                    b'}' | b']' => self.depth -= 1,
                    _ if byte.is_ascii_whitespace() => continue,
                    _ => {}
                }
            }
            self.last = byte;
        }
        None
    }
}

/// Copies `value` without the white space around its punctuation. Any other is a mistake, and
/// stays so that it is found.
fn remove_spaces(value: &[u8], out: &mut Vec<u8>) {
    let is_punctuation = |byte: &u8| b",:[]{}".contains(byte);
    let mut strings = Strings::default();
    let mut gap = false;
    out.clear();
    for &byte in value {
        let was_open = strings.open;
        if !strings.contain(byte) && !was_open && matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
            gap = true;
            continue;
        }
        if gap && !is_punctuation(&byte) && !out.last().is_some_and(is_punctuation) {
            out.push(b' ');
        }
        gap = false;
        out.push(byte);
    }
}
