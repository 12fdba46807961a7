//! The thread that does a back end's disk work.
//!
//! It takes generations and snapshots strictly in order, so a snapshot holds exactly the
//! generations that were frozen before it. Uploads and full compactions may take long and have
//! threads of their own.

mod janitor;
mod progress;
mod upload;
mod worker;

use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam_channel::Sender;
use rillgate_model::Failure;

pub(crate) use upload::SnapshotRequest;
pub(crate) use worker::Generation;

use crate::database::Database;
use crate::handle::Files;
use progress::Progress;
use upload::Uploader;
use worker::Worker;

pub(crate) enum Work {
    Ingest(Generation),
    Snapshot(Box<SnapshotRequest>),
    /// Remove the expired rows from the disk.
    Sweep,
}

/// The task's end of the queue. Dropping it abandons the work that is left.
pub(crate) struct Background {
    database: Arc<Database>,
    progress: Arc<Progress>,
    running: Option<(Sender<Work>, JoinHandle<()>)>,
}

impl Background {
    /// Checkpoints are staged in `dir`, and may list the `reusable` files until one has completed.
    pub(crate) fn start(
        database: Arc<Database>,
        dir: &Path,
        reusable: Files,
    ) -> Result<Self, Failure> {
        let progress = Arc::new(Progress::default());
        let uploader = Uploader::new(dir, reusable, progress.clone());
        let worker = Worker::new(database.clone(), progress.clone(), uploader);
        let (queue, work) = crossbeam_channel::unbounded();
        let thread = spawn("state", move || worker.run(&work))?;
        Ok(Self { database, progress, running: Some((queue, thread)) })
    }

    pub(crate) fn send(&self, work: Work) {
        if let Some((queue, _)) = &self.running {
            // A thread that is gone has left a failure for the next call.
            let _ = queue.send(work);
        }
    }

    /// The latest generation in RocksDB, unless the back end has failed.
    #[inline]
    pub(crate) fn ingested(&self) -> Result<u64, Failure> {
        self.progress.ingested()
    }

    pub(crate) fn wait_for(&self, generation: u64) -> Result<(), Failure> {
        self.progress.wait_for(generation)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.progress.stop();
        self.database.db.cancel_all_background_work(false);
        if let Some((queue, thread)) = self.running.take() {
            drop(queue);
            // A panic of the thread has been printed, and the back end is of no more use.
            let _ = thread.join();
        }
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>, Failure> {
    let thread = std::thread::Builder::new().name(name.into()).spawn(work);
    thread.map_err(|error| Failure::io(format_args!("cannot start the thread `{name}`"), &error))
}
