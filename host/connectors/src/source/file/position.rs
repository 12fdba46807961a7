//! What a snapshot remembers of a split of a file, and whether the file still fits that.
//!
//! Only what has been read must stay as it was. So a bad line that stopped a job can be mended,
//! and lines can be appended, before the job resumes.

use std::path::Path;

use rillgate_model::Failure;
use serde::{Deserialize, Serialize};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::files::Files;
use super::location::Listed;
use crate::format::csv::Dialect;
use crate::format::json::Values;
use crate::format::parquet::Footer;
use crate::format::{Compression, Facts, Format, Input, Text, whole};
use crate::warnings::warn;
use crate::{Progress, Split};

/// A split holds the records that start from `start` up to `end`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Position {
    /// Relative to the source's base folder.
    pub(super) file: String,
    /// The file's length when it was last listed.
    pub(super) length: u64,
    /// Its [version](Facts::version) then, which spares a second look at a file that has not changed.
    pub(super) version: u64,
    pub(super) start: u64,
    /// None for the last split of a file.
    pub(super) end: Option<u64>,
    /// None until reading has begun.
    pub(super) mark: Option<Mark>,
    pub(super) finished: bool,
}

/// The place between two records where reading goes on.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Mark {
    /// In the file's text or, if it is no text, in records.
    pub(super) offset: u64,
    /// Differs from `offset` in a file that is unpacked or decoded.
    pub(super) file_offset: u64,
    pub(super) fingerprint: u64,
    /// The offset of the line that counts as line 1.
    pub(super) origin: u64,
    pub(super) line: u64,
    /// None for lines, and for what is no text.
    pub(super) syntax: Option<Syntax>,
}

/// What a reader must know to go on in the middle of a text.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Syntax {
    Json(Values),
    Csv(Dialect),
}

/// How a file compares with the one in which a mark was set, up to that mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    Same,
    /// It ends before the mark.
    Shorter,
    Other,
}

impl Position {
    /// Cuts a file into `count` splits of about equal size.
    pub(super) fn cut(file: &Listed, count: u64) -> impl Iterator<Item = Self> {
        let size = file.facts.length / count;
        (0..count).map(move |index| Self {
            start: index * size,
            end: (index + 1 < count).then_some((index + 1) * size),
            ..Self::unread(file)
        })
    }

    pub(super) fn unread(file: &Listed) -> Self {
        Self {
            file: file.name.clone(),
            length: file.facts.length,
            version: file.facts.version(),
            start: 0,
            end: None,
            mark: None,
            finished: false,
        }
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

    /// Checks a restored position against its file, and takes in what has been appended.
    pub(super) fn revisit(&mut self, files: &Files, facts: Facts) -> Result<(), Failure> {
        // Only plain text on this machine is cheap enough to look into in any case.
        let (format, is_unchanged) =
            (files.format_of(&self.file)?, facts.version() == self.version);
        match self.mark {
            None => self.finished = false,
            Some(_) if is_unchanged && !(files.location.is_local() && format.is_text()) => {}
            Some(mark) => {
                let input = files.open(&self.file)?;
                if !format.is_text() {
                    mark.fit(files, format, &input)?.require(input.path())?;
                    self.finished &= mark.offset > 0;
                } else if !is_unchanged || Compression::of(&input).is_none() {
                    self.revisit_text(mark, files.text(input)?)?;
                }
            }
        }
        if self.end.is_none() && facts.length < self.length {
            let (path, lost) = (files.location.path_of(&self.file), self.length - facts.length);
            let path = path.display();
            warn(format_args!(
                "{path} has lost {lost} bytes in the part that had not been read yet"
            ));
        }
        self.note(facts);
        Ok(())
    }

    fn revisit_text(&mut self, mark: Mark, mut text: Text) -> Result<(), Failure> {
        mark.go_to(&mut text)?.require(text.path())?;
        if self.finished && self.end.is_none() && !text.hold(2)?.is_empty() {
            if text.is_within_line() && !text.pass_line_break() {
                return Err(changed(text.path(), "has had its last line extended"));
            }
            self.mark = Some(Mark::at(&text, mark.origin, mark.syntax));
            self.finished = false;
        }
        Ok(())
    }

    pub(super) fn note(&mut self, facts: Facts) {
        (self.length, self.version) = (facts.length, facts.version());
    }
}

impl Mark {
    pub(super) fn at(text: &Text, origin: u64, syntax: Option<Syntax>) -> Self {
        Self {
            offset: text.offset(),
            file_offset: text.file_offset(),
            fingerprint: text.fingerprint(),
            origin,
            line: text.line(),
            syntax,
        }
    }

    /// Before the row numbered `row`, counted from 0.
    pub(super) fn at_row(footer: &Footer, row: u64) -> Self {
        let (file_offset, fingerprint) = (footer.offset_of(row), footer.fingerprint);
        Self { offset: row, file_offset, fingerprint, ..Self::default() }
    }

    /// After a file that is one record.
    pub(super) fn after(content: &[u8], length: u64) -> Self {
        let fingerprint = xxh3_64_with_seed(content, length);
        Self { offset: 1, file_offset: length, fingerprint, ..Self::default() }
    }

    /// Moves a text from its start to this mark, or to its end if that comes first.
    pub(super) fn go_to(&self, text: &mut Text) -> Result<Fit, Failure> {
        if !text.jump_to(self.offset)? {
            return Ok(Fit::Shorter);
        }
        // No line is shorter than a byte, whatever a damaged snapshot says.
        text.set_line(self.line.min(self.offset + 1));
        Ok(self.compare(text.fingerprint()))
    }

    pub(super) fn fit(&self, files: &Files, format: Format, input: &Input) -> Result<Fit, Failure> {
        match format {
            Format::Parquet => Ok(self.compare(Footer::read(input)?.fingerprint)),
            Format::Bytes => {
                Ok(self.compare(Self::after(&whole::content(input)?, input.length()).fingerprint))
            }
            _ => self.go_to(&mut files.text(input.clone())?),
        }
    }

    pub(super) fn compare(&self, fingerprint: u64) -> Fit {
        // A file that was empty may have gained a byte-order mark.
        if self.offset == 0 || fingerprint == self.fingerprint { Fit::Same } else { Fit::Other }
    }
}

impl Fit {
    /// Fails unless the file at `path` is the same.
    pub(super) fn require(self, path: &Path) -> Result<(), Failure> {
        match self {
            Self::Same => Ok(()),
            Self::Shorter => Err(changed(path, "has been truncated")),
            Self::Other => Err(changed(path, "has been changed or replaced")),
        }
    }
}

fn changed(path: &Path, how: &str) -> Failure {
    Failure::permanent(format!(
        "{} {how} since the job read from it; put the old file back and give new data a new \
         name, or start again with --fresh",
        path.display()
    ))
}
