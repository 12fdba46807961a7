//! What Kafka's source and sink share: how to reach a cluster, and how to ask it things.

mod binary;
mod client;
mod cluster;
mod properties;
mod scout;
mod stream;

use std::fmt;

use rillgate_model::settings::{JobError, Setting, Table};

pub(crate) use self::binary::{read_bytes, write_bytes};
pub(crate) use self::client::{Client, Consumer, Ear, GOODBYE, Sender};
pub(crate) use self::cluster::Cluster;
pub use self::properties::FILE_PROPERTIES;
pub(crate) use self::scout::Scout;
pub(crate) use self::stream::{Event, Message, Stream};
use crate::counterpart::Header;

const MAX_NAME_BYTES: usize = 249;

/// A message, whichever client has fetched it.
pub(crate) trait MessageParts<'a>: Copy {
    fn offset(self) -> i64;

    /// In epoch milliseconds.
    fn timestamp(self) -> Option<i64>;

    fn key(self) -> Option<&'a [u8]>;

    /// None for a tombstone.
    fn value(self) -> Option<&'a [u8]>;

    /// In order.
    fn headers(self) -> Result<Vec<Header<'a>>, String>;
}

/// One partition of one topic.
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) struct Partition {
    pub(crate) topic: String,
    #[serde(rename = "partition")]
    pub(crate) number: i32,
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "topic `{}`, partition {}", self.topic, self.number)
    }
}

/// A setting that names a topic.
pub(crate) fn read_topic(setting: &Setting) -> Result<String, JobError> {
    let name = setting.text()?.trim();
    if name.contains(',') {
        return Err(setting
            .error("a topic's name has no comma")
            .help("write a list: [\"a\", \"b\"]"));
    }
    check_topic(name).map_err(|cause| setting.error(cause))?;
    Ok(name.to_owned())
}

pub(crate) fn check_topic(name: &str) -> Result<(), String> {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || ".-_".contains(c);
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.chars().all(is_legal) {
        return Err(format!(
            "a topic's name has 1 to {MAX_NAME_BYTES} letters, digits, `.`, `-` and `_`"
        ));
    }
    Ok(())
}

/// Whether `on_missing` lets the job go on without what Kafka no longer has.
pub(crate) fn allows_missing(table: Table) -> Result<bool, JobError> {
    let words = [("fail", false), ("warn", true)];
    Ok(table.read("on_missing", |word| word.choice(&words))?.unwrap_or(false))
}

/// Whether `format` says that values are JSON, if it is given.
pub(crate) fn holds_json(table: Table) -> Result<Option<bool>, JobError> {
    table.read("format", |word| word.choice(&[("json", true), ("bytes", false)]))
}
