//! Where requests enter a source: it says that one is taken only once that is durable.

use std::fs::File;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use parking_lot::Mutex;
use rillgate_model::{Failure, Records, Reject};
use xxhash_rust::xxh3::xxh3_128;

use super::log::{Entry, Key, Log};
use super::settings::Settings;
use super::{Offset, Position, Post, folder};
use crate::warnings::warn;
use crate::{Progress, Split};

/// Marks beyond the retained checkpoints: one for the checkpoint that is yet to be collected, and
/// one for a savepoint that the job started from.
const SPARE_MARKS: usize = 2;

/// The request's records are durable, and the job reads them once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Receipt {
    /// How many it has.
    pub records: usize,
    /// Whether they were taken before, under the same key.
    pub is_duplicate: bool,
}

/// Why a request was not taken.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The body, or one of its records, cannot be read.
    #[error("{0}")]
    Unreadable(String),
    /// The body passes a limit.
    #[error("{0}")]
    TooLarge(String),
    /// Its key belongs to another request.
    #[error("this idempotency key was used for other records")]
    KeyReused,
    /// The job has too much left to read.
    #[error("the job has more left to read than the source's `max_backlog`")]
    Backlog,
    /// The job has not begun, or is ending.
    #[error("the source is not open")]
    Closed,
    /// The log cannot be written. After a crash, the request may turn out to be in it.
    #[error(transparent)]
    Failed(#[from] Failure),
}

type Outcome = Result<Receipt, Refusal>;

/// What an intake must know of its job.
#[derive(Debug, Clone, Copy)]
pub struct Site<'a> {
    /// The job's name.
    pub job: &'a str,
    /// Where the job keeps logs, unless a source names another folder.
    pub folder: &'a Path,
    /// How many checkpoints the job retains.
    pub retain: usize,
}

/// Takes requests from when it is opened until it is sealed, also between the job's attempts.
pub struct Intake {
    settings: Settings,
    /// Held across each write.
    owned: Mutex<Option<Owned>>,
    /// The requests for the next commit, which they share.
    waiting: Mutex<Vec<(Entry, mpsc::Sender<Outcome>)>>,
    /// Never held across I/O. None unless it is open.
    standing: Mutex<Option<Standing>>,
}

struct Owned {
    log: Log,
    marks: usize,
    _lock: File,
}

struct Standing {
    file: PathBuf,
    /// Where the present attempt began.
    resumed: Position,
    read: Offset,
    /// All before this is durable.
    end: Offset,
    is_sealed: bool,
}

impl Intake {
    pub(super) fn new(settings: Settings) -> Self {
        let (owned, waiting, standing) = Default::default();
        Self { settings, owned, waiting, standing }
    }

    /// The folder of its log.
    pub fn folder<'a>(&'a self, site: Site<'a>) -> &'a Path {
        self.settings.dir.as_deref().unwrap_or(site.folder)
    }

    /// The file of its log, while it is open.
    pub fn file(&self) -> Option<PathBuf> {
        self.standing.lock().as_ref().map(|standing| standing.file.clone())
    }

    /// Checks that all that was accepted after the `restored` splits can still be read.
    pub fn check(&self, site: Site, restored: &[Split]) -> Result<(), Failure> {
        let Some(position) = Position::among(restored)? else { return Ok(()) };
        folder::log_at(self.folder(site), &position, &self.settings.name).map(drop)
    }

    /// Begins an attempt at the `restored` splits or, without any, at the first record that no
    /// checkpoint has covered. The first call starts to take requests.
    pub fn open(&self, site: Site, restored: &[Split]) -> Result<(), Failure> {
        let Settings { name, dir, within, .. } = &self.settings;
        let (folder, position) = (self.folder(site), Position::among(restored)?);
        dir.iter().try_for_each(|folder| within.check_tree(folder))?;
        let mut owned = self.owned.lock();
        // The log is found anew, so that a restart notices if it has been deleted or replaced.
        (*owned, *self.standing.lock()) = (None, None);
        let mut log = match &position {
            Some(position) => folder::log_at(folder, position, name)?,
            None => folder::log_of(folder, site.job, name)?,
        };
        let lock = folder::lock(&log)?;
        let head = log.head()?;
        let read = position.map_or(head.covered, |position| position.offset);
        log.resume(site.job, name, read)?;
        let (file, resumed) = (log.path().to_owned(), Position { log: log.id(), offset: read });
        *self.standing.lock() =
            Some(Standing { file, resumed, read, end: head.end, is_sealed: false });
        *owned = Some(Owned { log, marks: site.retain + SPARE_MARKS, _lock: lock });
        Ok(())
    }

