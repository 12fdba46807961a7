//! Reading one split of a file.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rillgate_model::{Failure, Place};
use serde_json::json;

use super::FileSource;
use super::place::FilePlace;
use super::position::{Mark, Position};
use crate::format::csv::Csv;
use crate::format::json::Values;
use crate::format::lines::{Lines, pass_line};
use crate::format::{Format, Text};
use crate::{Needs, Read, SplitReader};

pub(super) struct FileReader {
    position: Position,
    /// None once the split is finished.
    open: Option<Open>,
}

struct Open {
    text: Text,
    parser: Parser,
    place: Arc<dyn Place>,
    origin: u64,
}

enum Parser {
    Lines(Lines),
    Values(Values),
    Csv(Csv),
}

impl FileReader {
    pub(super) fn open(
        source: &FileSource,
        position: Position,
        needs: &Needs,
    ) -> Result<Self, Failure> {
        if position.finished {
            return Ok(Self { position, open: None });
        }
        let path = source.location.file(&position.file)?;
        let mut text = Text::open(&path, source.encoding)?;
        let parser = Parser::new(source, &path, &mut text, &position, needs)?;
        let origin = match position.mark {
            Some(mark) => mark.go_to(&mut text).map(|()| mark.origin)?,
            None if position.start == 0 => 0,
            None => {
                // The line that holds the byte before the start belongs to an earlier split.
                text.jump_to((position.start - 1).min(text.file_length()))?;
                pass_line(&mut text, position.end.unwrap_or(u64::MAX))?;
                text.set_line(1);
                text.offset()
            }
        };
        let counts = match origin {
            0 => Arc::default(),
            _ => source.line_counts.lock().entry(position.file.clone()).or_default().clone(),
        };
        let encoding = source.encoding;
        let place = FilePlace { path, encoding, origin, counts, lines_before: OnceLock::new() };
        Ok(Self { position, open: Some(Open { text, parser, place: Arc::new(place), origin }) })
    }
}

impl Parser {
    fn new(
        source: &FileSource,
        path: &Path,
        text: &mut Text,
        position: &Position,
        needs: &Needs,
    ) -> Result<Self, Failure> {
        let lines =
            |keep_blank| Self::Lines(Lines { end: position.end.unwrap_or(u64::MAX), keep_blank });
        Ok(match source.format_of(path)? {
            Format::Lines => lines(true),
            Format::Json if !position.is_whole_file() => lines(false),
            Format::Json => {
                let values = match position.mark {
                    Some(mark) if mark.offset > 0 => mark.values,
                    _ => source.layout_of(text)?.values(),
                };
                values.map_or_else(|| lines(false), Self::Values)
            }
            Format::Csv if !position.is_whole_file() => {
                return Err(Failure::permanent(format!(
                    "{} was begun as lines and cannot go on as CSV; start again with --fresh",
                    path.display()
                )));
            }
            Format::Csv => Self::Csv(
                Csv::new(text, &source.csv, &needs.fields).map_err(|unclear| unclear.failure)?,
            ),
        })
    }
}

impl Open {
    fn mark(&self) -> Mark {
        let values = if let Parser::Values(values) = self.parser { Some(values) } else { None };
        Mark::at(&self.text, self.origin, values)
    }
}

impl SplitReader for FileReader {
    fn read(&mut self, max_records: usize) -> Result<Read, Failure> {
        let Some(Open { text, parser, place, .. }) = &mut self.open else { return Ok(Read::End) };
        let max_records = max_records.max(1);
        let read = match parser {
            Parser::Lines(lines) => lines.read(text, place, max_records),
            Parser::Values(values) => values.read(text, place, max_records),
            Parser::Csv(csv) => csv.read(text, place, max_records),
        }?;
        if matches!(read, Read::End) {
            self.position.mark = self.open.take().map(|open| open.mark());
            self.position.finished = true;
        }
        Ok(read)
    }

    fn position(&self) -> serde_json::Value {
        let mark = self.open.as_ref().map(Open::mark).or(self.position.mark);
        json!(Position { mark, ..self.position.clone() })
    }
}
