//! What a checkpoint holds of spooled output. These types are the stored format.
//!
//! An entry of a spool is a partition's path, a zero byte and a record. The last entry is
//! [`RECIPE`] and the recipe as JSON, as only then is it known which columns the records need.

use rillgate_model::Failure;
use serde::{Deserialize, Serialize};

use crate::sink::encode::Format;
use crate::sink::file::foreign;
use crate::sink::file::part::Part;
use crate::sink::table::Columns;
use crate::{Spool, Spooler};

/// No path starts with it, as it is no UTF-8.
const RECIPE: u8 = 0xff;

/// How records become files.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Recipe {
    /// Where to look if the sink's `path` has been changed.
    pub(crate) written_for: String,
    pub(crate) format: Format,
    /// They have room for all that the writer has spooled so far.
    pub(crate) columns: Option<Columns>,
    /// The size of the records at which a file ends.
    pub(crate) file_bytes: u64,
}

/// It is small, as each checkpoint repeats the notes of all output that waits.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    pub(super) part: Part,
    /// The size of its records.
    pub(super) bytes: u64,
    /// When its first record was written, in milliseconds since the epoch.
    pub(super) since: i64,
    /// Whether its writer has met so many partitions that no more should gather.
    pub(super) crowded: bool,
}

/// A pending commit.
pub(crate) struct Waiting<'a> {
    pub(crate) note: Note,
    pub(crate) spool: &'a Spool,
}

pub(super) fn push_record(to: &mut Spooler, partition: &str, record: &[u8]) -> Result<(), Failure> {
    to.push(|entry| [partition.as_bytes(), &[0], record].iter().for_each(|b| entry.extend(*b)))
}

pub(super) fn push_recipe(to: &mut Spooler, recipe: &Recipe) -> Result<(), Failure> {
    let json = serde_json::to_vec(recipe)
        .map_err(|error| Failure::permanent(format!("cannot describe the output: {error}")))?;
    to.push(|entry| entry.extend([RECIPE].iter().chain(&json)))
}

impl Waiting<'_> {
    /// Calls `visit` with each record's partition and the record.
    pub(super) fn each_record(
        &self,
        mut visit: impl FnMut(&str, &[u8]) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        self.spool.each_entry(|entry| {
            if entry.first() == Some(&RECIPE) {
                return Ok(());
            }
            let end = memchr::memchr(0, entry).ok_or_else(|| foreign("a record has no path"))?;
            visit(str::from_utf8(&entry[..end]).map_err(foreign)?, &entry[end + 1..])
        })
    }

    pub(super) fn recipe(&self) -> Result<Recipe, Failure> {
        let mut recipe = None;
        self.spool.each_entry(|entry| {
            if let [RECIPE, json @ ..] = entry {
                recipe = Some(serde_json::from_slice(json).map_err(foreign)?);
            }
            Ok(())
        })?;
        recipe.ok_or_else(|| foreign("it names no format"))
    }
}
