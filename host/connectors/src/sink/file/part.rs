//! The names of output files.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Seat;

/// The output of one subtask between two barriers. Its text form is its published name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Part {
    pub(super) owner: String,
    pub(super) attempt: u64,
    pub(super) subtask: usize,
    pub(super) sequence: u64,
    pub(super) extension: String,
}

impl Part {
    pub(super) fn first(seat: &Seat, extension: &str) -> Self {
        let Seat { owner, attempt, subtask, .. } = *seat;
        Self { owner: owner.into(), attempt, subtask, sequence: 0, extension: extension.into() }
    }

    pub(super) fn parse(name: &str) -> Option<Self> {
        let (stem, extension) = name.strip_prefix("part-")?.split_once('.')?;
        // From the right, as an owner may hold `-` and digits.
        let mut pieces = stem.rsplitn(4, '-');
        let part = Self {
            sequence: pieces.next()?.parse().ok()?,
            subtask: pieces.next()?.parse().ok()?,
            attempt: pieces.next()?.parse().ok()?,
            owner: pieces.next()?.to_owned(),
            extension: extension.to_owned(),
        };
        (!name.contains(['/', '\\']) && part.to_string() == name).then_some(part)
    }

    /// The part that a hidden file with the given ending belongs to.
    pub(super) fn parse_hidden(name: &str, ending: Hidden) -> Option<Self> {
        Self::parse(name.strip_prefix('.')?.strip_suffix(ending.text())?)
    }

    pub(super) fn hidden(&self, ending: Hidden) -> String {
        format!(".{self}{}", ending.text())
    }
}

/// The kinds of hidden file that a part can have.
#[derive(Debug, Clone, Copy)]
pub(super) enum Hidden {
    /// Exactly-once: the part itself, until it is published.
    Pending,
    /// At-least-once: an empty sign that the visible part may end in half a line.
    Open,
}

impl Hidden {
    fn text(self) -> &'static str {
        match self {
            Self::Pending => ".pending",
            Self::Open => ".open",
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { owner, attempt, subtask, sequence, extension } = self;
        write!(f, "part-{owner}-{attempt:08}-{subtask:03}-{sequence:010}.{extension}")
    }
}

impl From<Part> for String {
    fn from(part: Part) -> Self {
        part.to_string()
    }
}

impl TryFrom<String> for Part {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::parse(&name).ok_or_else(|| format!("`{name}` is not the name of an output file"))
    }
}
