//! Commits spools, once each however often it is asked to.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::Path;
use std::{fs, thread};

use parking_lot::Mutex;
use rillgate_model::Failure;
use rillgate_storage::Address;

use super::Waiting;
use super::files::Mould;
use super::receipt::{Receipt, parse_stem, settle_columns, stem_of};
use super::target::{Target, target};
use crate::Confinement;
use crate::sink::file::{cannot, foreign, if_found};
use crate::warnings::warn;

/// How many subtasks' files are made at once, at most. Each takes memory of its own.
const MAX_THREADS: usize = 8;

pub(crate) struct Publisher {
    target: Box<dyn Target>,
    within: Confinement,
    /// The stem of the attempt that is running. Nothing else has published its output.
    running: Mutex<Option<String>>,
}

impl Publisher {
    pub(crate) fn new(place: &Address, within: &Confinement) -> Self {
        Self { target: target(place, within), within: within.clone(), running: Mutex::default() }
    }

    pub(crate) fn target(&self) -> &dyn Target {
        self.target.as_ref()
    }

    /// Gives the running attempt its receipt, before a checkpoint holds its first output.
    pub(crate) fn announce(&self, waiting: &[Waiting]) -> Result<(), Failure> {
        let mut running = self.running.lock();
        let stem = waiting.first().map(|first| stem_of(&first.note.part));
        if let Some(stem) = stem.filter(|stem| running.as_ref() != Some(stem)) {
            if Receipt::load(self.target(), &stem)?.is_none() {
                Receipt::default().save(self.target(), &stem)?;
            }
            *running = Some(stem);
        }
        Ok(())
    }

    /// Forgets the running attempt.
    pub(crate) fn rest(&self) {
        self.running.lock().take();
    }

    pub(crate) fn publish(&self, waiting: &[Waiting], allow_missing: bool) -> Result<(), Failure> {
        let same_attempt =
            |a: &Waiting, b: &Waiting| stem_of(&a.note.part) == stem_of(&b.note.part);
        waiting
            .chunk_by(same_attempt)
            .try_for_each(|spools| self.publish_attempt(spools, allow_missing))
    }

    /// Settles the hidden files of the attempts of `owner` before `attempt`.
    pub(crate) fn clear_leftovers(&self, owner: &str, attempt: u64) -> Result<(), Failure> {
        let mut by_stem = BTreeMap::<_, Vec<_>>::new();
        for (stem, file) in self.target.leftovers()? {
            if parse_stem(&stem).is_some_and(|(of, number)| of == owner && number < attempt) {
                by_stem.entry(stem).or_default().push(file);
            }
        }
        for (stem, files) in by_stem {
            // The receipt says that its files are published, so that must come true.
            let receipt = Receipt::load(self.target(), &stem)?.unwrap_or_default();
            self.target.reveal(&stem, &receipt.files)?;
            for file in files {
                if_found(fs::remove_file(&file)).map_err(cannot("remove", &file))?;
            }
        }
        Ok(())
    }

    /// Publishes the spools of one attempt, wherever its receipt is.
    fn publish_attempt(&self, spools: &[Waiting], allow_missing: bool) -> Result<(), Failure> {
        let stem = stem_of(&spools[0].note.part);
        let here = Receipt::load(self.target(), &stem)?;
        if here.is_some() || self.running.lock().as_ref() == Some(&stem) {
            return publish_to(self.target(), &stem, here.unwrap_or_default(), spools);
        }
        let former = Address::parse(&spools[0].recipe()?.written_for, Path::new(""));
        let former = former.map_err(foreign)?;
        self.within.check_place(&former)?;
        let former = target(&former, &self.within);
        if let Some(receipt) = Receipt::load(former.as_ref(), &stem)? {
            return publish_to(former.as_ref(), &stem, receipt, spools);
        }
        let missing = format!(
            "{} is missing, so nothing shows whether the snapshot's last output was published",
            self.target.describe(&Receipt::name(&stem))
        );
        if !allow_missing {
            return Err(Failure::permanent(format!(
                "{missing}; put it back, start again with --fresh, or set the sink's `on_missing` \
                 to \"warn\" to publish that output now, perhaps for the second time"
            )));
        }
        warn(format_args!("{missing}; it is published now"));
        publish_to(self.target(), &stem, Receipt::default(), spools)
    }
}

fn publish_to(
    target: &dyn Target,
    stem: &str,
    mut receipt: Receipt,
    spools: &[Waiting],
) -> Result<(), Failure> {
    target.reveal(stem, &receipt.files)?;
    let mut by_subtask = BTreeMap::<_, Vec<_>>::new();
    // A job that started from an earlier checkpoint of this attempt has published the first ones.
    for spool in spools.iter().filter(|spool| !receipt.covers(&spool.note.part)) {
        by_subtask.entry(spool.note.part.subtask).or_default().push(spool);
    }
    let owed = Vec::from_iter(by_subtask.into_values());
    let lasts = Vec::from_iter(owed.iter().filter_map(|spools| spools.last()));
    let [first, others @ ..] = &lasts[..] else { return Ok(()) };

    let (mut recipe, mut schema) = (first.recipe()?, Default::default());
    if let Some(columns) = &mut recipe.columns {
        for other in others {
            other.recipe()?.columns.iter().for_each(|more| columns.include(more));
        }
        settle_columns(target, &first.note.part, columns)?;
        schema = columns.schema(columns.learned());
    }
    receipt.files = cast_all(Mould { target, stem, recipe: &recipe, schema: &schema }, &owed)?;
    receipt
        .published
        .extend(lasts.iter().map(|last| (last.note.part.subtask, last.note.part.sequence)));
    // The receipt comes first, as a file may be taken away the moment that it is visible.
    receipt.save(target, stem)?;
    target.reveal(stem, &receipt.files)
}

/// Makes the files of several subtasks side by side.
fn cast_all(mould: Mould, subtasks: &[Vec<&Waiting>]) -> Result<Vec<String>, Failure> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    thread::scope(|scope| {
        let mut workers = Vec::new();
        for share in subtasks.chunks(subtasks.len().div_ceil(threads)) {
            let work = move || share.iter().map(|spools| mould.cast(spools)).collect();
            let worker =
                thread::Builder::new().name("publish".to_owned()).spawn_scoped(scope, work);
            workers.push(worker.map_err(|error| Failure::io("cannot start a thread", &error))?);
        }
        let panicked = |_| Err(Failure::permanent("Rillgate met a bug of its own"));
        let made: Vec<Result<Vec<Vec<String>>, Failure>> =
            workers.into_iter().map(|worker| worker.join().unwrap_or_else(panicked)).collect();
        Ok(made.into_iter().collect::<Result<Vec<_>, _>>()?.concat().concat())
    })
}
