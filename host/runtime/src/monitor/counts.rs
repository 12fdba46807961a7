//! What became of a node's records.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The records of one node or subtask. Snapshots store this as it is serialized here.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Counts {
    /// Read by a source, or received by any other node.
    pub records_in: u64,
    /// Sent on to another node, or written by a sink.
    pub records_out: u64,
    /// Sent to the output `late`.
    pub late: u64,
    /// Skipped, or sent to the output `errors`.
    pub errors: u64,
    /// Sent to any other output that no node reads.
    pub unread: u64,
    /// An operator's own counters.
    pub counters: BTreeMap<String, u64>,
}

impl Counts {
    pub(crate) fn add_counters(&mut self, amounts: impl IntoIterator<Item = (String, u64)>) {
        for (name, amount) in amounts {
            let total = self.counters.entry(name).or_default();
            *total = total.saturating_add(amount);
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.combine(other, u64::saturating_add);
    }

    pub(crate) fn since(mut self, earlier: &Self) -> Self {
        self.combine(earlier, u64::saturating_sub);
        self
    }

    fn combine(&mut self, other: &Self, operation: fn(u64, u64) -> u64) {
        self.records_in = operation(self.records_in, other.records_in);
        self.records_out = operation(self.records_out, other.records_out);
        self.late = operation(self.late, other.late);
        self.errors = operation(self.errors, other.errors);
        self.unread = operation(self.unread, other.unread);
        for (name, &amount) in &other.counters {
            let total = self.counters.entry(name.clone()).or_default();
            *total = operation(*total, amount);
        }
    }
}
