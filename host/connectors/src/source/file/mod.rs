//! The file source.
//!
//! Each file is one split. Where order does not matter, a large file of lines is cut by byte
//! offsets into several, and each line belongs to the split in which it starts.

mod listing;
mod place;
mod position;
mod reader;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::OnceLock;

use encoding_rs::Encoding;
use parking_lot::Mutex;
use rillgate_model::Failure;
use rillgate_model::job::Node;
use rillgate_model::settings::{JobError, Setting};

use self::listing::Location;
use self::place::LineCounts;
use self::position::Position;
use self::reader::FileReader;
use super::{Needs, Progress, Source, Split, SplitReader};
use crate::format::csv::{Csv, CsvSettings, Unclear};
use crate::format::json::Layout;
use crate::format::{Format, Text};
use crate::{Confinement, Unfit};

const KEYS: [&str; 5] = ["path", "format", "encoding", "layout", "split_size"];
const DEFAULT_SPLIT_BYTES: u64 = 64 << 20;
/// Half of it still exceeds a byte-order mark, so a file's first line is in its first split.
const MIN_SPLIT_BYTES: u64 = 16;
/// Past this, splits grow larger than `split_size`.
const MAX_SPLITS_PER_FILE: u64 = 10_000;

struct FileSource {
    settings: Setting,
    location: Location,
    format: Option<Format>,
    encoding: Option<&'static Encoding>,
    layout: Option<Layout>,
    split_bytes: u64,
    csv: CsvSettings,
    is_json: OnceLock<bool>,
    line_counts: Mutex<HashMap<String, LineCounts>>,
}

pub(super) fn source(node: &Node, within: &Confinement) -> Result<Box<dyn Source>, JobError> {
    let table = node.connector_settings(&[&KEYS[..], &CsvSettings::KEYS].concat())?;
    let split_bytes = table.read("split_size", |size| size.size(MIN_SPLIT_BYTES..=1 << 50))?;
    Ok(Box::new(FileSource {
        settings: node.settings.clone(),
        location: Location::read(table.required("path")?, within)?,
        format: table.read("format", read_format)?,
        encoding: table.read("encoding", read_encoding)?,
        layout: table.read("layout", |layout| layout.choice(&Layout::WORDS))?,
        split_bytes: split_bytes.unwrap_or(DEFAULT_SPLIT_BYTES),
        csv: CsvSettings::read(table)?,
        is_json: OnceLock::new(),
        line_counts: Mutex::default(),
    }))
}

fn read_format(setting: &Setting) -> Result<Format, JobError> {
    if setting.text()?.eq_ignore_ascii_case("parquet") {
        let error = setting.error("Rillgate does not read Parquet yet");
        return Err(error.help("export the data as CSV or JSON"));
    }
    setting.choice(&Format::WORDS)
}

fn read_encoding(setting: &Setting) -> Result<&'static Encoding, JobError> {
    Encoding::for_label_no_replacement(setting.text()?.as_bytes()).ok_or_else(|| {
        setting.error("expected an encoding such as \"windows-1252\", \"latin1\" or \"shift_jis\"")
    })
}

impl FileSource {
    fn format_of(&self, path: &Path) -> Result<Format, Failure> {
        let format = self.format.or_else(|| Format::of(path)).ok_or_else(|| {
            Failure::permanent(format!(
                "the name of {} does not tell its format; set `format` to \"json\", \"csv\" or \
                 \"lines\", or leave the file out with a glob",
                path.display()
            ))
        })?;
        if (format != Format::Lines) != self.is_json() {
            return Err(Failure::permanent(format!(
                "{} is not of the same kind as the other files: some are plain lines and some \
                 are not; set `format`, or choose among them with a glob",
                path.display()
            )));
        }
        Ok(format)
    }

    fn layout_of(&self, text: &mut Text) -> Result<Layout, Failure> {
        self.layout.map_or_else(|| Layout::of(text), Ok)
    }

    fn count_splits(&self, text: &mut Text, needs: &Needs) -> Result<u64, Failure> {
        let format = self.format_of(text.path())?;
        let count = text.file_length().div_ceil(self.split_bytes).min(MAX_SPLITS_PER_FILE);
        let may_cut = needs.any_order
            && count > 1
            && text.is_seekable()
            && match format {
                Format::Lines => true,
                Format::Json => self.layout_of(text)? == Layout::Lines,
                Format::Csv => false,
            };
        Ok(if may_cut { count } else { 1 })
    }

