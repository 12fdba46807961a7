//! Writing one subtask's parts.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use rillgate_model::{Failure, Records, Reject};

use super::Pending;
use super::folder::cut_half_line;
use crate::sink::file::cannot;
use crate::sink::file::part::{Hidden, Part};
use crate::sink::line_format::LineFormat;
use crate::{Commit, SinkWriter};

const BUFFER_BYTES: usize = 256 << 10;

pub(in crate::sink::file) struct PartWriter {
    folder: PathBuf,
    format: LineFormat,
    visible: bool,
    part: Part,
    lines: Vec<u8>,
    /// Created with its first line, so that no file is empty.
    file: Option<File>,
    size: u64,
}

impl PartWriter {
    pub(in crate::sink::file) fn new(
        folder: PathBuf,
        format: LineFormat,
        visible: bool,
        part: Part,
    ) -> Self {
        Self { folder, format, visible, part, lines: Vec::new(), file: None, size: 0 }
    }

    fn write_out(&mut self) -> Result<(), Failure> {
        if self.lines.is_empty() {
            return Ok(());
        }
        let name =
            if self.visible { self.part.to_string() } else { self.part.hidden(Hidden::Pending) };
        let path = self.folder.join(name);
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                if self.visible {
                    let sign = self.folder.join(self.part.hidden(Hidden::Open));
                    File::create(&sign).map_err(cannot("create", &sign))?;
                }
                self.file.insert(File::create_new(&path).map_err(cannot("create", &path))?)
            }
        };
        if let Err(error) = file.write_all(&self.lines) {
            // If this fails too, the next attempt repairs the file.
            if self.visible {
                cut_half_line(&path).ok();
            }
            return Err(cannot("write", &path)(error));
        }
        self.size += self.lines.len() as u64;
        self.lines.clear();
        Ok(())
    }
}

impl SinkWriter for PartWriter {
    fn write(&mut self, records: &Records) -> Result<Vec<Reject>, Failure> {
        let rejects = self.format.write(records, &mut self.lines);
        if self.lines.len() >= BUFFER_BYTES {
            self.write_out()?;
        }
        Ok(rejects)
    }

    fn flush(&mut self) -> Result<(), Failure> {
        if self.visible { self.write_out() } else { Ok(()) }
    }

    fn prepare(&mut self) -> Result<Option<Commit>, Failure> {
        self.write_out()?;
        if self.file.take().is_none() {
            return Ok(None);
        }
        let folder = std::path::absolute(&self.folder).map_err(cannot("find", &self.folder))?;
        let pending = Pending {
            file: self.part.clone(),
            size: std::mem::take(&mut self.size),
            visible: self.visible,
            // JSON holds only UTF-8, and this is no more than a hint.
            written_in: folder.to_string_lossy().into_owned().into(),
        };
        self.part.sequence += 1;
        Ok(Some(Commit { note: serde_json::json!(pending), spool: None }))
    }
}
