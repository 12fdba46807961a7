//! What the runtime asks of a source.

mod file;
mod generator;
pub(crate) mod http;
mod kafka;

use std::path::Path;
use std::time::Duration;

use rillgate_model::job::Node;
use rillgate_model::settings::JobError;
use rillgate_model::{Failure, Records, Reject};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::kafka::Bound;
use crate::counterpart::Input;
use crate::{Confinement, Intake, Unfit};

/// Makes the source that `node` describes. Reads no file.
pub fn source(node: &Node, within: &Confinement) -> Result<Box<dyn Source>, JobError> {
    type Make = fn(&Node, &Confinement) -> Result<Box<dyn Source>, JobError>;
    let types: [(&str, Make); 4] = [
        ("file", file::source),
        ("generator", |node, _| generator::source(node)),
        ("http", http::source),
        ("kafka", kafka::source),
    ];
    node.settings.open_table()?.required("type")?.choice(&types)?(node, within)
}

/// What a job needs from a source.
#[derive(Debug, Clone, Default)]
pub struct Needs {
    /// Every field that the job reads from it: time, keys and the operators' declared fields.
    pub fields: Vec<String>,
    /// Whether one file may be cut into several splits.
    pub any_order: bool,
    /// The source's number of subtasks.
    pub parallelism: usize,
}

/// A part of the input that one reader reads in order, as a snapshot stores it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    /// Unique within its source.
    pub id: String,
    /// How far it has been read, in the source's own terms.
    pub position: serde_json::Value,
}

impl Split {
    fn decode<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        T::deserialize(&self.position).map_err(|error| {
            Failure::permanent(format!(
                "the stored position of the split `{}` is not one of this type of source \
                 ({error}); give the source a new name, or start again with --fresh",
                self.id
            ))
        })
    }
}

/// What has changed among the splits of a running source.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Discovered {
    /// New splits, and splits that had ended and go on from the position given here.
    pub splits: Vec<Split>,
    /// The ids of splits that have ended, and that no snapshot need remember.
    pub gone: Vec<String>,
}

/// How much of a split has been read, in bytes or in records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// What has been read.
    pub done: u64,
    /// All that there is.
    pub total: u64,
}

/// Input from outside.
pub trait Source: Send + Sync {
    /// Whether the input has an end.
    fn is_bounded(&self) -> bool;

    /// Whether its records are meant to be JSON. For a folder without a `format`, this looks at
    /// the names of the files.
    fn is_json(&self) -> bool;

    /// Where its records come in, if clients send them.
    fn intake(&self) -> Option<&Intake> {
        None
    }

    /// What another engine needs to read the same records, if one can.
    fn counterpart(&self) -> Option<Input> {
        None
    }

    /// Finds what would keep the input from being read, without reading all of it.
    fn check(&self, needs: &Needs) -> Result<(), Unfit>;

    /// Whether it would take `file` for input, if that were there.
    fn would_read(&self, _file: &Path) -> bool {
        false
    }

    /// The restored splits, finished ones too, and then those for input not seen before, in
    /// reading order. Each attempt begins with this.
    fn splits(&self, needs: &Needs, restored: Vec<Split>) -> Result<Vec<Split>, Failure>;

    /// How often to call [`Self::discover`], if splits may come while it runs. Such a source does
    /// not end with its splits: one that has ended counts as idle.
    fn discovery_interval(&self) -> Option<Duration> {
        None
    }

    /// What has changed since [`Self::splits`] or the last call. It has a thread of its own.
    fn discover(&self, _needs: &Needs) -> Result<Discovered, Failure> {
        Ok(Discovered::default())
    }

    /// Whether a split that has ended still holds the watermark back, until it is discovered anew.
    fn holds_back(&self, _ended: &Split) -> bool {
        false
    }

    /// Whether its splits are parts of one sequence. One subtask then reads each to its end, in
    /// the order in which they were given, and they share a watermark.
    fn is_ordered(&self) -> bool {
        false
    }

    /// Hears the positions in a checkpoint that has completed. It should return quickly.
    fn checkpointed(&self, _splits: &[Split]) {}

    /// Lets go of its connections and files, as an attempt is over.
    fn rest(&self) {}

    /// How many readers one subtask may keep open. Each of a file holds a handle and a buffer.
    fn max_open_readers(&self) -> usize {
        64
    }

    /// How much of a split has been read of what there is so far, if that is known.
    fn progress(&self, split: &Split) -> Option<Progress>;

    /// What [`Progress`] counts: `bytes` or `records`.
    fn progress_unit(&self) -> &'static str {
        "records"
    }

    /// Goes on reading a split from its position. A finished split needs its input no more.
    fn open(&self, split: &Split, needs: &Needs) -> Result<Box<dyn SplitReader>, Failure>;
}

/// Reads one split.
pub trait SplitReader: Send {
    /// What comes next. `max_records` must be at least 1.
    fn read(&mut self, max_records: usize) -> Result<Read, Failure>;

    /// The position after all that was returned.
    fn position(&self) -> serde_json::Value;
}

/// What a reader found.
#[derive(Debug)]
pub enum Read {
    /// One or more records, with their places and without times.
    Records(Records),
    /// A record that cannot be read, in its turn.
    Rejected(Reject),
    /// Nothing for now, as all that there is has been read.
    Pending,
    /// Nothing for now, though there may be more. This does not make the split idle.
    Delayed,
    /// Nothing again, unless the split is [discovered](Source::discover) anew.
    End,
}
