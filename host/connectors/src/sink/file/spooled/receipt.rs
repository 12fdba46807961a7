//! What the sink notes beside its output. These types are the stored format.
//!
//! Users may take published files away, so the files themselves cannot show what is published.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use rillgate_model::Failure;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::target::Target;
use crate::sink::file::part::Part;
use crate::sink::table::{Columns, Learned};
use crate::versioned;
use crate::warnings::warn;

/// What is published of one attempt's output. It is there before any checkpoint holds such output,
/// so that a folder which was emptied is not taken for one that still waits for it.
///
/// Each attempt has its own, so that a process which wakes late cannot undo its successor's.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// By subtask, the sequence number of the last spool that has become files.
    pub(super) published: BTreeMap<usize, u64>,
    /// The files of the last commit, of which a crash may have left some hidden.
    pub(super) files: Vec<String>,
}

/// The columns of an owner's files so far.
#[derive(Serialize, Deserialize)]
struct Earlier {
    columns: Learned,
}

/// Names the attempt that wrote `part`.
pub(super) fn stem_of(part: &Part) -> String {
    format!("{}-{}", part.owner, part.attempt)
}

/// The owner and the attempt that a stem names.
pub(super) fn parse_stem(stem: &str) -> Option<(&str, u64)> {
    stem.rsplit_once('-').and_then(|(owner, attempt)| Some((owner, attempt.parse().ok()?)))
}

impl Receipt {
    pub(super) const ENDING: &str = ".published";

    pub(super) fn name(stem: &str) -> String {
        format!("{stem}{}", Self::ENDING)
    }

    pub(super) fn load(target: &dyn Target, stem: &str) -> Result<Option<Self>, Failure> {
        let name = Self::name(stem);
        let receipt: Option<Self> = load(target, &name)?;
        let is_below =
            |path: &String| Path::new(path).components().all(|c| matches!(c, Component::Normal(_)));
        if !receipt.iter().flat_map(|receipt| &receipt.files).all(is_below) {
            return Err(Failure::permanent(format!(
                "{} is damaged (it names a file outside the output); delete it",
                target.describe(&name)
            )));
        }
        Ok(receipt)
    }

    pub(super) fn save(&self, target: &dyn Target, stem: &str) -> Result<(), Failure> {
        save(target, stem, &Self::name(stem), self)
    }

    pub(super) fn covers(&self, part: &Part) -> bool {
        self.published.get(&part.subtask).is_some_and(|&last| part.sequence <= last)
    }
}

/// Widens `columns` to those of the owner's earlier files, and notes them for its later ones.
pub(super) fn settle_columns(
    target: &dyn Target,
    part: &Part,
    columns: &mut Columns,
) -> Result<(), Failure> {
    let name = format!("{}.columns", part.owner);
    if let Some(Earlier { columns: earlier }) = load(target, &name)? {
        columns.continue_from(&earlier);
        if earlier == *columns.learned() {
            return Ok(());
        }
        let (before, now) = (columns.schema(&earlier), columns.schema(columns.learned()));
        if let Some((column, _)) = now.iter().find(|&(name, new)| before.get(name) != Some(new)) {
            warn(format_args!(
                "a file sink's column `{}` is new or has a wider type from {part} on; read its files \
                 by column name, or state the sink's `columns` and `types`",
                column.escape_debug()
            ));
        }
    }
    save(target, &stem_of(part), &name, &Earlier { columns: columns.learned().clone() })
}

fn load<T: DeserializeOwned>(target: &dyn Target, name: &str) -> Result<Option<T>, Failure> {
    let read = |json: Vec<u8>| versioned::decode(&json, target.describe(name), "delete it");
    target.load(name)?.map(read).transpose()
}

fn save(target: &dyn Target, stem: &str, name: &str, note: &impl Serialize) -> Result<(), Failure> {
    target.save(stem, name, &versioned::encode(note)?)
}
