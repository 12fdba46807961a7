//! What the runtime asks of a sink.
//!
//! At a barrier each writer hands over a *pending commit*, which goes into the snapshot. The
//! coordinator makes it durable, writes the checkpoint's metadata, and then commits it. After a
//! crash, the restored snapshot's pending commits are committed again.

mod discard;
mod encode;
mod file;
mod kafka;
mod line_format;
mod spool;
mod stdout;
mod table;

use std::path::PathBuf;

use rillgate_model::job::Node;
use rillgate_model::settings::JobError;
use rillgate_model::{Failure, Records, Reject};
use serde_json::Value;

pub use self::encode::Draft;
pub use self::spool::{Spool, Spooler};
use crate::counterpart::Output;
use crate::warnings::warn;
use crate::{Confinement, Unfit};

/// Makes the sink that `node` describes. Writes nothing. `text_input` says that all its inputs
/// come straight from sources of plain lines.
pub fn sink(
    node: &Node,
    text_input: bool,
    within: &Confinement,
) -> Result<Box<dyn Sink>, JobError> {
    type Make = fn(&Node, bool, &Confinement) -> Result<Box<dyn Sink>, JobError>;
    let types: [(&str, Make); 4] = [
        ("file", file::sink),
        ("kafka", kafka::sink),
        ("stdout", |node, text, _| stdout::sink(node, text)),
        ("discard", |node, text, _| discard::sink(node, text)),
    ];
    node.settings.open_table()?.required("type")?.choice(&types)?(node, text_input, within)
}

/// Output from between two barriers that waits to be committed.
#[derive(Debug, Clone, PartialEq)]
pub struct Commit {
    /// What its sink needs to know of it.
    pub note: Value,
    /// The output itself, if that is to be stored in the checkpoint.
    pub spool: Option<Spool>,
}

/// Who a writer is.
pub struct Seat<'a> {
    /// See [`Sink`].
    pub owner: &'a str,
    /// See [`Sink`].
    pub attempt: u64,
    /// The number of its subtask.
    pub subtask: usize,
    /// For output that is to be stored in the checkpoints.
    pub spooler: Spooler,
}

/// Output to the outside. The provided methods suit a sink that keeps and commits nothing.
///
/// An `owner` is a token of letters, digits and `-` that is unique to one sink of one job's
/// checkpoint location. The `attempt` grows with each attempt of one owner.
pub trait Sink: Send + Sync {
    /// Finds what would keep output from being written. Writes nothing.
    fn check(&self) -> Result<(), Unfit> {
        Ok(())
    }

    /// What another engine needs to write the same output.
    fn counterpart(&self) -> Output;

    /// A file such as it commits, if it writes files.
    fn typical_file(&self) -> Option<PathBuf> {
        None
    }

    /// Whether committed output of an earlier run is there. None if that cannot be told.
    fn has_output(&self) -> Option<bool> {
        Some(false)
    }

    /// Whether its user has deleted all that it wrote, and so expects no commit to succeed.
    fn was_emptied(&self) -> bool {
        false
    }

    /// Starts an attempt, before any writer: commits the restored snapshot's pending commits, and
    /// then removes what else the owner's earlier attempts left uncommitted. A later attempt's
    /// output stays, as a process that was paused may get here after another has taken over.
    fn recover(&self, _owner: &str, _attempt: u64, pending: &[Commit]) -> Result<(), Failure> {
        if !pending.is_empty() {
            warn("a sink has changed its type; output that it had not yet committed stays hidden");
        }
        Ok(())
    }

    /// The writer of one subtask.
    fn writer(&self, seat: Seat) -> Result<Box<dyn SinkWriter>, Failure>;

    /// Makes prepared output outlast a power cut, before the checkpoint's metadata is written.
    fn make_durable(&self, _pending: &[Commit]) -> Result<(), Failure> {
        Ok(())
    }

    /// Whether to commit now. If not, the next checkpoint holds these too, ahead of its own. A
    /// stop, a savepoint and a recovery do not ask.
    fn is_due(&self, _pending: &[Commit]) -> bool {
        true
    }

    /// Publishes durable output, in the given order. Doing it again does no harm. It is also
    /// called without [`Self::recover`], for a checkpoint that no attempt goes on from.
    fn commit(&self, _pending: &[Commit]) -> Result<(), Failure> {
        Ok(())
    }

    /// Lets go of its connections, as an attempt is over.
    fn rest(&self) {}
}

/// Writes the records of one subtask. After a failure it must be dropped.
pub trait SinkWriter: Send {
    /// Takes records, and returns those that it cannot write.
    fn write(&mut self, records: &Records) -> Result<Vec<Reject>, Failure>;

    /// Lets out what may be seen at once, as the task has nothing else to do.
    fn flush(&mut self) -> Result<(), Failure>;

    /// At a barrier: the pending commit for what was written since the last, if it needs one.
    /// Does not wait for the disk.
    fn prepare(&mut self) -> Result<Option<Commit>, Failure>;
}
