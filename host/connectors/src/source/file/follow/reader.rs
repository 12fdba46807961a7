//! Reading a followed file as far as it goes.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rillgate_model::time::NO_TIME;
use rillgate_model::{Failure, Reject};
use serde_json::json;

use super::{Followed, may_be_unfinished, may_grow};
use crate::format::{Format, Input};
use crate::source::file::files::Files;
use crate::source::file::position::Fit;
use crate::source::file::reader::{FileReader, Manner};
use crate::{Read, SplitReader};

pub(super) struct FollowReader {
    files: Arc<Files>,
    fields: Vec<String>,
    linger: Duration,
    /// As of the last read that succeeded.
    followed: Followed,
    open: Option<Open>,
    ended: Arc<Mutex<Vec<Followed>>>,
}

struct Open {
    input: Input,
    format: Format,
    reader: FileReader,
}

impl FollowReader {
    pub(super) fn new(
        files: Arc<Files>,
        fields: Vec<String>,
        linger: Duration,
        followed: Followed,
        ended: Arc<Mutex<Vec<Followed>>>,
    ) -> Self {
        Self { files, fields, linger, followed, open: None, ended }
    }

    /// It ends early where the file is not what it was, and the tracker then looks into that.
    fn read_on(&mut self, max_records: usize) -> Result<Read, Failure> {
        if self.open.is_none() && !self.followed.position.finished {
            self.open = self.open_file()?;
        }
        let Some(mut open) = self.open.take() else { return Ok(Read::End) };
        let Followed { position, trail } = &mut self.followed;
        let read = match open.reader.read(if trail.first.is_some() { max_records } else { 1 }) {
            Ok(read) => read,
            Err(failure) => {
                return self.excuse(failure, open.format, &open.input).map(|()| Read::End);
            }
        };
        *position = open.reader.current();
        if matches!(read, Read::Records(_) | Read::Rejected(_)) {
            trail.first = trail.first.or(position.mark);
        }
        if !matches!(read, Read::End) {
            self.open = Some(open);
        }
        Ok(read)
    }

    fn open_file(&self) -> Result<Option<Open>, Failure> {
        let Followed { position, trail } = &self.followed;
        let input = self.files.location.open(&position.file)?;
        let Some(input) = input.filter(|input| input.facts().identity == trail.identity) else {
            return Ok(None);
        };
        let format = self.files.format_of(&trail.origin)?;
        if !self.followed.is_begun() && self.is_another(format, &input) {
            return Ok(None);
        }
        let may_grow = !trail.sealed && may_grow(&input);
        let manner = Manner { format, fields: &self.fields, may_grow, linger: self.linger };
        match FileReader::of(&self.files, input.clone(), position.clone(), manner) {
            Ok(reader) => Ok(Some(Open { input, format, reader })),
            Err(failure) => self.excuse(failure, format, &input).map(|()| None),
        }
    }

    /// Lets a failure pass that comes of the file being rotated, or written.
    fn excuse(&self, failure: Failure, format: Format, input: &Input) -> Result<(), Failure> {
        let passes = input.check_unchanged(0, &[]).is_err()
            || !failure.is_transient()
                && (may_be_unfinished(format, input) || self.is_another(format, input));
        if passes { Ok(()) } else { Err(failure) }
    }

    fn is_another(&self, format: Format, input: &Input) -> bool {
        let fit = self.followed.landmark().map(|mark| mark.fit(&self.files, format, input));
        matches!(fit, Some(Ok(Fit::Shorter | Fit::Other)))
    }
}

impl SplitReader for FollowReader {
    fn read(&mut self, max_records: usize) -> Result<Read, Failure> {
        let Followed { position, trail } = &mut self.followed;
        if let Some(cause) = trail.loss.take() {
            // The loss is settled, also for a later attempt.
            position.length = position.mark.map_or(0, |mark| mark.file_offset);
            (position.finished, trail.first) = (true, None);
            let position = Some(self.files.location.path_of(&position.file).display().to_string());
            return Ok(Read::Rejected(Reject {
                cause,
                position,
                value: Vec::new(),
                time: NO_TIME,
            }));
        }
        let read = self.read_on(max_records)?;
        if matches!(read, Read::End) {
            self.ended.lock().push(self.followed.clone());
        }
        Ok(read)
    }

    fn position(&self) -> serde_json::Value {
        json!(self.followed)
    }
}
