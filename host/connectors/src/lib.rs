//! Sources, sinks and formats: where a job's records come from and where they go.
//!
//! A [`Source`] cuts its input into [`Split`]s, whose positions go into snapshots. A [`Sink`] writes
//! in two phases, so that output appears only once a checkpoint covers it. Neither knows of
//! threads, barriers, event time or error policies: those are the runtime's.

mod confinement;
pub mod counterpart;
mod format;
mod kafka;
mod sink;
mod source;
mod unfit;
mod versioned;
mod warnings;

pub use confinement::Confinement;
pub use kafka::FILE_PROPERTIES as KAFKA_FILE_PROPERTIES;
pub use sink::{Commit, Seat, Sink, SinkWriter, Spool, Spooler, sink};
pub use source::http::{
    Intake, MAX_POST_BYTES, Post, Receipt, Refusal, Site, UnreadLog, http_token, unread_logs,
};
pub use source::{Discovered, Needs, Progress, Read, Source, Split, SplitReader, source};
pub use unfit::Unfit;
pub use warnings::hear_warnings;
