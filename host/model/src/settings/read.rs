//! Typed reads of settings. No message here quotes a value, which may be a secret.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::parse::FLAG;
use super::tree::{Entry, Value};
use super::{JobError, Setting, Spot};

/// Longer than any use, and short enough that adding it to a time cannot overflow.
const MAX_DURATION: Duration = Duration::from_secs(1000 * 31_557_600);

impl Setting {
    fn expected(&self, what: &str) -> JobError {
        let found = match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Int(_) | Value::Float(_) => "a number",
            Value::Text(_) | Value::Secret(_) => "text",
            Value::List(_) => "a list",
            Value::Table(_) => "a table",
        };
        self.error(format!("expected {what}, but this is {found}"))
    }

    /// A string. A shell removes quotes, so a flag's number or boolean also serves as one.
    pub fn text(&self) -> Result<&str, JobError> {
        match &self.value {
            Value::Text(text) => Ok(text),
            Value::Secret(secret) => Ok(&secret.text),
            Value::Bool(_) | Value::Int(_) | Value::Float(_) if self.spot.document.name == FLAG => {
                Ok(&self.spot.document.text[self.spot.span.clone()])
            }
            _ => Err(self.expected("text in quotes")),
        }
    }

    /// `true` or `false`.
    pub fn flag(&self) -> Result<bool, JobError> {
        match self.value {
            Value::Bool(value) => Ok(value),
            _ => Err(self.expected("true or false")),
        }
    }

    /// A whole number within `range`.
    pub fn integer(&self, range: RangeInclusive<i64>) -> Result<i64, JobError> {
        match self.value {
            Value::Int(value) if range.contains(&value) => Ok(value),
            Value::Int(_) | Value::Float(_) => Err(self.error(match range.into_inner() {
                (least, i64::MAX) => format!("expected a whole number of at least {least}"),
                (least, most) => format!("expected a whole number from {least} to {most}"),
            })),
            _ => Err(self.expected("a whole number")),
        }
    }

    /// A number above zero.
    pub(crate) fn positive_number(&self) -> Result<f64, JobError> {
        match self.value {
            Value::Int(value) if value > 0 => Ok(value as f64),
            Value::Float(value) if value > 0.0 => Ok(value),
            Value::Int(_) | Value::Float(_) => Err(self.error("expected a number above zero")),
            _ => Err(self.expected("a number")),
        }
    }

    /// A length of time, such as `"500ms"` or `"1h 30m"`.
    pub fn duration(&self) -> Result<Duration, JobError> {
        const WANTED: &str = "a duration such as \"500ms\", \"10s\", \"5m\", \"1h\" or \"1d\"";
        let text = self.text().map_err(|_| self.expected(WANTED))?;
        // Case is ignored, but `5M` may as well be months as minutes. A month has no fixed length.
        let is_month = |unit: &str| unit == "M" || unit.to_lowercase().starts_with("month");
        let ambiguous = text.split(|c: char| !c.is_alphabetic()).any(is_month);
        match parse_duration(&text.trim().to_lowercase()) {
            Some(duration) if duration > MAX_DURATION => {
                Err(self.error("this is over 1,000 years"))
            }
            Some(duration) if !ambiguous => Ok(duration),
            _ => Err(self.error(format!("expected {WANTED}"))),
        }
    }

    /// A length of time of at least a millisecond.
    pub fn positive_duration(&self) -> Result<Duration, JobError> {
        let duration = self.duration()?;
        if duration < Duration::from_millis(1) {
            return Err(self.error("expected a duration of at least \"1ms\""));
        }
        Ok(duration)
    }

    /// A number of bytes within `range`, such as `"256MiB"`.
    pub fn size(&self, range: RangeInclusive<u64>) -> Result<u64, JobError> {
        let bytes = match self.value {
            Value::Int(bytes) => u64::try_from(bytes).ok(),
            _ => self.text().ok().and_then(|text| text.parse().ok()).map(|bytesize::ByteSize(n)| n),
        };
        bytes.filter(|bytes| range.contains(bytes)).ok_or_else(|| {
            let [least, most] = [range.start(), range.end()].map(|&n| bytesize::ByteSize(n));
            self.error(format!("expected a size such as \"64MiB\", from {least} to {most}"))
        })
    }

    /// A path, resolved against the folder of the text that gave it.
    pub fn path(&self) -> Result<PathBuf, JobError> {
        match self.text()? {
            "" => Err(self.error("expected a path, but this is empty")),
            path if Path::new(path).starts_with("~") => {
                Err(self.error("only a shell knows `~` for a home folder; write the whole path"))
            }
            path => {
                Ok(self.spot.document.folder.join(
                    path.strip_prefix("./").map_or(path, |rest| rest.trim_start_matches('/')),
                ))
            }
        }
    }

    /// One of some words, in any letter case and with `-` or `_`.
    pub fn choice<T: Clone>(&self, choices: &[(&str, T)]) -> Result<T, JobError> {
        let given = self.text()?.to_lowercase().replace('_', "-");
        let chosen = choices.iter().find(|(word, _)| *word == given);
        chosen.map(|(_, value)| value.clone()).ok_or_else(|| {
            let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
            let error = self.error(format!("expected one of \"{}\"", words.join("\", \"")));
            let near = super::nearest(&given, words);
            error.suggest(&given, near)
        })
    }

    /// The items of a list, or this one value as if it were in a list.
    pub fn one_or_more(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// Whether this is a number.
    pub fn is_number(&self) -> bool {
        matches!(self.value, Value::Int(_) | Value::Float(_))
    }

    /// Whether this came from the environment.
    pub fn is_secret(&self) -> bool {
        matches!(self.value, Value::Secret(_))
    }

    /// Whether this is a table.
    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    /// A table whose keys the user chooses.
    pub fn open_table(&self) -> Result<Table<'_>, JobError> {
        match &self.value {
            Value::Table(entries) => Ok(Table { entries, spot: &self.spot }),
            _ => Err(self.expected("a table")),
        }
    }

    /// A table that has no other keys than `allowed`.
    pub fn table(&self, allowed: &[&str]) -> Result<Table<'_>, JobError> {
        let table = self.open_table()?;
        match table.entries.iter().find(|entry| !allowed.contains(&entry.key.as_str())) {
            Some(Entry { key, spot, .. }) => Err(spot
                .error(format!("unknown key `{key}`"))
                .suggest(key, allowed.iter().copied())),
            None => Ok(table),
        }
    }
}

