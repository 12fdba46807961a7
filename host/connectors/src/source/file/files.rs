//! Where a source's files are and how they are read, which its readers share.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;

use encoding_rs::Encoding;
use parking_lot::Mutex;
use rillgate_model::Failure;
use rillgate_model::settings::{JobError, Setting, Table};

use super::location::Location;
use super::place::LineCounts;
use crate::Confinement;
use crate::format::csv::CsvSettings;
use crate::format::json::Layout;
use crate::format::{Format, Input, Text};

pub(super) struct Files {
    pub(super) location: Location,
    pub(super) csv: CsvSettings,
    pub(super) layout: Option<Layout>,
    pub(super) line_counts: Mutex<HashMap<String, LineCounts>>,
    format: Option<Format>,
    encoding: Option<&'static Encoding>,
    is_json: OnceLock<bool>,
}

impl Files {
    pub(super) fn read(table: Table, within: &Confinement) -> Result<Self, JobError> {
        Ok(Self {
            location: Location::read(table.required("path")?, within)?,
            format: table.read("format", |format| format.choice(&Format::WORDS))?,
            encoding: table.read("encoding", read_encoding)?,
            layout: table.read("layout", |layout| layout.choice(&Layout::WORDS))?,
            csv: CsvSettings::read(table)?,
            is_json: OnceLock::new(),
            line_counts: Mutex::default(),
        })
    }

    pub(super) fn is_json(&self) -> bool {
        *self.is_json.get_or_init(|| {
            let path = self.location.path();
            let named = || Format::of(&path).filter(|_| !path.is_dir());
            let first =
                || self.location.list().ok()?.iter().find_map(|f| Format::of(f.name.as_ref()));
            self.format.or_else(named).or_else(first).is_none_or(Format::gives_json)
        })
    }

    pub(super) fn format_of(&self, name: &str) -> Result<Format, Failure> {
        let refuse = |why: &str| {
            Err(Failure::permanent(format!("{}{why}", self.location.path_of(name).display())))
        };
        match self.format.or_else(|| Format::of(Path::new(name))) {
            Some(format) if format.gives_json() == self.is_json() => Ok(format),
            Some(_) => refuse(
                " is not of the kind that the source began with: plain lines do not mix with \
                 other formats; set `format`, or choose among the files with a glob",
            ),
            None => refuse(
                ": the name does not tell its format; set `format` to \"json\", \"csv\", \
                 \"parquet\", \"lines\" or \"bytes\", or leave the file out with a glob",
            ),
        }
    }

    /// Opens a file that has to be there.
    pub(super) fn open(&self, name: &str) -> Result<Input, Failure> {
        self.location.open(name)?.ok_or_else(|| self.missing(name))
    }

    pub(super) fn text(&self, input: Input) -> Result<Text, Failure> {
        Text::open(input, self.encoding)
    }

    pub(super) fn layout_of(&self, text: &mut Text) -> Result<Layout, Failure> {
        self.layout.map_or_else(|| Layout::of(text), Ok)
    }

    pub(super) fn missing(&self, name: &str) -> Failure {
        Failure::permanent(format!(
            "{} has not been read to its end, and is no longer among the source's files; put it \
             back, or start again with --fresh",
            self.location.path_of(name).display()
        ))
    }
}

fn read_encoding(setting: &Setting) -> Result<&'static Encoding, JobError> {
    Encoding::for_label_no_replacement(setting.text()?.as_bytes()).ok_or_else(|| {
        setting.error("expected an encoding such as \"windows-1252\", \"latin1\" or \"shift_jis\"")
    })
}
