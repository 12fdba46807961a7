//! Makes the files of one subtask's spools.

use std::path::Path;

use rillgate_model::Failure;
use tempfile::NamedTempFile;

use super::sorter::Sorter;
use super::target::Target;
use super::{Recipe, Waiting};
use crate::sink::encode::Encoder;
use crate::sink::file::cannot;
use crate::sink::file::part::Part;
use crate::sink::table::{Members, Type};

const SORT_BYTES: usize = 32 << 20;

/// What all files of one commit share.
#[derive(Clone, Copy)]
pub(super) struct Mould<'a> {
    pub(super) target: &'a dyn Target,
    /// Names the attempt that wrote the spools.
    pub(super) stem: &'a str,
    pub(super) recipe: &'a Recipe,
    pub(super) schema: &'a Members<Type>,
}

impl Mould<'_> {
    /// Hands the files to the target, and returns their paths.
    pub(super) fn cast(self, spools: &[&Waiting]) -> Result<Vec<String>, Failure> {
        let Some((first, last)) = spools.first().zip(spools.last()) else { return Ok(Vec::new()) };
        let scratch = last.spool.path().parent().unwrap_or(Path::new("."));
        let (first, last) = (&first.note.part, last.note.part.sequence);
        let mut files = Files { mould: self, scratch, first, last, open: None, done: Vec::new() };
        let mut sorter = Sorter::new(scratch, SORT_BYTES);
        for spool in spools {
            spool.each_record(|partition, record| match partition {
                "" => files.push(partition, record),
                _ => sorter.add(partition, record),
            })?;
        }
        sorter.drain(|partition, record| files.push(partition, record))?;
        files.close().map(|()| files.done)
    }
}

struct Files<'a> {
    mould: Mould<'a>,
    scratch: &'a Path,
    /// Files are named for the first spool and the last, so that a name fixes their records.
    first: &'a Part,
    last: u64,
    open: Option<Open<'a>>,
    done: Vec<String>,
}

struct Open<'a> {
    partition: String,
    draft: NamedTempFile,
    encoder: Box<dyn Encoder + 'a>,
    bytes: u64,
}

impl Files<'_> {
    fn push(&mut self, partition: &str, record: &[u8]) -> Result<(), Failure> {
        let Mould { target, stem, recipe, schema } = self.mould;
        let ends = |open: &Open| open.partition != partition || open.bytes >= recipe.file_bytes;
        if self.open.as_ref().is_some_and(ends) {
            self.close()?;
        }
        let open = match &mut self.open {
            Some(open) => open,
            None => {
                let draft = target.draft(stem, self.scratch)?;
                let file = draft.as_file().try_clone();
                let encoder = file.and_then(|file| recipe.format.encoder(file, schema));
                let encoder = encoder.map_err(cannot("write", draft.path()))?;
                self.open.insert(Open { partition: partition.to_owned(), draft, encoder, bytes: 0 })
            }
        };
        open.bytes += record.len() as u64;
        open.encoder.push(record).map_err(cannot("write", open.draft.path()))
    }

    fn close(&mut self) -> Result<(), Failure> {
        let Some(Open { partition, draft, encoder, .. }) = self.open.take() else { return Ok(()) };
        encoder.finish().map_err(cannot("write", draft.path()))?;
        let extension = format!("{}.{:06}.{}", self.last, self.done.len(), self.first.extension);
        let path = format!("{partition}{}", Part { extension, ..self.first.clone() });
        self.mould.target.deliver(self.mould.stem, draft, &path)?;
        self.done.push(path);
        Ok(())
    }
}
