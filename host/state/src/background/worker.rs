//! Works through the queue: sorts and ingests generations, and stages snapshots between them.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::Receiver;
use rillgate_model::Failure;

use super::Work;
use super::janitor::Janitor;
use super::progress::Progress;
use super::upload::Uploader;
use crate::cache::Frozen;
use crate::database::{Database, Family};
use crate::expiry::Cutoffs;
use crate::loader::Loader;
use crate::store::MemberNames;

/// Ingestion bypasses RocksDB's write stalls, so it waits by itself at this many level-0 files.
const MAX_LEVEL_0_FILES: u64 = 24;

/// RocksDB has no way to wait for just one compaction.
const THROTTLE_POLL: Duration = Duration::from_millis(5);

/// The changes between two freezes.
pub(crate) struct Generation {
    pub(crate) records: Frozen,
    /// Scans use these for as long as they exist, which is until RocksDB has the rows.
    pub(crate) member_names: Arc<MemberNames>,
    pub(crate) cutoffs: Cutoffs,
}

pub(super) struct Worker {
    database: Arc<Database>,
    progress: Arc<Progress>,
    uploader: Uploader,
    janitor: Janitor,
}

impl Worker {
    pub(super) fn new(
        database: Arc<Database>,
        progress: Arc<Progress>,
        uploader: Uploader,
    ) -> Self {
        Self { janitor: Janitor::new(database.clone()), database, progress, uploader }
    }

    pub(super) fn run(mut self, queue: &Receiver<Work>) {
        while let Ok(work) = queue.recv()
            && !self.progress.is_stopped()
        {
            let outcome = match (work, self.progress.ingested()) {
                (Work::Snapshot(request), Err(failure)) => {
                    request.finish(Err(failure), &self.progress);
                    continue;
                }
                (_, Err(_)) => continue,
                (Work::Ingest(generation), Ok(_)) => self.ingest(generation),
                (Work::Snapshot(request), Ok(_)) => {
                    self.uploader.begin(&self.database, request);
                    Ok(())
                }
                (Work::Sweep, Ok(_)) => self.janitor.sweep(),
            };
            if let Err(failure) = outcome {
                self.progress.fail(failure);
            }
        }
    }

    fn ingest(&mut self, generation: Generation) -> Result<(), Failure> {
        let Generation { records, member_names, cutoffs } = generation;
        if let Err(failure) = self.write(&records) {
            // Before the names go, as a scan without them would miss rows.
            self.progress.fail(failure.clone());
            return Err(failure);
        }
        self.database.filter.advance(cutoffs);
        let number = records.generation;
        drop((records, member_names));
        self.progress.set_ingested(number);
        self.janitor.check()
    }

    fn write(&self, records: &Frozen) -> Result<(), Failure> {
        let mut changes = records.changes().peekable();
        let (mut key, mut stored) = (Vec::new(), Vec::new());
        // The rows of timers sort first.
        for family in [Family::Timers, Family::State] {
            self.throttle(family)?;
            let mut loader = Loader::new(&self.database, family);
            while let Some(record) =
                changes.next_if(|record| Family::of(record.row().prefix.space()) == family)
            {
                self.progress.check_running()?;
                key.clear();
                key.extend_from_slice(&record.row().prefix.stored());
                key.extend_from_slice(record.row().bytes);
                stored.clear();
                if let (Family::State, Some(value)) = (family, record.value()) {
                    value.store(&mut stored);
                }
                loader.add(&key, record.value().map(|_| &stored[..]))?;
            }
            loader.finish()?;
        }
        Ok(())
    }

    fn throttle(&self, family: Family) -> Result<(), Failure> {
        let property = |name| self.database.property(family, name);
        while property("rocksdb.num-files-at-level0")? >= MAX_LEVEL_0_FILES {
            self.progress.check_running()?;
            if self.database.property(Family::State, "rocksdb.background-errors")? > 0 {
                return Err(Failure::transient(format!(
                    "cannot compact the state in {}; see whether that disk is full",
                    self.database.db.path().display()
                )));
            }
            std::thread::sleep(THROTTLE_POLL);
        }
        Ok(())
    }
}

impl Drop for Worker {
    /// Even after a panic, the task must not wait for ever.
    fn drop(&mut self) {
        self.progress.fail(Failure::transient(format!(
            "the thread that writes the state in {} has ended",
            self.database.db.path().display()
        )));
    }
}
