//! A job's folder, and a reader that gathers all that a source gives.

use std::fs;
use std::path::PathBuf;

use rillgate_connectors::{
    Commit, Needs, Read, Seat, Sink, Source, Split, SplitReader, Spooler, Unfit,
};
use rillgate_model::job::{Job, Node};
use rillgate_model::settings::{Document, JobError, Setting};
use rillgate_model::{Failure, Records, RecordsBuilder};
use tempfile::TempDir;

/// What a reader gave, with the last number of its position.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Item {
    Record(u64, String),
    Reject(u64, String),
}

pub(crate) fn record(line: u64, text: &str) -> Item {
    Item::Record(line, text.to_owned())
}

impl Item {
    #[track_caller]
    pub(crate) fn assert_reject(&self, line: u64, words: &[&str]) {
        let Self::Reject(found, cause) = self else { panic!("not rejected: {self:?}") };
        assert_eq!(*found, line, "{cause}");
        assert_says(cause, words);
    }
}

#[track_caller]
pub(crate) fn assert_says(message: impl ToString, words: &[&str]) {
    let message = message.to_string();
    for word in words {
        assert!(message.contains(word), "`{word}` is not in: {message}");
    }
}

pub(crate) struct Project {
    root: TempDir,
    folder: PathBuf,
}

impl Project {
    /// The folder's name would be a glob that does not match itself.
    pub(crate) fn new() -> Self {
        let root = TempDir::new().unwrap();
        let folder = root.path().join("job [1]");
        fs::create_dir(&folder).unwrap();
        Self { root, folder }
    }

    pub(crate) fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let project = Self::new();
        project.write(name, content);
        project
    }

    pub(crate) fn move_elsewhere(&mut self) {
        let folder = self.root.path().join("moved");
        fs::rename(&self.folder, &folder).unwrap();
        self.folder = folder;
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn append(&self, name: &str, content: impl AsRef<[u8]>) {
        let file = fs::File::options().append(true).create(true).open(self.path(name));
        std::io::Write::write_all(&mut file.unwrap(), content.as_ref()).unwrap();
    }

    pub(crate) fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    /// The sorted names in a folder.
    pub(crate) fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The contents of a folder's visible files, by name.
    pub(crate) fn output(&self, folder: &str) -> Vec<String> {
        let visible = self.names(folder).into_iter().filter(|name| !name.starts_with(['.', '_']));
        visible.map(|name| fs::read_to_string(self.path(folder).join(name)).unwrap()).collect()
    }

    fn node(&self, text: String) -> Node {
        let document = Document { name: "job.toml".to_owned(), text, folder: self.folder.clone() };
        let job = Job::read(Setting::parse(document).unwrap(), |_| None).unwrap();
        job.nodes.into_iter().find(|node| node.name == "it").unwrap()
    }

    /// `settings` start on line 4 of the job.
    pub(crate) fn try_source(
        &self,
        kind: &str,
        settings: &str,
    ) -> Result<Box<dyn Source>, JobError> {
        let node = self.node(format!(
            "name = 'test'\n[sources.it]\ntype = '{kind}'\n{settings}\n\
             [sinks.out]\ntype = 'discard'\ninput = 'it'"
        ));
        rillgate_connectors::source(&node, &Default::default())
    }

    pub(crate) fn source(&self, settings: &str) -> Box<dyn Source> {
        self.try_source("file", settings).unwrap()
    }

    /// `settings` start on line 4 of the job.
    pub(crate) fn try_sink(
        &self,
        kind: &str,
        settings: &str,
        text_input: bool,
    ) -> Result<Box<dyn Sink>, JobError> {
        let node = self.node(format!(
            "name = 'test'\n[sinks.it]\ntype = '{kind}'\n{settings}\ninput = 'in'\n\
             [sources.in]\ntype = 'generator'"
        ));
        rillgate_connectors::sink(&node, text_input, &Default::default())
    }

    pub(crate) fn sink(&self, settings: &str) -> Box<dyn Sink> {
        self.try_sink("file", settings, false).unwrap()
    }
}

pub(crate) fn needs(fields: &[&str]) -> Needs {
    let fields = fields.iter().map(|&field| field.to_owned()).collect();
    Needs { fields, any_order: true, parallelism: 2 }
}

/// Reads once, and says whether there may be more.
pub(crate) fn step(
    reader: &mut dyn SplitReader,
    max_records: usize,
    items: &mut Vec<Item>,
) -> bool {
    try_step(reader, max_records, items).unwrap()
}

