//! One file whose entries wait on disk, as its columns are known only after the last of them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use super::Format;
use crate::sink::table::Columns;

/// Makes one file. It leaves nothing behind, however it ends.
pub struct Draft {
    format: Format,
    columns: Option<Box<Columns>>,
    /// Each with its length in front.
    entries: Option<BufWriter<File>>,
}

impl Draft {
    /// None if a file of this format is just its entries in a row.
    pub(in crate::sink) fn new(format: Format, columns: Option<Columns>) -> Option<Self> {
        let is_plain = matches!(format, Format::Lines(_, None));
        (!is_plain).then(|| Self { format, columns: columns.map(Box::new), entries: None })
    }

    /// Takes an entry that the sink's shape has made.
    pub fn push(&mut self, entry: &[u8]) -> io::Result<()> {
        if let Some(columns) = &mut self.columns {
            columns.admit(entry).map_err(io::Error::other)?;
        }
        let entries = match &mut self.entries {
            Some(entries) => entries,
            None => self.entries.insert(BufWriter::new(tempfile::tempfile()?)),
        };
        entries.write_all(&entry.len().to_ne_bytes())?;
        entries.write_all(entry)
    }

    /// The file of all entries so far, to be read from its start.
    pub fn finish(&mut self) -> io::Result<File> {
        let schema = self.columns.as_ref().map(|columns| columns.schema(columns.learned()));
        let (schema, mut file) = (schema.unwrap_or_default(), tempfile::tempfile()?);
        let mut encoder = self.format.encoder(file.try_clone()?, &schema)?;
        if let Some(entries) = self.entries.take() {
            let mut entries = BufReader::new(entries.into_inner()?);
            entries.rewind()?;
            let (mut length, mut entry) = ([0; size_of::<usize>()], Vec::new());
            while !entries.fill_buf()?.is_empty() {
                entries.read_exact(&mut length)?;
                entry.resize(usize::from_ne_bytes(length), 0);
                entries.read_exact(&mut entry)?;
                encoder.push(&entry)?;
            }
        }
        encoder.finish()?;
        file.rewind().map(|()| file)
    }
}
