//! TOML, JSON and `--set` flags, each into a tree of settings.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use jiter::{Jiter, JiterError, Peek};
use toml::Spanned;
use toml::de::DeValue;

use super::tree::{Entry, Value};
use super::{Document, JobError, Setting, Spot};
use crate::fields::{Field, read_number};

/// The size of the largest job file.
pub const MAX_JOB_BYTES: usize = 1 << 20;

/// The name of a document that is one flag.
pub(super) const FLAG: &str = "--set";

const MAX_DEPTH: usize = 64;

const BYTE_ORDER_MARK: char = '\u{feff}';

impl Setting {
    /// Reads a job file: JSON if it is named so or opens with a brace, else TOML.
    pub fn parse(mut document: Document) -> Result<Self, JobError> {
        if document.text.len() > MAX_JOB_BYTES {
            let name = &document.name;
            return Err(JobError::new(format!(
                "{name} is larger than a job file's limit of 1 MiB"
            )));
        }
        if document.text.starts_with(BYTE_ORDER_MARK) {
            document.text.remove(0);
        }
        let reader = Reader { document: Arc::new(document), offset: 0 };
        let text = &reader.document.text;
        if reader.document.name.ends_with(".json") || text.trim_start().starts_with('{') {
            let mut parser = Jiter::new(text.as_bytes());
            let root = reader.json(&mut parser, 0)?;
            return reader.valid_json(parser.finish()).map(|()| root);
        }
        let table = toml::de::DeTable::parse(text).map_err(|error| {
            let spot = reader.spot(error.span().unwrap_or_default());
            let error = spot.error(format!("this is not valid TOML: {}", error.message()));
            if error.message.contains("escape") || error.message.contains("unicode") {
                return error.help("write a path with forward slashes, or between single quotes");
            }
            error
        })?;
        reader.toml(Spanned::new(0..0, DeValue::Table(table.into_inner())), 0)
    }

    /// Applies `path.in.job=value`. The value is TOML if it can be read so, else plain text. Paths
    /// in it are relative to `folder`.
    pub fn apply_override(&mut self, flag: &str, folder: &Path) -> Result<(), JobError> {
        let document =
            Document { name: FLAG.to_owned(), text: flag.to_owned(), folder: folder.to_owned() };
        let mut reader = Reader { document: Arc::new(document), offset: 0 };
        let parts = flag.split_once('=').filter(|(path, _)| path.split('.').count() <= MAX_DEPTH);
        let Some((path, text)) = parts else {
            return Err(reader.spot(0..flag.len()).error("expected path.in.job=value"));
        };
        let mut keys = Vec::new();
        for key in path.split('.') {
            keys.push((key.trim().to_owned(), reader.spot(0..key.len())));
            reader.offset += key.len() + 1;
        }
        let setting = match DeValue::parse(text) {
            Ok(value) => reader.toml(value, keys.len())?,
            Err(_) => {
                Self { value: Value::Text(text.to_owned()), spot: reader.spot(0..text.len()) }
            }
        };
        self.set(&keys, setting)
    }
}

struct Reader {
    document: Arc<Document>,
    /// Where the text being parsed starts in the document.
    offset: usize,
}

impl Reader {
    fn spot(&self, span: Range<usize>) -> Spot {
        let span = span.start + self.offset..span.end + self.offset;
        Spot { document: self.document.clone(), span }
    }

    fn check_depth(&self, depth: usize, at: usize) -> Result<(), JobError> {
        if depth > MAX_DEPTH {
            let message = format!("this nests deeper than the limit of {MAX_DEPTH} levels");
            return Err(self.spot(at..at).error(message));
        }
        Ok(())
    }

    fn toml(&self, spanned: Spanned<DeValue>, depth: usize) -> Result<Setting, JobError> {
        self.check_depth(depth, spanned.span().start)?;
        let spot = self.spot(spanned.span());
        let out_of_range = || spot.error("this number is out of range");
        let value = match spanned.into_inner() {
            DeValue::String(text) => Value::Text(text.into_owned()),
            DeValue::Boolean(value) => Value::Bool(value),
            DeValue::Datetime(_) => Value::Text(self.document.text[spot.span.clone()].to_owned()),
            DeValue::Integer(int) => Value::Int(
                i64::from_str_radix(int.as_str(), int.radix()).map_err(|_| out_of_range())?,
            ),
            DeValue::Float(float) => {
                let finite = float.as_str().parse().ok().filter(|value: &f64| value.is_finite());
                Value::Float(finite.ok_or_else(out_of_range)?)
            }
            DeValue::Array(items) => Value::List(
                items
                    .into_iter()
                    .map(|item| self.toml(item, depth + 1))
                    .collect::<Result<_, _>>()?,
            ),
            DeValue::Table(table) => {
                let entries = table.into_iter().map(|(key, value)| {
                    let spot = self.spot(key.span());
                    Ok(Entry {
                        key: key.into_inner().into_owned(),
                        spot,
                        setting: self.toml(value, depth + 1)?,
                    })
                });
                Value::Table(entries.collect::<Result<_, JobError>>()?)
            }
        };
        Ok(Setting { value, spot })
    }

    fn valid_json<T>(&self, result: Result<T, JiterError>) -> Result<T, JobError> {
        result.map_err(|error| {
            let at = self.document.text.floor_char_boundary(error.index);
            self.spot(at..at).error(format!("this is not valid JSON: {}", error.error_type))
        })
    }

    fn json(&self, parser: &mut Jiter, depth: usize) -> Result<Setting, JobError> {
        let peek = self.valid_json(parser.peek())?;
        let start = parser.current_index();
        self.check_depth(depth, start)?;
        let value = match peek {
            Peek::Null => self.valid_json(parser.known_null()).map(|()| Value::Null)?,
            Peek::True | Peek::False => Value::Bool(self.valid_json(parser.known_bool(peek))?),
            Peek::String => Value::Text(self.valid_json(parser.known_str())?.to_owned()),
            Peek::Array => {
                let mut items = Vec::new();
                let mut next = self.valid_json(parser.known_array())?;
                while next.is_some() {
                    items.push(self.json(parser, depth + 1)?);
                    next = self.valid_json(parser.array_step())?;
                }
                Value::List(items)
            }
            Peek::Object => Value::Table(self.json_entries(parser, depth)?),
            _ => match read_number(self.valid_json(parser.known_number_bytes(peek))?) {
                Field::Int(value) => Value::Int(value),
                Field::Float(value) => Value::Float(value),
                _ => return Err(self.spot(start..start).error("this number is out of range")),
            },
        };
        Ok(Setting { value, spot: self.spot(start..parser.current_index()) })
    }

    fn json_entries(&self, parser: &mut Jiter, depth: usize) -> Result<Vec<Entry>, JobError> {
        let (mut entries, mut seen) = (Vec::new(), HashSet::new());
        let mut before = parser.current_index();
        let mut next = self.valid_json(parser.known_object())?.map(str::to_owned);
        while let Some(key) = next {
            let quote = self.document.text[before..].find('"').unwrap_or_default();
            let spot = self.spot(before + quote..parser.current_index() - 1);
            if !seen.insert(key.clone()) {
                return Err(spot.error(format!("`{key}` is given twice")));
            }
            entries.push(Entry { key, spot, setting: self.json(parser, depth + 1)? });
            before = parser.current_index();
            next = self.valid_json(parser.next_key())?.map(str::to_owned);
        }
        Ok(entries)
    }
}