pub(crate) fn try_step(
    reader: &mut dyn SplitReader,
    max_records: usize,
    items: &mut Vec<Item>,
) -> Result<bool, Failure> {
    // A position that names a whole file counts as 0.
    let number = |position: Option<String>| {
        position.unwrap().rsplit([':', ' ']).next().unwrap().parse::<u64>().unwrap_or(0)
    };
    match reader.read(max_records)? {
        Read::Records(records) => {
            assert!((1..=max_records).contains(&records.len()));
            items.extend(records.values().enumerate().map(|(row, value)| {
                record(number(records.position(row)), &String::from_utf8_lossy(value))
            }));
        }
        Read::Rejected(reject) => items.push(Item::Reject(number(reject.position), reject.cause)),
        Read::Pending => std::thread::sleep(std::time::Duration::from_millis(1)),
        Read::Delayed => panic!("these sources are never delayed"),
        Read::End => return Ok(false),
    }
    Ok(true)
}

/// All that a source gives, or why it cannot.
pub(crate) fn try_read(source: &dyn Source) -> Result<Vec<Item>, Failure> {
    let mut items = Vec::new();
    for split in source.splits(&needs(&[]), Vec::new())? {
        let mut reader = source.open(&split, &needs(&[]))?;
        while try_step(&mut *reader, 1000, &mut items)? {}
    }
    Ok(items)
}

/// Packs `content` as `gzip` or as `zstd`.
pub(crate) fn packed(kind: &str, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    if kind == "zstd" {
        return zstd::encode_all(content, 1).unwrap();
    }
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, content).unwrap();
    encoder.finish().unwrap()
}

/// Reads splits to their ends, and leaves them finished.
pub(crate) fn drain(source: &dyn Source, splits: &mut [Split], needs: &Needs) -> Vec<Item> {
    let mut items = Vec::new();
    for split in splits {
        let mut reader = source.open(split, needs).unwrap();
        while step(&mut *reader, 1000, &mut items) {}
        split.position = reader.position();
    }
    items
}

pub(crate) fn read_all(source: &dyn Source, needs: &Needs) -> Vec<Item> {
    source.check(needs).unwrap();
    drain(source, &mut source.splits(needs, Vec::new()).unwrap(), needs)
}

/// All that a source makes of one file.
pub(crate) fn read_file(name: &str, content: impl AsRef<[u8]>, settings: &str) -> Vec<Item> {
    let project = Project::with(name, content);
    read_all(&*project.source(&format!("path = '{name}'\n{settings}")), &needs(&[]))
}

/// Why `check` refuses one file.
pub(crate) fn refusal(name: &str, content: impl AsRef<[u8]>, settings: &str) -> JobError {
    let project = Project::with(name, content);
    refused(project.source(&format!("path = '{name}'\n{settings}")).check(&needs(&[])))
}

/// The mistake in the job that a check has found.
#[track_caller]
pub(crate) fn refused(checked: Result<(), Unfit>) -> JobError {
    let Err(Unfit::Job(error)) = checked else { panic!("{checked:?}") };
    error
}

/// A writer's seat, with its spools in the temporary folder.
pub(crate) fn seat(owner: &str, attempt: u64, subtask: usize) -> Seat<'_> {
    Seat {
        owner,
        attempt,
        subtask,
        spooler: Spooler::new(std::env::temp_dir(), Default::default()),
    }
}

/// The records' texts, where none may be rejected.
#[track_caller]
pub(crate) fn texts(items: &[Item]) -> Vec<&str> {
    let mut texts = Vec::new();
    for item in items {
        let Item::Record(_, text) = item else { panic!("{item:?}") };
        texts.push(text.as_str());
    }
    texts
}

pub(crate) fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(bytes).collect()
}

pub(crate) fn records(values: &[&str]) -> Records {
    let mut builder = RecordsBuilder::default();
    values.iter().for_each(|value| builder.push(value.as_bytes(), 0));
    builder.take()
}

/// Later than every attempt that writes in these tests.
pub(crate) const NEXT_ATTEMPT: u64 = 1000;

/// Starts an attempt with one subtask, and prepares one durable part for each value.
pub(crate) fn prepare(
    sink: &dyn Sink,
    owner: &str,
    attempt: u64,
    values: &[&str],
) -> Result<Vec<Commit>, Failure> {
    sink.recover(owner, attempt, &[])?;
    let mut writer = sink.writer(seat(owner, attempt, 0))?;
    let mut pending = Vec::new();
    for value in values {
        assert_eq!(writer.write(&records(&[value]))?, []);
        pending.extend(writer.prepare()?);
    }
    sink.make_durable(&pending).map(|()| pending)
}
