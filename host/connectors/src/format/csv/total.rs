//! The row of totals with which a spreadsheet often ends. Read as a record, it doubles each sum.

use rillgate_model::Failure;

use super::row::Cell;
use crate::format::Text;

pub(super) const LOOKS_LIKE_TOTALS: &str =
    "this last row looks like totals, not like a record; set `total_row` to \"skip\" or \"keep\"";

const LABELS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// A row counts as the last if at most so many bytes of empty rows follow it.
const TAIL_BYTES: usize = 4 << 10;

/// What becomes of such a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum TotalRow {
    #[default]
    Reject,
    Skip,
    Keep,
}

impl TotalRow {
    pub(super) const WORDS: [(&str, Self); 2] = [("skip", Self::Skip), ("keep", Self::Keep)];

    /// What becomes of the row in the next `length` bytes of `text`. Any other row is kept.
    pub(super) fn judge(
        self,
        text: &mut Text,
        length: usize,
        cells: &[Cell],
    ) -> Result<Self, Failure> {
        let [first, _, ..] = cells else { return Ok(Self::Keep) };
        let label = first.bytes(text.rest()).trim_ascii();
        let label = label.strip_suffix(b":").unwrap_or(label);
        if !LABELS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(label)) {
            return Ok(Self::Keep);
        }
        let tail = &text.hold(length + TAIL_BYTES)?[length..];
        let is_last = tail.len() < TAIL_BYTES && !tail.iter().any(u8::is_ascii_alphanumeric);
        Ok(if is_last { self } else { Self::Keep })
    }
}