    /// Takes all of a request or none of it, and returns once it is durable. `vet` finds the first
    /// record that the job would not survive.
    pub fn accept(
        &self,
        post: Post,
        vet: impl FnOnce(&Records) -> Option<Reject>,
    ) -> Result<Receipt, Refusal> {
        let records = post.records()?;
        drop(post.body);
        if let Some(Reject { position, cause, .. }) = vet(&records) {
            return Err(Refusal::Unreadable(format!("{}: {cause}", position.unwrap_or_default())));
        }
        let key =
            post.key.map(|text| Key { text, digest: xxh3_128(records.buffer()).to_be_bytes() });
        let (reply, answer) = mpsc::channel();
        self.waiting.lock().push((Entry { records, key }, reply));
        // Who gets the log first commits for all who have come since the last commit began.
        let mut owned = self.owned.lock();
        answer.try_recv().unwrap_or_else(|_| {
            self.commit_waiting(owned.as_mut());
            answer.try_recv().unwrap_or(Err(Refusal::Closed))
        })
    }

    /// Takes no more requests. Returns whether all that it took has been read.
    pub fn seal(&self) -> bool {
        let _no_commit_under_way = self.owned.lock();
        self.standing.lock().as_mut().is_none_or(|standing| {
            standing.is_sealed = true;
            standing.read == standing.end
        })
    }

    /// Lets go of its log.
    pub fn close(&self) {
        let mut owned = self.owned.lock();
        (*owned, *self.standing.lock()) = (None, None);
    }

    /// How many of its records have been read, while it is open.
    pub fn progress(&self) -> Option<Progress> {
        let standing = self.standing.lock();
        standing.as_ref().map(|now| Progress { done: now.read.records, total: now.end.records })
    }

    pub(super) fn resumed(&self) -> Option<Position> {
        self.standing.lock().as_ref().map(|standing| standing.resumed.clone())
    }

    /// Notes how far the reader is, and returns whether there is more for it.
    pub(super) fn note_read(&self, read: Offset) -> bool {
        self.standing.lock().as_mut().is_some_and(|standing| {
            standing.read = read;
            read.bytes < standing.end.bytes
        })
    }

    pub(super) fn checkpointed(&self, at: Offset) {
        let mut owned = self.owned.lock();
        let Some(Owned { log, marks, .. }) = owned.as_mut() else { return };
        if let Err(failure) = log.mark(at, *marks, &self.settings) {
            warn(format_args!("old requests stay for now: {failure}"));
        }
    }

    fn commit_waiting(&self, owned: Option<&mut Owned>) {
        let waiting = mem::take(&mut *self.waiting.lock());
        let (entries, replies): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
        let outcomes = self.commit(owned, &entries);
        let outcomes = outcomes.unwrap_or_else(|refusal| vec![Err(refusal); entries.len()]);
        for (reply, outcome) in replies.into_iter().zip(outcomes) {
            reply.send(outcome).ok();
        }
    }

    fn commit(
        &self,
        owned: Option<&mut Owned>,
        entries: &[Entry],
    ) -> Result<Vec<Outcome>, Refusal> {
        let read = self.standing.lock().as_ref().filter(|now| !now.is_sealed).map(|now| now.read);
        let (Owned { log, .. }, read) = owned.zip(read).ok_or(Refusal::Closed)?;
        let (outcomes, end) = log.append(entries, read.bytes + self.settings.max_backlog)?;
        self.standing.lock().iter_mut().for_each(|standing| standing.end = end);
        Ok(outcomes)
    }
}
