//! What another engine needs, to stand in for a source or a sink with a connector of its own.
//!
//! That connector moves the bytes and keeps the positions. What a record is, and which records are
//! refused, is still decided here.

use std::collections::BTreeMap;
use std::time::Duration;

use rillgate_model::{Failure, Records, Reject};
use rillgate_storage::Address;

use crate::Read;
pub use crate::sink::Draft;
pub use crate::source::Bound;

/// A source, by its type.
pub enum Input {
    /// Files that are all there at the start. [`crate::Source`] lists and reads them.
    Files,
    /// Made-up records.
    Generator {
        /// How many there are, if they end.
        count: Option<u64>,
        /// Makes the record of a number.
        record: Box<dyn Fn(u64) -> Read + Send>,
    },
    /// Messages of Kafka.
    Kafka {
        /// Which ones.
        subscription: Subscription,
        /// Makes the record of a message.
        record: Box<dyn Fn(&Fetched) -> Read + Send>,
    },
}

/// How to reach a Kafka cluster.
#[derive(Clone)]
pub struct Connection {
    /// Hosts with their ports, between commas.
    pub brokers: String,
    /// The user's properties, by librdkafka's names and with the text of secrets.
    pub properties: BTreeMap<String, String>,
}

/// What a Kafka source reads.
pub struct Subscription {
    /// Its cluster.
    pub connection: Connection,
    /// Its topics.
    pub topics: Vec<String>,
    /// Where it starts.
    pub start: Bound,
    /// Where it ends, if it does.
    pub end: Option<Bound>,
    /// The consumer group that is told how far it is.
    pub group: Option<String>,
    /// How often to look for new partitions.
    pub poll_interval: Duration,
    /// Whether it goes on past offsets that are gone.
    pub allows_missing: bool,
}

/// The name and the value of a message's header.
pub type Header<'a> = (&'a [u8], Option<&'a [u8]>);

/// A message that another client has fetched.
pub struct Fetched<'a> {
    /// Its topic.
    pub topic: &'a str,
    /// Its partition.
    pub partition: i32,
    /// Its offset.
    pub offset: i64,
    /// In epoch milliseconds.
    pub timestamp: Option<i64>,
    /// Its key.
    pub key: Option<&'a [u8]>,
    /// None for a tombstone.
    pub value: Option<&'a [u8]>,
    /// In order.
    pub headers: Vec<Header<'a>>,
}

/// A sink.
pub struct Output {
    /// Where its records go.
    pub destination: Destination,
    /// What they become on the way.
    pub shape: Box<dyn Shape>,
}

/// Where a sink's records go.
pub enum Destination {
    /// Each entry is a line or a record of a file.
    Files {
        /// The folder that holds the partitions.
        place: Address,
        /// The end of the files' names, without its dot.
        extension: String,
        /// The size and the age at which a file ends, if it outlasts a checkpoint.
        roll: Option<(u64, Duration)>,
        /// Makes a file of entries, unless that is just their bytes in a row.
        draft: Option<Draft>,
    },
    /// Each entry is a message: its key, its value, and each header's name and value. Each of
    /// those is a little-endian `u32` length and the bytes, and the length `u32::MAX` is null.
    Kafka {
        /// The cluster.
        connection: Connection,
        /// The topic.
        topic: String,
        /// Whether messages need no transaction.
        at_least_once: bool,
    },
    /// Each entry is a line.
    Stdout,
    /// There are no entries.
    Discard,
}

/// Takes the path of an entry's partition, which ends in a slash unless it is empty, and the entry.
pub type Take<'a> = &'a mut dyn FnMut(&str, &[u8]);

/// Makes the entries of one subtask's records.
pub trait Shape: Send {
    /// Hands each record's entry to `take`, and returns the records that have none.
    fn shape(&mut self, records: &Records, take: Take) -> Result<Vec<Reject>, Failure>;
}