    fn check_file(&self, path: &Path, needs: &Needs) -> Result<Format, Unclear> {
        let mut text = Text::open(path, self.encoding)?;
        let format = self.format_of(path)?;
        if format == Format::Csv {
            Csv::new(&mut text, &self.csv, &needs.fields)?;
        }
        Ok(format)
    }

    /// A setting that no file has a use for was probably meant to do something.
    fn check_unused(
        &self,
        format: Format,
        keys: &[&str],
        found: &[Format],
    ) -> Result<(), JobError> {
        let given = keys.iter().find_map(|key| Some((key, self.settings.member(key)?)));
        match given {
            Some((key, setting)) if !found.contains(&format) => {
                let name = if format == Format::Csv { "CSV" } else { "JSON" };
                let error = setting.error(format!("`{key}` is for {name}, and no file is read so"));
                Err(error.help("remove it, or set `format`"))
            }
            _ => Ok(()),
        }
    }

    fn blame(&self, unclear: Unclear) -> JobError {
        let typed =
            unclear.typed_column.and_then(|name| self.settings.member("types")?.member(&name));
        let setting = typed.or(self.settings.member("path")).unwrap_or(&self.settings);
        setting.error(unclear.failure.to_string())
    }
}

impl Source for FileSource {
    fn is_bounded(&self) -> bool {
        true
    }

    fn is_json(&self) -> bool {
        *self.is_json.get_or_init(|| {
            let path = self.location.path();
            let named = || Format::of(&path).filter(|_| !path.is_dir());
            let first = || self.location.list().ok()?.1.iter().find_map(|f| Format::of(f.as_ref()));
            self.format.or_else(named).or_else(first) != Some(Format::Lines)
        })
    }

    fn check(&self, needs: &Needs) -> Result<(), Unfit> {
        let (base, files) = self.location.list().map_err(|failure| self.blame(failure.into()))?;
        if files.is_empty() {
            return Err(self.blame(Failure::permanent(self.location.explain_none()).into()).into());
        }
        let formats = files.iter().map(|file| self.check_file(&base.join(file), needs));
        let formats: Vec<Format> = formats.collect::<Result<_, _>>().map_err(|e| self.blame(e))?;
        self.check_unused(Format::Csv, &CsvSettings::KEYS, &formats)?;
        Ok(self.check_unused(Format::Json, &["layout"], &formats)?)
    }

    fn would_read(&self, file: &Path) -> bool {
        self.location.would_list(file)
    }

    fn splits(&self, needs: &Needs, restored: Vec<Split>) -> Result<Vec<Split>, Failure> {
        self.line_counts.lock().clear();
        let (base, files) = self.location.list()?;
        if files.is_empty() && restored.is_empty() {
            return Err(Failure::permanent(self.location.explain_none()));
        }
        let listed: HashSet<&String> = files.iter().collect();
        let mut known = HashSet::new();
        let mut splits = Vec::new();
        for split in restored {
            let mut position: Position = split.decode()?;
            let path = base.join(&position.file);
            if listed.contains(&position.file) {
                position.revisit(Text::open(&path, self.encoding)?)?;
            } else if !position.finished {
                return Err(Failure::permanent(format!(
                    "{} has not been read to its end, and is no longer among the source's files; \
                     put it back, or start again with --fresh",
                    path.display()
                )));
            }
            splits.push(position.to_split());
            known.insert(position.file);
        }
        for file in files.iter().filter(|file| !known.contains(*file)) {
            let mut text = Text::open(&base.join(file), self.encoding)?;
            let count = self.count_splits(&mut text, needs)?;
            splits.extend(Position::cut(file, text.file_length(), count).map(|p| p.to_split()));
        }
        Ok(splits)
    }

    fn progress(&self, split: &Split) -> Option<Progress> {
        split.decode().ok().as_ref().map(Position::progress)
    }

    fn progress_unit(&self) -> &'static str {
        "bytes"
    }

    fn open(&self, split: &Split, needs: &Needs) -> Result<Box<dyn SplitReader>, Failure> {
        Ok(Box::new(FileReader::open(self, split.decode()?, needs)?))
    }
}
