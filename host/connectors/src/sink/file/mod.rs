//! The file sink.
//!
//! Each subtask writes one part between two barriers. Exactly-once, the part is hidden until a
//! commit renames it. At-least-once, it has its name from the start.

mod folder;
mod part;
mod receipts;
mod writer;

use std::path::{Path, PathBuf};
use std::{fs, io};

use rillgate_model::Failure;
use rillgate_model::job::Node;
use rillgate_model::settings::{JobError, Spot};

use self::folder::{Fate, Folder};
use self::part::{Hidden, Part, Pending};
use self::writer::PartWriter;
use super::line_format::LineFormat;
use super::{Commit, Seat, Sink, SinkWriter};
use crate::{Confinement, Unfit};

struct FileSink {
    path: PathBuf,
    within: Confinement,
    spot: Spot,
    format: LineFormat,
    at_least_once: bool,
    /// Whether a restored job goes on without output that has vanished.
    allow_missing: bool,
}

pub(super) fn sink(
    node: &Node,
    text_input: bool,
    within: &Confinement,
) -> Result<Box<dyn Sink>, JobError> {
    let table = node.connector_settings(&["path", "format", "delivery", "on_missing"])?;
    let path = table.required("path")?;
    if path.text()?.contains("://") {
        return Err(path.error("a file sink writes to a local folder only"));
    }
    within.check_tree(&path.path()?).map_err(|failure| path.error(failure.to_string()))?;
    let is_second =
        |key, first, second| table.read(key, |word| word.choice(&[(first, false), (second, true)]));
    Ok(Box::new(FileSink {
        path: path.path()?,
        within: within.clone(),
        spot: path.spot().clone(),
        format: LineFormat::read(table, text_input)?,
        at_least_once: is_second("delivery", "exactly-once", "at-least-once")?.unwrap_or(false),
        allow_missing: is_second("on_missing", "fail", "warn")?.unwrap_or(false),
    }))
}

impl FileSink {
    fn first_part(&self, owner: &str, attempt: u64, subtask: usize) -> Part {
        let extension = self.format.extension().to_owned();
        Part { owner: owner.to_owned(), attempt, subtask, sequence: 0, extension }
    }

    /// The folder that holds or held the file of a pending commit, and its fate there.
    fn locate<'a>(&'a self, pending: &'a Pending) -> Result<(Folder<'a>, Fate), Failure> {
        match Folder(&self.path).fate(pending)? {
            Fate::Unknown => {
                self.within.check(&pending.written_in)?;
                let former = Folder(&pending.written_in);
                Ok((former, former.fate(pending)?))
            }
            fate => Ok((Folder(&self.path), fate)),
        }
    }

    fn explain_missing(&self, pending: &Pending) -> String {
        format!(
            "{} is missing, with {} bytes of output, and nothing shows that it was ever published",
            self.path.join(pending.file.hidden(Hidden::Pending)).display(),
            pending.size
        )
    }

    fn commit_all(&self, pending: &[Commit], allow_missing: bool) -> Result<(), Failure> {
        self.within.check(&self.path)?;
        let here = Folder(&self.path);
        let mut parts = Vec::new();
        for pending in pending {
            let pending = Pending::decode(&pending.note)?;
            if pending.visible {
                here.remove(&pending.file.hidden(Hidden::Open))?;
                continue;
            }
            match self.locate(&pending)? {
                (folder, Fate::Hidden) if folder.0 != here.0 => {
                    folder.publish(std::slice::from_ref(&pending.file))?;
                }
                (_, Fate::Hidden) if !parts.contains(&pending.file) => parts.push(pending.file),
                (_, Fate::Hidden | Fate::Published) => {}
                (_, Fate::Unknown) if allow_missing => {
                    tracing::warn!("{}", self.explain_missing(&pending));
                }
                (_, Fate::Unknown) => {
                    return Err(Failure::permanent(format!(
                        "{}; put the folder's files back, start again with --fresh, or set the \
                         sink's `on_missing` to \"warn\" to go on without it",
                        self.explain_missing(&pending)
                    )));
                }
            }
        }
        here.publish(&parts)
    }
}

impl Sink for FileSink {
    fn check(&self) -> Result<(), Unfit> {
        match self.path.ancestors().find(|path| path.exists()) {
            Some(path) if !path.is_dir() => {
                let error = self.spot.error(format!("{} is not a folder", path.display()));
                Err(error
                    .help("a file sink writes several files, into the folder that `path` names")
                    .into())
            }
            _ => Ok(()),
        }
    }

    fn typical_file(&self) -> Option<PathBuf> {
        Some(self.path.join(self.first_part("0", 0, 0).to_string()))
    }

    fn has_output(&self) -> bool {
        let mut entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_str().and_then(Part::parse).is_some())
    }

    fn recover(&self, owner: &str, attempt: u64, pending: &[Commit]) -> Result<(), Failure> {
        let folder = Folder(&self.path);
        self.within.check_tree(&self.path)?;
        folder.create()?;
        self.commit_all(pending, self.allow_missing)?;
        folder.clear_leftovers(owner, attempt)?;
        // The last attempt may have died between a rename and its sync.
        folder.sync()
    }

    fn writer(&self, seat: Seat) -> Result<Box<dyn SinkWriter>, Failure> {
        let first = self.first_part(seat.owner, seat.attempt, seat.subtask);
        Ok(Box::new(PartWriter::new(self.path.clone(), self.format, self.at_least_once, first)))
    }

    fn make_durable(&self, pending: &[Commit]) -> Result<(), Failure> {
        let folder = Folder(&self.path);
        for pending in pending {
            let pending = Pending::decode(&pending.note)?;
            if pending.visible {
                folder.sync_file(&pending.file.to_string())?;
            } else if self.locate(&pending)?.1 == Fate::Unknown {
                // No checkpoint covers it yet, so a restart writes it again.
                return Err(Failure::transient(self.explain_missing(&pending)));
            } else {
                folder.sync_file(&pending.file.hidden(Hidden::Pending))?;
            }
        }
        if pending.is_empty() { Ok(()) } else { folder.sync() }
    }

    fn commit(&self, pending: &[Commit]) -> Result<(), Failure> {
        self.commit_all(pending, false)
    }
}

fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Failure + 'a {
    move |error| Failure::io(format_args!("cannot {verb} {}", path.display()), &error)
}
