//! Where one subtask counts its records.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rillgate_connectors::Progress;

use super::Counts;
use crate::journal::Journal;

/// The figures of one subtask in one attempt. It is written once per batch, not per record.
pub(crate) struct Meter {
    counts: Mutex<Counts>,
    progress: Mutex<Option<Progress>>,
    first_error: Arc<FirstError>,
}

/// The first record that a node set aside in this run, which is logged at once.
pub(super) struct FirstError {
    title: String,
    journal: Journal,
    story: OnceLock<String>,
}

impl FirstError {
    pub(super) fn new(title: String, journal: Journal) -> Self {
        Self { title, journal, story: OnceLock::new() }
    }

    pub(super) fn story(&self) -> Option<&str> {
        self.story.get().map(String::as_str)
    }
}

impl Meter {
    pub(super) fn new(first_error: Arc<FirstError>) -> Self {
        Self { counts: Mutex::default(), progress: Mutex::default(), first_error }
    }

    pub(crate) fn count(&self, change: impl FnOnce(&mut Counts)) {
        change(&mut self.counts.lock());
    }

    pub(crate) fn counts(&self) -> Counts {
        self.counts.lock().clone()
    }

    /// Counts records that were set aside, of which `story` tells the first.
    pub(crate) fn count_errors(&self, errors: u64, story: String) {
        self.count(|counts| counts.errors += errors);
        let FirstError { title, journal, story: first } = &*self.first_error;
        first.get_or_init(|| {
            journal.warn(format!("{title} set a record aside; any more are only counted: {story}"));
            story
        });
    }

    pub(crate) fn set_progress(&self, progress: Option<Progress>) {
        *self.progress.lock() = progress;
    }

    pub(super) fn progress(&self) -> Option<Progress> {
        *self.progress.lock()
    }
}
