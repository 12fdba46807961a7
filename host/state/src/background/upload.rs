//! Turns the database into a checkpoint's files: staged as hard links, then uploaded if new.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::Mutex;
use rillgate_model::Failure;
use rillgate_storage::Attempt;
use rocksdb::checkpoint::Checkpoint;

use super::progress::Progress;
use super::spawn;
use crate::database::Database;
use crate::folder::Folder;
use crate::handle::{Files, Saved, StateHandle};

/// How many snapshots may be uploading, and how many that may yet complete are remembered.
const MAX_PENDING: usize = 32;

pub(crate) struct SnapshotRequest {
    pub(crate) attempt: Attempt,
    pub(crate) name: String,
    pub(crate) checkpoint: u64,
    pub(crate) base: Option<u64>,
    /// Lacks the files.
    pub(crate) handle: StateHandle,
    pub(crate) done: Box<dyn FnOnce(Result<Saved, Failure>) + Send>,
}

impl SnapshotRequest {
    pub(super) fn finish(self, outcome: Result<Saved, Failure>, progress: &Progress) {
        // Whoever hears that the upload is over may count on the location being free.
        drop(self.attempt);
        if !progress.is_stopped() {
            (self.done)(outcome);
        }
    }
}

/// The files of each checkpoint that may become a base. `None` is the restored snapshot.
type History = BTreeMap<Option<u64>, Files>;

pub(super) struct Uploader {
    dir: PathBuf,
    history: Arc<Mutex<History>>,
    progress: Arc<Progress>,
    /// Never joined, as an upload may hang.
    threads: Vec<JoinHandle<()>>,
}

impl Uploader {
    pub(super) fn new(dir: &Path, restored: Files, progress: Arc<Progress>) -> Self {
        let history = Arc::new(Mutex::new(History::from([(None, restored)])));
        Self { dir: dir.into(), history, progress, threads: Vec::new() }
    }

    /// Stages the database as it is now, and uploads it on another thread.
    pub(super) fn begin(&mut self, database: &Database, request: Box<SnapshotRequest>) {
        let reusable = self.reusable(request.base);
        if is_unchanged(database, &reusable) {
            self.history.lock().insert(Some(request.checkpoint), reusable.clone());
            let handle = StateHandle { files: reusable, ..request.handle.clone() };
            return request.finish(Ok(Saved { handle, uploaded_bytes: 0 }), &self.progress);
        }
        // The request is handed over afterwards, so that it is still here if no thread starts.
        let (hand_over, handed) = crossbeam_channel::bounded::<Box<SnapshotRequest>>(1);
        let started = self.stage(database, request.checkpoint).and_then(|staged| {
            let upload = Upload {
                staged,
                reusable,
                history: self.history.clone(),
                progress: self.progress.clone(),
            };
            spawn("state-upload", move || handed.recv().map_or((), |request| upload.run(*request)))
        });
        match started {
            Ok(thread) => {
                self.threads.push(thread);
                // The thread is waiting for just this.
                let _ = hand_over.send(request);
            }
            Err(failure) => request.finish(Err(failure), &self.progress),
        }
    }

    fn stage(&mut self, database: &Database, checkpoint: u64) -> Result<Folder, Failure> {
        self.threads.retain(|thread| !thread.is_finished());
        if self.threads.len() >= MAX_PENDING {
            return Err(Failure::transient(format!(
                "the state of {MAX_PENDING} earlier checkpoints is still being uploaded; \
                 see whether the checkpoint location can be reached"
            )));
        }
        let path = self.dir.join(format!("chk-{checkpoint}"));
        Checkpoint::new(&database.db)
            .and_then(|stager| stager.create_checkpoint(&path))
            .map_err(|error| database.failure("checkpoint", &error))?;
        Ok(Folder::claim(path))
    }

    /// The files of `base`. Forgetting a checkpoint is safe: it only costs a full upload.
    fn reusable(&self, base: Option<u64>) -> Files {
        let mut history = self.history.lock();
        let mut surplus = history.range(base..).count().saturating_sub(MAX_PENDING);
        history.retain(|&checkpoint, _| {
            let crowded_out = checkpoint > base && surplus > 0;
            surplus -= usize::from(crowded_out);
            checkpoint >= base && !crowded_out
        });
        history.get(&base).cloned().unwrap_or_default()
    }
}

/// Whether `stored`, with its own MANIFEST, is still a true copy. Every row is in an SST file.
fn is_unchanged(database: &Database, stored: &Files) -> bool {
    let Ok(live) = database.db.live_files() else { return false };
    let is_stored = |name: &str| stored.contains_key(name.trim_start_matches('/'));
    stored.len() == live.len() + 1 && live.iter().all(|file| is_stored(&file.name))
}

struct Upload {
    staged: Folder,
    reusable: Files,
    history: Arc<Mutex<History>>,
    progress: Arc<Progress>,
}

impl Upload {
    fn run(self, request: SnapshotRequest) {
        let outcome = self.store(&request);
        if let Ok(saved) = &outcome {
            self.history.lock().insert(Some(request.checkpoint), saved.handle.files.clone());
        }
        drop(self.staged);
        request.finish(outcome, &self.progress);
    }

    fn store(&self, request: &SnapshotRequest) -> Result<Saved, Failure> {
        let dir = self.staged.path();
        let names = file_names(dir)
            .map_err(|error| Failure::io(format_args!("cannot list {}", dir.display()), &error))?;
        let mut saved = Saved { handle: request.handle.clone(), uploaded_bytes: 0 };
        // The rest is an empty log, the options and the MANIFEST's name, which a restore supplies.
        for name in names.into_iter().filter(|n| n.ends_with(".sst") || n.starts_with("MANIFEST-"))
        {
            self.progress.check_running()?;
            // A MANIFEST grows under one name.
            let file = match self.reusable.get(&name).filter(|_| name.ends_with(".sst")) {
                Some(file) => file.clone(),
                None => {
                    let label = format!("{}-{name}", request.name);
                    let file = request.attempt.share(request.checkpoint, &label, &dir.join(&name));
                    file.inspect(|file| saved.uploaded_bytes += file.bytes)?
                }
            };
            saved.handle.files.insert(name, file);
        }
        // If the folder was being removed during the listing, that may have missed files.
        self.progress.check_running().map(|()| saved)
    }
}

fn file_names(dir: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}
