//! Reading one split of a file.

use std::sync::Arc;
use std::time::Duration;

use rillgate_model::{Failure, Place};
use serde_json::json;

use super::files::Files;
use super::hive;
use super::place::{RowsOf, WholeOf};
use super::position::{Mark, Position};
use super::text_reader::TextReader;
use crate::format::parquet::{Footer, Parquet};
use crate::format::{Format, Input, whole};
use crate::{Read, SplitReader};

pub(super) struct FileReader {
    position: Position,
    /// None once there is no more to read.
    open: Option<Open>,
}

enum Open {
    Text(Box<TextReader>),
    Parquet(Box<Parquet>, Arc<dyn Place>),
    Whole(Input),
}

/// How a file is to be read.
#[derive(Clone, Copy)]
pub(super) struct Manner<'a> {
    pub(super) format: Format,
    /// The job's spellings of the names of columns.
    pub(super) fields: &'a [String],
    /// Whether a record that only the file's end would end is left for later.
    pub(super) may_grow: bool,
    /// For how long after its last write a file of lines stays open, for lines that are yet to come.
    pub(super) linger: Duration,
}

impl FileReader {
    pub(super) fn open(
        files: &Arc<Files>,
        position: Position,
        fields: &[String],
    ) -> Result<Self, Failure> {
        if position.finished {
            return Ok(Self { position, open: None });
        }
        let format = files.format_of(&position.file)?;
        let manner = Manner { format, fields, may_grow: false, linger: Duration::ZERO };
        Self::of(files, files.open(&position.file)?, position, manner)
    }

    pub(super) fn of(
        files: &Arc<Files>,
        input: Input,
        mut position: Position,
        manner: Manner,
    ) -> Result<Self, Failure> {
        position.note(input.facts());
        let open = match manner.format {
            Format::Bytes => position.mark.is_none().then_some(Open::Whole(input)),
            Format::Parquet => Some(open_parquet(files, input, &position)?),
            _ => TextReader::open(files, input, &position, manner)?.map(Box::new).map(Open::Text),
        };
        Ok(Self { position, open })
    }

    /// The position after all that was returned.
    pub(super) fn current(&self) -> Position {
        Position { mark: self.mark(), ..self.position.clone() }
    }

    fn mark(&self) -> Option<Mark> {
        match &self.open {
            Some(Open::Text(text)) => Some(text.mark()),
            Some(Open::Parquet(rows, _)) => Some(Mark::at_row(rows.footer(), rows.rows().start)),
            Some(Open::Whole(_)) | None => self.position.mark,
        }
    }
}

fn open_parquet(files: &Files, input: Input, position: &Position) -> Result<Open, Failure> {
    let footer = Footer::read(&input)?;
    let mut rows = footer.rows_within(position.start, position.end);
    if let Some(mark) = position.mark {
        mark.compare(footer.fingerprint).require(input.path())?;
        rows.start = rows.start.max(mark.offset);
    }
    let place = Arc::new(RowsOf(input.path().to_owned()));
    let added = hive::members(files, &position.file)?;
    Ok(Open::Parquet(Box::new(Parquet::new(input, footer, rows, added)), place))
}

impl SplitReader for FileReader {
    fn read(&mut self, max_records: usize) -> Result<Read, Failure> {
        let read = match &mut self.open {
            Some(Open::Text(text)) => text.read(max_records.max(1), &mut self.position)?,
            Some(Open::Parquet(rows, place)) => rows.read(place, max_records.max(1))?,
            Some(Open::Whole(input)) => {
                let place: Arc<dyn Place> = Arc::new(WholeOf(input.path().to_owned()));
                let (content, length) = (whole::content(input)?, input.length());
                (self.position.mark, self.open) = (Some(Mark::after(&content, length)), None);
                whole::record(&content, length, &place)
            }
            None => Read::End,
        };
        if matches!(read, Read::End) {
            (self.position.mark, self.position.finished) = (self.mark(), true);
            self.open = None;
        }
        Ok(read)
    }

    fn position(&self) -> serde_json::Value {
        json!(self.current())
    }
}
