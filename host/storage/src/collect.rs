//! Collection: first the log drops old checkpoints, and then a sweep deletes what is garbage.
//!
//! Garbage stays garbage. No checkpoint may list a file of a dropped or aborted one, no attempt may
//! start from one, and ids never repeat. So a sweep is safe however late its deletions land, even
//! after another process has taken over.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use crate::error::Result;
use crate::file::StoredFile;
use crate::layout::{self, UNFINISHED};
use crate::location::Shared;
use crate::snapshot::Snapshot;

/// Records that the checkpoints beyond the newest `retain` are gone.
pub(crate) fn drop_old(shared: &Shared, attempt: u64, retain: usize) -> Result<()> {
    let mut log = shared.log.lock();
    shared.progress.lock().check_current(attempt)?;
    log.settle()?;
    let needed = shared.progress.lock().needed();
    let mut wanted = log.entry().clone();
    wanted.retain(retain, &needed);
    if wanted == *log.entry() {
        return Ok(());
    }
    log.append(|entry| entry.retain(retain, &needed))
}

/// Deletes the metadata and the files that nothing needs.
pub(crate) fn sweep(shared: &Shared, attempt: u64) -> Result<()> {
    let live = Live::now(shared, attempt)?;
    let swept = sweep_checkpoints(shared, &live).and_then(|()| sweep_files(shared, &live));
    shared.progress.lock().littered |= swept.is_err();
    swept
}

/// The checkpoints that mattered at one moment.
struct Live {
    retained: BTreeSet<u64>,
    /// Pending or in doubt. What they reuse belongs to a retained checkpoint.
    undecided: BTreeSet<u64>,
    /// Anything with a greater id is of a later moment, and perhaps of a later attempt.
    last_id: u64,
}

impl Live {
    fn now(shared: &Shared, attempt: u64) -> Result<Live> {
        let log = shared.log.lock();
        log.check_owner()?;
        let mut progress = shared.progress.lock();
        progress.check_current(attempt)?;
        progress.littered = false;
        Ok(Live {
            retained: log.entry().retained.clone(),
            undecided: progress.pending_ids().chain(log.in_doubt()).collect(),
            last_id: log.entry().last_id,
        })
    }

    fn has_ended(&self, id: u64) -> bool {
        id <= self.last_id && !self.undecided.contains(&id)
    }
}

fn sweep_checkpoints(shared: &Shared, live: &Live) -> Result<()> {
    let is_garbage = |id: &u64| live.has_ended(*id) && !live.retained.contains(id);
    shared.file_lists.lock().retain(|id, _| !is_garbage(id));
    let ids: Vec<u64> = shared.place.checkpoint_folders()?.into_iter().filter(is_garbage).collect();
    let metadata = ids.iter().map(|&id| layout::checkpoint_metadata(id));
    let paths: Vec<String> =
        metadata.flat_map(|path| [format!("{path}{UNFINISHED}"), path]).collect();
    shared.place.delete(&paths)?;
    ids.iter().try_for_each(|&id| shared.place.prune(&layout::checkpoint_folder(id)))
}

fn sweep_files(shared: &Shared, live: &Live) -> Result<()> {
    let mut lists = Vec::new();
    // A checkpoint whose metadata is unreadable could need any file up to its own.
    let mut unknown_up_to = 0;
    for &id in &live.retained {
        match file_list(shared, id) {
            Ok(list) => lists.push(list),
            Err(error) if error.is_unreadable() => unknown_up_to = id,
            Err(error) => return Err(error),
        }
    }
    let listed: HashSet<&str> =
        lists.iter().flat_map(|list| list.iter()).map(|file| file.path.as_str()).collect();

    let mut garbage = Vec::new();
    for (path, origin) in shared.place.data_files()? {
        let id = origin.checkpoint;
        if id > unknown_up_to && live.has_ended(id) && !listed.contains(path.as_str()) {
            garbage.push(path);
        }
    }
    shared.place.delete(&garbage)
}

fn file_list(shared: &Shared, id: u64) -> Result<Arc<[StoredFile]>> {
    if let Some(list) = shared.file_lists.lock().get(&id) {
        return Ok(list.clone());
    }
    let list: Arc<[StoredFile]> = Snapshot::load(&shared.place, id)?.files().into();
    shared.file_lists.lock().insert(id, list.clone());
    Ok(list)
}
