//! Hands the splits that a source finds while it runs to its subtasks.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;
use rillgate_connectors::Discovered;

use crate::snapshot::StoredSplit;

/// What waits for one subtask.
#[derive(Default)]
pub(super) struct Inbox(Mutex<Vec<Discovered>>);

impl Inbox {
    pub(super) fn take(&self) -> Vec<Discovered> {
        mem::take(&mut self.0.lock())
    }
}

/// Which subtask has which split.
pub(crate) struct Roster {
    owners: HashMap<String, usize>,
    /// By subtask, its number of splits.
    loads: Vec<usize>,
    pub(super) inboxes: Vec<Arc<Inbox>>,
    /// Whether splits that are found together stay together. In two subtasks, the first to wake
    /// could make the other's records late.
    keeps_together: bool,
}

impl Roster {
    pub(super) fn new(shares: &[Vec<StoredSplit>], keeps_together: bool) -> Self {
        let owned = shares.iter().enumerate().flat_map(|(subtask, splits)| {
            splits.iter().map(move |split| (split.id.clone(), subtask))
        });
        Self {
            owners: owned.collect(),
            loads: shares.iter().map(Vec::len).collect(),
            inboxes: shares.iter().map(|_| Arc::default()).collect(),
            keeps_together,
        }
    }

    /// Returns the subtasks that have news.
    pub(crate) fn hand_out(&mut self, found: Discovered) -> Vec<usize> {
        let mut news = Vec::from_iter(self.loads.iter().map(|_| Discovered::default()));
        for id in found.gone {
            let Some(owner) = self.owners.remove(&id) else { continue };
            self.loads[owner] -= 1;
            news[owner].gone.push(id);
        }
        let first_choice = self.least_loaded();
        for split in found.splits {
            let choice = if self.keeps_together { first_choice } else { self.least_loaded() };
            let owner = *self.owners.entry(split.id.clone()).or_insert_with(|| {
                self.loads[choice] += 1;
                choice
            });
            news[owner].splits.push(split);
        }
        let news = news.into_iter().enumerate().filter(|(_, news)| *news != Discovered::default());
        let deliver = |(subtask, news): (usize, Discovered)| {
            self.inboxes[subtask].0.lock().push(news);
            subtask
        };
        news.map(deliver).collect()
    }

    fn least_loaded(&self) -> usize {
        (0..self.loads.len()).min_by_key(|&subtask| self.loads[subtask]).unwrap_or_default()
    }
}
