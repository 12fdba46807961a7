//! Reading one split of a file of text.

use std::sync::Arc;
use std::time::Duration;

use rillgate_model::{Failure, Place};

use super::files::Files;
use super::hive;
use super::place::{LaterLines, LinesOf};
use super::position::{Mark, Position, Syntax};
use super::reader::Manner;
use crate::Read;
use crate::format::csv::{Csv, Given};
use crate::format::json::{Layout, Values};
use crate::format::lines::{Lines, pass_extension, pass_line};
use crate::format::{Format, Input, Text};

pub(super) struct TextReader {
    text: Text,
    parser: Parser,
    place: Arc<dyn Place>,
    origin: u64,
    /// Whether it goes on within a line whose start was taken for a whole record.
    is_extended: bool,
    linger: Duration,
}

enum Parser {
    Lines(Lines),
    Values(Values),
    Csv(Csv),
}

impl TextReader {
    /// None if too little has been written to tell how the file is laid out.
    pub(super) fn open(
        files: &Arc<Files>,
        input: Input,
        position: &Position,
        manner: Manner,
    ) -> Result<Option<Self>, Failure> {
        let path = input.path().to_owned();
        let mut text = files.text(input)?;
        if manner.may_grow {
            text.allow_growth();
            if position.mark.is_none() && is_undecided(files, &mut text, manner.format)? {
                return Ok(None);
            }
        }
        let parser = Parser::new(files, &mut text, position, manner)?;
        let origin = match position.mark {
            Some(mark) => mark.go_to(&mut text)?.require(&path).map(|()| mark.origin)?,
            None if position.start == 0 => 0,
            None => {
                // The line that holds the byte before the start belongs to an earlier split.
                text.jump_to((position.start - 1).min(position.length))?;
                pass_line(&mut text, position.end.unwrap_or(u64::MAX))?;
                text.set_line(1);
                text.offset()
            }
        };
        let is_extended = position.mark.is_some()
            && position.end.is_none()
            && !matches!(parser, Parser::Values(_))
            && text.is_within_line();
        let place: Arc<dyn Place> = match origin {
            0 => Arc::new(LinesOf(path)),
            _ => Arc::new(LaterLines::new(files.clone(), position.file.clone(), path, origin)),
        };
        let linger =
            if matches!(parser, Parser::Lines(_)) { manner.linger } else { Duration::ZERO };
        Ok(Some(Self { text, parser, place, origin, is_extended, linger }))
    }

    pub(super) fn mark(&self) -> Mark {
        let syntax = match &self.parser {
            Parser::Lines(_) => None,
            Parser::Values(values) => Some(Syntax::Json(*values)),
            Parser::Csv(csv) => csv.dialect().map(Syntax::Csv),
        };
        Mark::at(&self.text, self.origin, syntax)
    }

    /// Notes in `position` how far the file has grown.
    pub(super) fn read(&mut self, most: usize, position: &mut Position) -> Result<Read, Failure> {
        loop {
            let read = self.read_written(most)?;
            if !matches!(read, Read::End) || self.linger.is_zero() {
                return Ok(read);
            }
            match self.text.look_again()? {
                Some((facts, true)) => position.note(facts),
                Some((facts, false)) if facts.age() < self.linger => return Ok(Read::Pending),
                _ => return Ok(Read::End),
            }
            self.is_extended = self.text.is_within_line();
        }
    }

    fn read_written(&mut self, max_records: usize) -> Result<Read, Failure> {
        let Self { text, parser, place, is_extended, .. } = self;
        text.expect_record();
        if std::mem::take(is_extended)
            && let Some(read) = pass_extension(text, &**place)?
        {
            return Ok(read);
        }
        match parser {
            Parser::Lines(lines) => lines.read(text, place, max_records),
            Parser::Values(values) => values.read(text, place, max_records),
            Parser::Csv(csv) => csv.read(text, place, max_records),
        }
    }
}

fn is_undecided(files: &Files, text: &mut Text, format: Format) -> Result<bool, Failure> {
    match format {
        Format::Json if files.layout.is_none() => Layout::is_undecided(text),
        Format::Csv => Csv::is_undecided(text, &files.csv),
        _ => Ok(false),
    }
}

impl Parser {
    fn new(
        files: &Files,
        text: &mut Text,
        position: &Position,
        manner: Manner,
    ) -> Result<Self, Failure> {
        let lines =
            |keep_blank| Self::Lines(Lines { end: position.end.unwrap_or(u64::MAX), keep_blank });
        let begun = position.mark.filter(|mark| mark.offset > 0).map(|mark| mark.syntax);
        Ok(match manner.format {
            Format::Json if !position.is_whole_file() => lines(false),
            Format::Json => {
                let values = match begun {
                    Some(Some(Syntax::Json(values))) => Some(values),
                    Some(_) => None,
                    None => files.layout_of(text)?.values(),
                };
                values.map_or_else(|| lines(false), Self::Values)
            }
            Format::Csv if !position.is_whole_file() => {
                return Err(Failure::permanent(format!(
                    "{} was begun as lines and cannot go on as CSV; start again with --fresh",
                    text.path().display()
                )));
            }
            Format::Csv => {
                let known = if let Some(Some(Syntax::Csv(it))) = begun { Some(it) } else { None };
                let added = &hive::members(files, &position.file)?;
                let given = Given { settings: &files.csv, fields: manner.fields, added };
                Self::Csv(Csv::new(text, given, known).map_err(|unclear| unclear.failure)?)
            }
            _ => lines(true),
        })
    }
}