/// Adds the terms up itself, as `humantime` panics on a sum that just overflows.
fn parse_duration(text: &str) -> Option<Duration> {
    let same_term = |a: &u8, b: &u8| !b.is_ascii_digit() || matches!(a, b'0'..=b'9' | b'.');
    let terms = text.as_bytes().chunk_by(same_term);
    let lengths = terms.map(|term| humantime::parse_duration(str::from_utf8(term).ok()?).ok());
    lengths.reduce(|sum, term| Some(sum?.saturating_add(term?)))?
}

/// A table of settings.
#[derive(Debug, Clone, Copy)]
pub struct Table<'a> {
    entries: &'a [Entry],
    spot: &'a Spot,
}

impl<'a> Table<'a> {
    /// The setting under `key`.
    pub fn get(&self, key: &str) -> Option<&'a Setting> {
        self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.setting)
    }

    /// The setting under `key`, which must be there.
    pub fn required(&self, key: &str) -> Result<&'a Setting, JobError> {
        self.get(key).ok_or_else(|| self.spot.error(format!("`{key}` is missing here")))
    }

    /// Reads the setting under `key`, if it is there: `table.read("path", Setting::path)`.
    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&'a Setting) -> Result<T, JobError>,
    ) -> Result<Option<T>, JobError> {
        self.get(key).map(read).transpose()
    }

    /// Each key, the place of that key, and its setting, in the order written.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, &'a Spot, &'a Setting)> {
        self.entries.iter().map(|entry| (entry.key.as_str(), &entry.spot, &entry.setting))
    }
}
