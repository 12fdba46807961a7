//! Mistakes in a job, each with the place where it was written.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// A text that holds settings: a job file, or one `--set` flag.
#[derive(Debug, PartialEq, Eq)]
pub struct Document {
    /// What to call it in a message.
    pub name: String,
    /// Its content.
    pub text: String,
    /// The folder that its paths are relative to.
    pub folder: PathBuf,
}

impl Document {
    /// Reads UTF-8, or what a byte-order mark announces, such as PowerShell writes.
    pub fn decode(name: &str, bytes: &[u8], folder: PathBuf) -> Result<Self, JobError> {
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
        if is_damaged && let Some(line) = text.lines().position(|line| line.contains('\u{fffd}')) {
            let error = JobError::new(format!("line {} of {name} is not UTF-8 text", line + 1));
            return Err(error.help("save the file as UTF-8"));
        }
        Ok(Self { name: name.to_owned(), text: text.into_owned(), folder })
    }
}

/// A stretch of a [`Document`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spot {
    /// The text.
    pub document: Arc<Document>,
    /// Byte offsets in it.
    pub span: Range<usize>,
}

impl Spot {
    /// The line on which it starts, from 1.
    pub fn line(&self) -> usize {
        let before = self.document.text.bytes().take(self.span.start);
        1 + before.filter(|&byte| byte == b'\n').count()
    }

    /// A mistake at this spot.
    pub fn error(&self, message: impl Into<String>) -> JobError {
        JobError { message: message.into(), spot: Some(self.clone()), help: None }
    }
}

/// A mistake in a job, found before it runs.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct JobError {
    /// What is wrong.
    pub message: String,
    /// Where, if one place is to blame.
    pub spot: Option<Spot>,
    /// What to do about it.
    pub help: Option<String>,
}

impl JobError {
    /// A mistake that belongs to no one line.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), spot: None, help: None }
    }

    /// Adds the way out.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Adds the valid name nearest to `given`, or all of them if none is near.
    pub fn suggest<'a>(self, given: &str, valid: impl IntoIterator<Item = &'a str>) -> Self {
        let valid: Vec<&str> = valid.into_iter().collect();
        match nearest(given, valid.iter().copied()) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None if valid.is_empty() => self,
            None => self.help(format!("expected one of `{}`", valid.join("`, `"))),
        }
    }
}

impl fmt::Display for JobError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(spot) = &self.spot {
            write!(f, "{}:{}: ", spot.document.name, spot.line())?;
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

/// The valid name of which `given` is most likely a slip, if any is close.
pub fn nearest<'a>(given: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given: String = given.chars().take(100).flat_map(char::to_lowercase).collect();
    let score = |name: &str| {
        // Jaro's measure misses two swapped letters in a short name.
        let is_swap = name.len() == 3 && strsim::osa_distance(&given, name) == 1;
        strsim::jaro(&given, name).max(if is_swap { 0.75 } else { 0.0 })
    };
    let scored = valid.into_iter().map(|name| (score(&name.to_lowercase()), name));
    scored
        .filter(|(score, _)| *score > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
