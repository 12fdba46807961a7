//! Records that clients post over HTTP.
//!
//! A client cannot be asked to send again what it was told is safe. So the [`Intake`] writes each
//! request to a durable log before it answers, and the job reads that log as its one split. The
//! server that receives the requests is not part of this crate.

mod body;
mod folder;
mod intake;
mod log;
mod reader;
mod settings;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use body::{MAX_POST_BYTES, Post};
pub use folder::{UnreadLog, unread_logs};
pub use intake::{Intake, Receipt, Refusal, Site};
use rillgate_model::Failure;
use rillgate_model::job::Node;
use rillgate_model::settings::JobError;
use serde::{Deserialize, Serialize};
use serde_json::json;
use settings::Settings;
pub use settings::http_token;

use super::{Needs, Progress, Source, Split, SplitReader};
use crate::{Confinement, Unfit};

const SPLIT: &str = "requests";

/// A point between two records of a log: how many records, and bytes of their lines, precede it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Offset {
    records: u64,
    bytes: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Position {
    /// The log's id, so that no other log is ever read in its place.
    log: String,
    #[serde(flatten)]
    offset: Offset,
}

impl Position {
    fn among(splits: &[Split]) -> Result<Option<Self>, Failure> {
        splits.first().map(Split::decode).transpose()
    }
}

struct HttpSource(Arc<Intake>);

pub(super) fn source(node: &Node, within: &Confinement) -> Result<Box<dyn Source>, JobError> {
    Ok(Box::new(HttpSource(Arc::new(Intake::new(Settings::read(node, within)?)))))
}

impl Source for HttpSource {
    fn is_bounded(&self) -> bool {
        false
    }

    fn is_json(&self) -> bool {
        true
    }

    fn intake(&self) -> Option<&Intake> {
        Some(&self.0)
    }

    fn check(&self, _: &Needs) -> Result<(), Unfit> {
        Ok(())
    }

    /// An intake that is not open, as in a mere check, has no input but what was restored.
    fn splits(&self, _: &Needs, restored: Vec<Split>) -> Result<Vec<Split>, Failure> {
        let split = |position| vec![Split { id: SPLIT.to_owned(), position: json!(position) }];
        Ok(self.0.resumed().map_or(restored, split))
    }

    fn checkpointed(&self, splits: &[Split]) {
        if let Ok(Some(position)) = Position::among(splits) {
            self.0.checkpointed(position.offset);
        }
    }

    fn progress(&self, split: &Split) -> Option<Progress> {
        let done = split.decode::<Position>().ok()?.offset.records;
        Some(Progress { done, ..self.0.progress()? })
    }

    fn open(&self, split: &Split, _: &Needs) -> Result<Box<dyn SplitReader>, Failure> {
        Ok(Box::new(reader::Reader::open(self.0.clone(), split.decode()?)?))
    }
}
