//! The file sink.
//!
//! Plain lines for one folder are written [`direct`]ly. All other output is [`spooled`] into the
//! checkpoints, and becomes files when it is committed. A snapshot may hold either kind whatever
//! the settings are now, as a job can be edited between two runs.

mod admission;
mod direct;
mod part;
mod partition;
mod settings;
mod spooled;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rillgate_model::Failure;
use rillgate_model::job::Node;
use rillgate_model::settings::JobError;
use serde::de::DeserializeOwned;

use self::admission::Admission;
use self::direct::{Direct, Folder, PartWriter};
use self::part::Part;
use self::settings::Settings;
use self::spooled::{Publisher, SpoolWriter, Waiting};
use super::{Commit, Draft, Seat, Sink, SinkWriter};
use crate::counterpart::{Destination, Output};
use crate::{Confinement, Unfit};

struct FileSink {
    settings: Settings,
    within: Confinement,
    publisher: Publisher,
}

pub(super) fn sink(
    node: &Node,
    text_input: bool,
    within: &Confinement,
) -> Result<Box<dyn Sink>, JobError> {
    let settings = Settings::read(node, text_input, within)?;
    let publisher = Publisher::new(&settings.place, within);
    Ok(Box::new(FileSink { settings, within: within.clone(), publisher }))
}

impl FileSink {
    fn direct<'a>(&'a self, path: &'a Path) -> Direct<'a> {
        Direct { path, within: &self.within }
    }

    fn commit_all(&self, pending: &[Commit], allow_missing: bool) -> Result<(), Failure> {
        let (parts, spools) = sort(pending)?;
        if let Some(first) = parts.first() {
            let folder = self.settings.folder().unwrap_or(&first.written_in);
            self.direct(folder).commit(&parts, allow_missing)?;
        }
        self.publisher.publish(&spools, allow_missing)
    }
}

impl Sink for FileSink {
    fn check(&self) -> Result<(), Unfit> {
        let Some(folder) = self.settings.folder() else {
            return Ok(self.publisher.target().has_receipts().map(drop)?);
        };
        match folder.ancestors().find(|path| path.exists()) {
            Some(path) if !path.is_dir() => {
                let error = self.settings.spot.error(format!("{} is not a folder", path.display()));
                Err(error
                    .help("a file sink writes several files, into the folder that `path` names")
                    .into())
            }
            _ => Ok(()),
        }
    }

    fn counterpart(&self) -> Output {
        let Settings { place, partitioning, recipe, roll, .. } = &self.settings;
        let destination = Destination::Files {
            place: place.clone(),
            extension: recipe.format.extension(),
            roll: roll.map(|roll| (roll.size, roll.age)),
            draft: Draft::new(recipe.format, recipe.columns.clone()),
        };
        Output { destination, shape: Box::new(Admission::new(recipe, partitioning)) }
    }

    fn typical_file(&self) -> Option<PathBuf> {
        let Settings { place, partitioning, recipe, .. } = &self.settings;
        let extension = recipe.format.extension();
        let part = Part { owner: "0".into(), attempt: 0, subtask: 0, sequence: 0, extension };
        let base = self.settings.folder().map_or_else(|| place.to_string().into(), Path::to_owned);
        Some(base.join(format!("{}{part}", partitioning.typical_path())))
    }

    fn has_output(&self) -> Option<bool> {
        self.publisher.target().has_output().ok()
    }

    fn was_emptied(&self) -> bool {
        let target = self.publisher.target();
        target.has_receipts() == Ok(false) && target.has_output() == Ok(false)
    }

    fn recover(&self, owner: &str, attempt: u64, pending: &[Commit]) -> Result<(), Failure> {
        match self.settings.folder() {
            Some(folder) => {
                self.within.check_tree(folder).and_then(|()| Folder(folder).create())?
            }
            // While the store is down the job waits here, and does not seem to run.
            None => self.publisher.target().has_receipts().map(drop)?,
        }
        self.commit_all(pending, self.settings.allow_missing)?;
        self.publisher.clear_leftovers(owner, attempt)?;
        let clear = |folder| self.direct(folder).clear_leftovers(owner, attempt);
        self.settings.folder().map_or(Ok(()), clear)
    }

    fn writer(&self, seat: Seat) -> Result<Box<dyn SinkWriter>, Failure> {
        let Settings { partitioning, recipe, at_least_once, .. } = &self.settings;
        let first = Part::first(&seat, &recipe.format.extension());
        Ok(match self.settings.direct() {
            Some((folder, lines)) => {
                Box::new(PartWriter::new(folder.to_owned(), lines, *at_least_once, first))
            }
            None => Box::new(SpoolWriter::new(
                seat.spooler,
                first,
                Admission::new(recipe, partitioning),
            )),
        })
    }

    fn make_durable(&self, pending: &[Commit]) -> Result<(), Failure> {
        let (parts, spools) = sort(pending)?;
        self.publisher.announce(&spools)?;
        self.settings.folder().map_or(Ok(()), |folder| self.direct(folder).make_durable(&parts))
    }

    fn is_due(&self, pending: &[Commit]) -> bool {
        // The commit reports what cannot be read.
        let is_due = |roll: spooled::Roll| sort(pending).map_or(true, |(_, all)| roll.is_due(&all));
        self.settings.roll.is_none_or(is_due)
    }

    fn commit(&self, pending: &[Commit]) -> Result<(), Failure> {
        self.commit_all(pending, false)
    }

    fn rest(&self) {
        self.publisher.rest();
    }
}

/// Reads pending commits, and parts the two kinds.
fn sort(pending: &[Commit]) -> Result<(Vec<direct::Pending>, Vec<Waiting<'_>>), Failure> {
    let (mut parts, mut spools) = (Vec::new(), Vec::new());
    for commit in pending {
        match &commit.spool {
            None => parts.push(decode(&commit.note)?),
            Some(spool) => spools.push(Waiting { note: decode(&commit.note)?, spool }),
        }
    }
    Ok((parts, spools))
}

fn decode<T: DeserializeOwned>(note: &serde_json::Value) -> Result<T, Failure> {
    T::deserialize(note).map_err(foreign)
}

fn foreign(why: impl std::fmt::Display) -> Failure {
    Failure::permanent(format!(
        "a stored pending commit is not one of a file sink ({why}); give the sink a new name"
    ))
}

fn refuse_missing(what: &str) -> Failure {
    Failure::permanent(format!(
        "{what}; put the folder's files back, start again with --fresh, or set the sink's \
         `on_missing` to \"warn\" to go on without it"
    ))
}

fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Failure + 'a {
    move |error| Failure::io(format_args!("cannot {verb} {}", path.display()), &error)
}

fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
