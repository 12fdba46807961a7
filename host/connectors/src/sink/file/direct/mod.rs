//! Lines that go straight into a folder, which is the quickest way out.
//!
//! Each subtask writes one part between two barriers. Exactly-once, the part is hidden until a
//! commit renames it. At-least-once, it has its name from the start.

mod folder;
mod receipts;
mod writer;

use std::path::{Path, PathBuf};

use rillgate_model::Failure;
use serde::{Deserialize, Serialize};

use self::folder::Fate;
pub(super) use self::folder::Folder;
pub(super) use self::writer::PartWriter;
use super::part::{Hidden, Part};
use super::refuse_missing;
use crate::Confinement;
use crate::warnings::warn;

/// The note of a pending commit.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Pending {
    /// Relative to the sink's `path`, so that it is found after a move.
    file: Part,
    size: u64,
    /// Whether it was written at-least-once, under its published name.
    visible: bool,
    /// Where to look if the sink's `path` has been changed.
    pub(super) written_in: PathBuf,
}

/// Commits the parts of one folder.
pub(super) struct Direct<'a> {
    pub(super) path: &'a Path,
    pub(super) within: &'a Confinement,
}

impl Direct<'_> {
    /// Follows the commit of the restored snapshot's parts.
    pub(super) fn clear_leftovers(&self, owner: &str, attempt: u64) -> Result<(), Failure> {
        Folder(self.path).clear_leftovers(owner, attempt)?;
        // The last attempt may have died between a rename and its sync.
        Folder(self.path).sync()
    }

    pub(super) fn make_durable(&self, pending: &[Pending]) -> Result<(), Failure> {
        let folder = Folder(self.path);
        for pending in pending {
            if pending.visible {
                folder.sync_file(&pending.file.to_string())?;
            } else if self.locate(pending)?.1 == Fate::Unknown {
                // No checkpoint covers it yet, so a restart writes it again.
                return Err(Failure::transient(self.explain_missing(pending)));
            } else {
                folder.sync_file(&pending.file.hidden(Hidden::Pending))?;
            }
        }
        if pending.is_empty() { Ok(()) } else { folder.sync() }
    }

    pub(super) fn commit(&self, pending: &[Pending], allow_missing: bool) -> Result<(), Failure> {
        self.within.check(self.path)?;
        let here = Folder(self.path);
        let mut parts = Vec::new();
        for pending in pending {
            if pending.visible {
                here.remove(&pending.file.hidden(Hidden::Open))?;
                continue;
            }
            match self.locate(pending)? {
                (folder, Fate::Hidden) if folder.0 != here.0 => {
                    folder.publish(std::slice::from_ref(&pending.file))?;
                }
                (_, Fate::Hidden) if !parts.contains(&pending.file) => {
                    parts.push(pending.file.clone())
                }
                (_, Fate::Hidden | Fate::Published) => {}
                (_, Fate::Unknown) if allow_missing => {
                    warn(self.explain_missing(pending));
                }
                (_, Fate::Unknown) => {
                    return Err(refuse_missing(&self.explain_missing(pending)));
                }
            }
        }
        here.publish(&parts)
    }

    /// The folder that holds or held the file of a pending commit, and its fate there.
    fn locate<'a>(&'a self, pending: &'a Pending) -> Result<(Folder<'a>, Fate), Failure> {
        match Folder(self.path).fate(pending)? {
            Fate::Unknown => {
                self.within.check(&pending.written_in)?;
                let former = Folder(&pending.written_in);
                Ok((former, former.fate(pending)?))
            }
            fate => Ok((Folder(self.path), fate)),
        }
    }

    fn explain_missing(&self, pending: &Pending) -> String {
        format!(
            "{} is missing, with {} bytes of output, and nothing shows that it was ever published",
            self.path.join(pending.file.hidden(Hidden::Pending)).display(),
            pending.size
        )
    }
}
