//! How far a partition has been read, as a snapshot stores it.

use rillgate_model::Place;
use serde::{Deserialize, Serialize};

use super::bounds::Bound;
use crate::kafka::{Message, MessageParts, Partition};
use crate::{Progress, Split};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Position {
    #[serde(flatten)]
    pub(super) partition: Partition,
    /// The offset at which the job began.
    pub(super) first: i64,
    pub(super) next: i64,
    /// The message read last. Offsets mean nothing in a topic that has another in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) last: Option<Landmark>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) end: Option<End>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Landmark {
    pub(super) offset: i64,
    timestamp: Option<i64>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct End {
    pub(super) offset: i64,
    /// The value of `end` that it stands for.
    pub(super) setting: Bound,
}

impl Landmark {
    #[inline]
    pub(super) fn of(message: Message) -> Self {
        Self { offset: message.offset(), timestamp: message.timestamp() }
    }
}

impl Position {
    pub(super) fn new(partition: Partition, offset: i64) -> Self {
        Self { partition, first: offset, next: offset, last: None, end: None }
    }

    /// The first offset that is not to be read.
    #[inline]
    pub(super) fn limit(&self) -> i64 {
        self.end.map_or(i64::MAX, |end| end.offset)
    }

    pub(super) fn progress(&self, partition_end: i64) -> Progress {
        let since_first = |offset: i64| offset.saturating_sub(self.first).max(0) as u64;
        let end = self.end.map_or(partition_end, |end| end.offset);
        Progress { done: since_first(self.next), total: since_first(end.max(self.next)) }
    }

    pub(super) fn to_split(&self) -> Split {
        let id = format!("{}:{}", self.partition.topic, self.partition.number);
        Split { id, position: serde_json::json!(self) }
    }
}

impl Place for Partition {
    fn describe(&self, offset: u64) -> String {
        format!("{self}, offset {offset}")
    }
}
