//! A note in the output folder of what one owner has published.
//!
//! Users may take published files away. Without this note, such a file could not be told from
//! one that was lost before it was published. A writer's parts are published in order, so one
//! number per writer is enough.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use rillgate_model::Failure;
use serde::{Deserialize, Serialize};

use crate::sink::file::cannot;
use crate::sink::file::part::Part;
use crate::versioned;

/// The writers of older attempts are forgotten.
const MAX_WRITERS: usize = 4096;

pub(super) struct Receipts {
    path: PathBuf,
    /// For each attempt and subtask, the last sequence number.
    last: BTreeMap<(u64, usize), u64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    published: Vec<((u64, usize), u64)>,
}

impl Receipts {
    pub(super) fn load(folder: &Path, owner: &str) -> Result<Self, Failure> {
        let path = folder.join(format!(".rillgate-{owner}.published"));
        let Stored { published } = match fs::read(&path) {
            Ok(json) => versioned::decode(&json, path.display(), "delete it")?,
            Err(error) if error.kind() == ErrorKind::NotFound => Stored::default(),
            Err(error) => return Err(cannot("read", &path)(error)),
        };
        Ok(Self { path, last: published.into_iter().collect() })
    }

    pub(super) fn cover(&self, part: &Part) -> bool {
        self.last.get(&(part.attempt, part.subtask)).is_some_and(|&last| part.sequence <= last)
    }

    pub(super) fn add(&mut self, part: &Part) {
        let last = self.last.entry((part.attempt, part.subtask)).or_default();
        *last = part.sequence.max(*last);
        if self.last.len() > MAX_WRITERS {
            self.last.pop_first();
        }
    }

    /// Replaces the note at once. The caller syncs the folder.
    pub(super) fn save(&self) -> Result<(), Failure> {
        let draft = self.path.with_extension("draft");
        let json = versioned::encode(&Stored { published: Vec::from_iter(self.last.clone()) })?;
        let write = || -> io::Result<()> {
            let mut file = File::create(&draft)?;
            file.write_all(&json)?;
            file.sync_data()?;
            fs::rename(&draft, &self.path)
        };
        write().map_err(cannot("write", &self.path))
    }
}
