//! What a snapshot remembers of a split of a file, and whether the file still fits that.
//!
//! Only what has been read must stay as it was. So a bad line that stopped a job can be mended,
//! and lines can be appended, before the job resumes.

use rillgate_model::Failure;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::format::Text;
use crate::format::json::Values;
use crate::{Progress, Split};

/// A split holds the records that start from `start` up to `end`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Position {
    /// Relative to the source's base folder.
    pub(super) file: String,
    /// The file's length when it was last listed.
    pub(super) length: u64,
    pub(super) start: u64,
    /// None for the last split of a file.
    pub(super) end: Option<u64>,
    /// None until reading has begun.
    pub(super) mark: Option<Mark>,
    pub(super) finished: bool,
}

/// The place between two records where reading goes on.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mark {
    pub(super) offset: u64,
    /// Differs from `offset` in a file that is decoded.
    pub(super) file_offset: u64,
    pub(super) fingerprint: u64,
    /// The offset of the line that counts as line 1.
    pub(super) origin: u64,
    pub(super) line: u64,
    /// Only for JSON that is not in lines.
    pub(super) values: Option<Values>,
}

impl Position {
    /// Cuts a file into `count` splits of about equal size.
    pub(super) fn cut(file: &str, length: u64, count: u64) -> impl Iterator<Item = Self> {
        let size = length / count;
        (0..count).map(move |index| Self {
            file: file.to_owned(),
            length,
            start: index * size,
            end: (index + 1 < count).then_some((index + 1) * size),
            mark: None,
            finished: false,
        })
    }

    pub(super) fn is_whole_file(&self) -> bool {
        self.start == 0 && self.end.is_none()
    }

    pub(super) fn to_split(&self) -> Split {
        // No other file can have such a name, as this file is no folder.
        let part = if self.is_whole_file() { String::new() } else { format!("/@{}", self.start) };
        Split { id: format!("{}{part}", self.file), position: json!(self) }
    }

    pub(super) fn progress(&self) -> Progress {
        let total = self.end.unwrap_or(self.length).saturating_sub(self.start);
        let read = self.mark.map_or(0, |mark| mark.file_offset.saturating_sub(self.start));
        Progress { done: if self.finished { total } else { read.min(total) }, total }
    }

    /// Checks a restored position against the file's text, and takes in what has been appended.
    pub(super) fn revisit(&mut self, mut text: Text) -> Result<(), Failure> {
        if let Some(mark) = &mut self.mark {
            mark.go_to(&mut text)?;
            if self.finished && self.end.is_none() && !text.hold(2)?.is_empty() {
                if text.is_within_line() && !text.pass_line_break() {
                    return Err(changed(&text, "has had its last line extended"));
                }
                *mark = Mark::at(&text, mark.origin, mark.values);
                self.finished = false;
            }
        }
        let length = text.file_length();
        if self.end.is_none() && length < self.length {
            let (path, lost) = (text.path().display(), self.length - length);
            tracing::warn!("{path} has lost {lost} bytes in the part that had not been read yet");
        }
        self.length = length;
        Ok(())
    }
}

impl Mark {
    pub(super) fn at(text: &Text, origin: u64, values: Option<Values>) -> Self {
        Self {
            offset: text.offset(),
            file_offset: text.file_offset(),
            fingerprint: text.fingerprint(),
            origin,
            line: text.line(),
            values,
        }
    }

    /// Moves a text from its start to this mark, if it is still the same text.
    pub(super) fn go_to(&self, text: &mut Text) -> Result<(), Failure> {
        if !text.jump_to(self.offset)? {
            return Err(changed(text, "has been truncated"));
        }
        // A file that was empty may have gained a byte-order mark.
        if self.offset > 0 && text.fingerprint() != self.fingerprint {
            return Err(changed(text, "has been changed or replaced"));
        }
        text.set_line(self.line);
        Ok(())
    }
}

fn changed(text: &Text, how: &str) -> Failure {
    Failure::permanent(format!(
        "{} {how} since the job read from it; put the old file back and give new data a new \
         name, or start again with --fresh",
        text.path().display()
    ))
}
