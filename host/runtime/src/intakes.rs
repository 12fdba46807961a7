//! The sources to which clients send their records. They take requests from a run's first attempt
//! until it stops, also while it waits for a restart.

use rillgate_connectors::{Intake, Post, Receipt, Refusal, Site, Split, unread_logs};
use rillgate_model::fields::Extractor;
use rillgate_model::{ErrorPolicy, Failure, Parsed, Records, Reject};

use crate::Program;
use crate::clock::wall_clock;
use crate::journal::Journal;
use crate::restore::Restored;
use crate::snapshot::StoredSplit;

impl Program {
    /// The names of the sources that take requests.
    pub fn http_sources(&self) -> impl Iterator<Item = &str> {
        self.intakes().map(|(node, _)| self.node(node).name.as_str())
    }

    /// Refuses a snapshot after which accepted records would be missing.
    pub(crate) fn check_intakes(&self, restored: &Restored) -> Result<(), Failure> {
        self.intakes().try_for_each(|(node, intake)| {
            let checked = intake.check(self.site(), &splits_of(restored, node));
            checked.map_err(|failure| failure.within(self.node(node).title()))
        })
    }

    /// Begins an attempt.
    pub(crate) fn open_intakes(
        &self,
        restored: &Restored,
        journal: &Journal,
    ) -> Result<(), Failure> {
        let mut intakes = Vec::from_iter(self.intakes());
        // A renamed source claims its log before a new one looks for a log of that name.
        intakes.sort_by_key(|&(node, _)| restored.starts_unread(node));
        for (node, intake) in intakes {
            let opened = intake.open(self.site(), &splits_of(restored, node));
            opened.map_err(|failure| failure.within(self.node(node).title()))?;
        }
        self.warn_of_orphans(journal);
        Ok(())
    }

    /// Takes no more requests. Returns whether all that were taken have been read.
    pub(crate) fn seal_intakes(&self) -> bool {
        self.intakes().filter(|(_, intake)| !intake.seal()).count() == 0
    }

    /// Ends a run.
    pub(crate) fn close_intakes(&self, journal: &Journal) {
        for (node, intake) in self.intakes() {
            intake.seal();
            let unread = intake.progress().map_or(0, |read| read.total.saturating_sub(read.done));
            intake.close();
            if unread > 0 {
                let title = self.node(node).title();
                journal.info(format!("{title} keeps unread records for the next start ({unread})"));
            }
        }
    }

    /// Hands a request to the source called `source`, and returns once it is durable.
    pub(crate) fn post(&self, source: &str, post: Post) -> Result<Receipt, Refusal> {
        let found = self.intakes().find(|&(node, _)| self.node(node).name == source);
        let (node, intake) = found.ok_or(Refusal::Closed)?;
        intake.accept(post, |records| self.first_fatal(node, records))
    }

    /// Once in the log, a record that fails its source would fail the job at every start.
    fn first_fatal(&self, node: usize, records: &Records) -> Option<Reject> {
        let source = self.source(node).filter(|_| self.node(node).on_error == ErrorPolicy::Fail)?;
        let mut extractor = Extractor::default();
        let stamper = source.stamper(&mut extractor);
        for field in self.needs(node, 1).fields {
            extractor.add(&field);
        }
        // With no field to read, this parses nothing: the intake takes only valid JSON.
        let mut parsed = Parsed::new(records.clone(), &extractor, false);
        stamper.stamp(&mut parsed, i64::MIN, wall_clock()).rejects.into_iter().next()
    }

    fn warn_of_orphans(&self, journal: &Journal) {
        let in_use = Vec::from_iter(self.intakes().filter_map(|(_, intake)| intake.file()));
        let named = self.intakes().map(|(_, intake)| intake.folder(self.site()));
        let mut folders = Vec::from_iter(named.chain([self.requests.as_path()]));
        folders.sort();
        folders.dedup();
        for folder in folders {
            let logs = unread_logs(folder).inspect_err(|failure| journal.warn(failure.to_string()));
            let own = logs.into_iter().flatten().filter(|log| log.job == self.job.name);
            for log in own.filter(|log| !in_use.contains(&log.path)) {
                journal.warn(format!(
                    "no source reads {}, which has accepted records that are still unread ({}); \
                     an `http` source called `{}` would read them",
                    log.path.display(),
                    log.records,
                    log.source
                ));
            }
        }
    }

    fn intakes(&self) -> impl Iterator<Item = (usize, &Intake)> {
        self.sources().filter_map(|(node, source)| Some((node, source.connector.intake()?)))
    }

    fn site(&self) -> Site<'_> {
        Site { job: &self.job.name, folder: &self.requests, retain: self.job.checkpoints.retain }
    }
}

fn splits_of(restored: &Restored, node: usize) -> Vec<Split> {
    let stored = restored.node(node).into_iter().flat_map(|stored| &stored.splits);
    stored.map(StoredSplit::to_split).collect()
}
