//! Records that carry their own history, so that the oracle can judge them where they end.

use rillgate_checkpoint::Payload;
use rillgate_model::key::{Key, KeyGroups};

/// The number of different keys.
pub(crate) const KEYS: usize = 7;

const KEY_GROUPS: KeyGroups = KeyGroups(16);

/// The subtask that owns a key.
pub(crate) fn owner(key: usize, parallelism: usize) -> usize {
    let hash = Key::new(&[b'0' + key as u8]).hash;
    KEY_GROUPS.owner(KEY_GROUPS.group_of(hash), parallelism)
}

/// One input record on one path through the graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id {
    /// A hexadecimal digit per edge, from 1.
    pub(crate) path: u32,
    pub(crate) split: usize,
    pub(crate) position: usize,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Record {
    pub(crate) id: Id,
    pub(crate) time: i64,
    /// Two fields that an edge may be keyed by.
    pub(crate) keys: [usize; 2],
    /// A digit per key that has routed it. Records keep their order only if they share all these.
    pub(crate) routed_by: u32,
    /// Whether it has passed only keyed and forward edges, and no timer.
    pub(crate) in_order: bool,
    /// Whether it was ahead of the watermark of a split that is never idle.
    pub(crate) punctual: bool,
    /// Whether a task's watermark had passed it on arrival.
    pub(crate) came_late: bool,
}

impl Record {
    /// The record as it travels along an edge, which is keyed if it has a `field`.
    pub(crate) fn along(mut self, edge: usize, field: Option<usize>) -> Self {
        self.id.path = self.id.path << 4 | (edge as u32 + 1);
        self.routed_by = self.routed_by << 4 | field.map_or(0, |field| self.keys[field] as u32);
        self
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Batch(pub(crate) Vec<Record>);

impl Batch {
    /// The non-empty share of each of `parallelism` subtasks.
    pub(crate) fn by_key(&self, field: usize, parallelism: usize) -> Vec<(usize, Self)> {
        let mut shares = vec![Vec::new(); parallelism];
        for record in &self.0 {
            shares[owner(record.keys[field], parallelism)].push(*record);
        }
        shares.into_iter().map(Self).enumerate().filter(|(_, share)| !share.0.is_empty()).collect()
    }
}

impl Payload for Batch {
    fn records(&self) -> usize {
        self.0.len()
    }

    fn bytes(&self) -> usize {
        10 * self.0.len()
    }
}
