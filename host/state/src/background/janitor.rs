//! Compactions that RocksDB would not start by itself.
//!
//! It goes by file sizes, to which tombstones add little and expiry nothing. So state that has
//! come and gone would stay on disk, and in every checkpoint.

use std::sync::Arc;
use std::thread::JoinHandle;

use rillgate_model::Failure;

use super::spawn;
use crate::database::{Database, Family};

pub(super) struct Janitor {
    database: Arc<Database>,
    sweep_wanted: bool,
    compaction: Option<JoinHandle<()>>,
}

impl Janitor {
    pub(super) fn new(database: Arc<Database>) -> Self {
        Self { database, sweep_wanted: false, compaction: None }
    }

    /// Passes all state through the expiry filter, as soon as no other compaction of ours runs.
    pub(super) fn sweep(&mut self) -> Result<(), Failure> {
        self.sweep_wanted = true;
        self.check()
    }

    /// Starts a full compaction of each column family in which half of the rows may be deleted.
    /// Those deletions pay for it.
    pub(super) fn check(&mut self) -> Result<(), Failure> {
        if self.compaction.as_ref().is_some_and(|thread| !thread.is_finished()) {
            return Ok(());
        }
        let mut due = Vec::new();
        for family in Family::ALL {
            let totals = self.database.totals(family)?;
            let sweep = family == Family::State && std::mem::take(&mut self.sweep_wanted);
            if totals.entries > 0 && (sweep || totals.tombstones * 3 >= totals.entries) {
                due.push(family);
            }
        }
        if !due.is_empty() {
            let database = self.database.clone();
            self.compaction = Some(spawn("state-compact", move || {
                for family in due {
                    let (all, family) = (None::<&[u8]>, database.family(family));
                    database.db.compact_range_cf(family, all, all);
                }
            })?);
        }
        Ok(())
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        // The back end has cancelled RocksDB's work, so this is quick.
        self.compaction.take().map(JoinHandle::join);
    }
}
