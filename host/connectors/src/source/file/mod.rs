//! The file source.
//!
//! Each file is one split. Where order does not matter, a large file of lines or of Parquet is cut
//! by byte offsets into several, and each line or row group belongs to the split in which it
//! starts. With `follow`, the splits come from [`follow`] instead.

mod check;
mod files;
mod follow;
mod hive;
mod location;
mod names;
mod place;
mod position;
mod reader;
mod text_reader;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rillgate_model::Failure;
use rillgate_model::job::Node;
use rillgate_model::settings::{JobError, Setting};

use self::files::Files;
use self::follow::Follower;
use self::location::Listed;
use self::position::Position;
use self::reader::FileReader;
use super::{Discovered, Needs, Progress, Source, Split, SplitReader};
use crate::counterpart::Input;
use crate::format::Format;
use crate::format::csv::CsvSettings;
use crate::format::json::Layout;
use crate::{Confinement, Unfit};

const KEYS: [&str; 8] =
    ["path", "format", "encoding", "layout", "split_size", "ordered", "follow", "poll_interval"];
const DEFAULT_SPLIT_BYTES: u64 = 64 << 20;
/// Half of it still exceeds a byte-order mark, so a file's first line is in its first split.
const MIN_SPLIT_BYTES: u64 = 16;
/// Past this, splits grow larger than `split_size`.
const MAX_SPLITS_PER_FILE: u64 = 10_000;

struct FileSource {
    settings: Setting,
    files: Arc<Files>,
    split_bytes: u64,
    is_ordered: bool,
    follower: Option<Follower>,
}

pub(super) fn source(node: &Node, within: &Confinement) -> Result<Box<dyn Source>, JobError> {
    let table = node.connector_settings(&[&KEYS[..], &CsvSettings::KEYS].concat())?;
    let split_bytes = table.read("split_size", |size| size.size(MIN_SPLIT_BYTES..=1 << 50))?;
    let files = Arc::new(Files::read(table, within)?);
    let is_ordered = table.read("ordered", Setting::flag)?.unwrap_or(false);
    Ok(Box::new(FileSource {
        settings: node.settings.clone(),
        split_bytes: split_bytes.unwrap_or(DEFAULT_SPLIT_BYTES),
        is_ordered,
        follower: Follower::read(node, table, &files, is_ordered)?,
        files,
    }))
}

impl FileSource {
    /// The splits of the files that are there now.
    fn listed_splits(&self, needs: &Needs, restored: Vec<Split>) -> Result<Vec<Split>, Failure> {
        let listed = self.files.location.list()?;
        if listed.is_empty() && restored.is_empty() {
            return Err(Failure::permanent(self.files.location.explain_none()));
        }
        let by_name: HashMap<&String, &Listed> =
            listed.iter().map(|file| (&file.name, file)).collect();
        let mut known = HashSet::new();
        let mut positions = Vec::new();
        for split in restored {
            let mut position: Position = split.decode()?;
            match by_name.get(&position.file) {
                Some(file) => position.revisit(&self.files, file.facts)?,
                None if position.finished => {}
                None => return Err(self.files.missing(&position.file)),
            }
            known.insert(position.file.clone());
            positions.push(position);
        }
        for file in listed.iter().filter(|file| !known.contains(&file.name)) {
            positions.extend(Position::cut(file, self.count_splits(file, needs)?));
        }
        if self.is_ordered {
            let names = names::Families::new(positions.iter().map(|p| p.file.clone()));
            positions.sort_by_cached_key(|position| names.rank(&position.file));
        }
        Ok(positions.iter().map(Position::to_split).collect())
    }

    fn count_splits(&self, file: &Listed, needs: &Needs) -> Result<u64, Failure> {
        let format = self.files.format_of(&file.name)?;
        let count = file.facts.length.div_ceil(self.split_bytes).min(MAX_SPLITS_PER_FILE);
        let text = || self.files.text(self.files.open(&file.name)?);
        let may_cut = needs.any_order
            && !self.is_ordered
            && count > 1
            && match format {
                Format::Parquet => true,
                Format::Lines => text()?.is_seekable(),
                Format::Json => {
                    let mut text = text()?;
                    text.is_seekable() && self.files.layout_of(&mut text)? == Layout::Lines
                }
                Format::Csv | Format::Bytes => false,
            };
        Ok(if may_cut { count } else { 1 })
    }
}

impl Source for FileSource {
    fn is_bounded(&self) -> bool {
        self.follower.is_none()
    }

    fn is_json(&self) -> bool {
        self.files.is_json()
    }

    fn counterpart(&self) -> Option<Input> {
        self.is_bounded().then_some(Input::Files)
    }

    fn check(&self, needs: &Needs) -> Result<(), Unfit> {
        check::check(self, needs)
    }

    fn would_read(&self, file: &Path) -> bool {
        self.files.location.would_list(file)
    }

    fn splits(&self, needs: &Needs, restored: Vec<Split>) -> Result<Vec<Split>, Failure> {
        self.files.line_counts.lock().clear();
        match &self.follower {
            Some(follower) => follower.splits(restored),
            None => self.listed_splits(needs, restored),
        }
    }

    fn discovery_interval(&self) -> Option<Duration> {
        self.follower.as_ref().map(Follower::interval)
    }

    fn discover(&self, _needs: &Needs) -> Result<Discovered, Failure> {
        self.follower.as_ref().map_or(Ok(Discovered::default()), Follower::discover)
    }

    fn holds_back(&self, ended: &Split) -> bool {
        self.follower.as_ref().is_some_and(|follower| follower.holds_back(ended))
    }

    fn is_ordered(&self) -> bool {
        self.is_ordered
    }

    fn progress(&self, split: &Split) -> Option<Progress> {
        split.decode().ok().as_ref().map(Position::progress)
    }

    fn progress_unit(&self) -> &'static str {
        "bytes"
    }

    fn open(&self, split: &Split, needs: &Needs) -> Result<Box<dyn SplitReader>, Failure> {
        let position: Position = split.decode()?;
        match &self.follower {
            // Only the last split of a file that was cut can grow.
            Some(follower) if position.end.is_none() => follower.open(split, needs),
            _ => Ok(Box::new(FileReader::open(&self.files, position, &needs.fields)?)),
        }
    }
}
