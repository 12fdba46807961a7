//! What a job says of a file sink.

use std::path::Path;

use rillgate_model::job::Node;
use rillgate_model::settings::{JobError, Setting, Spot, Table};
use rillgate_storage::Address;

use super::partition::Partitioning;
use super::spooled::{Recipe, Roll};
use crate::Confinement;
use crate::sink::encode::{FORMAT_KEYS, Format};
use crate::sink::line_format::LineFormat;

const KEYS: [&str; 7] =
    ["path", "format", "compression", "partition_by", "roll", "delivery", "on_missing"];

/// Leaves room for partitions and a file's name in the 1,024 bytes of an S3 key.
const MAX_PREFIX_BYTES: usize = 256;

pub(super) struct Settings {
    pub(super) place: Address,
    /// Where `path` was written.
    pub(super) spot: Spot,
    pub(super) partitioning: Partitioning,
    pub(super) roll: Option<Roll>,
    pub(super) recipe: Recipe,
    pub(super) at_least_once: bool,
    /// Whether a restored job goes on although files of its own have vanished.
    pub(super) allow_missing: bool,
}

impl Settings {
    pub(super) fn read(
        node: &Node,
        text_input: bool,
        within: &Confinement,
    ) -> Result<Self, JobError> {
        let keys = Vec::from_iter(KEYS.into_iter().chain(FORMAT_KEYS.map(|(key, _)| key)));
        let table = node.connector_settings(&keys)?;
        let path = table.required("path")?;
        let place = read_place(path)?;
        within.check_place(&place).map_err(|failure| path.error(failure.to_string()))?;
        refuse_file_name(table, path)?;
        let format = Format::read(table, text_input)?;
        let partitioning = table.read("partition_by", Partitioning::read)?.unwrap_or_default();
        let roll = table.read("roll", Roll::read)?;
        let is_second = |key, first, second| {
            table.read(key, |word| word.choice(&[(first, false), (second, true)]))
        };
        let settings = Self {
            recipe: Recipe {
                written_for: absolute(&place),
                format,
                columns: format.read_columns(table, partitioning.names())?,
                file_bytes: roll.unwrap_or_default().size,
            },
            place,
            spot: path.spot().clone(),
            partitioning,
            roll,
            at_least_once: is_second("delivery", "exactly-once", "at-least-once")?.unwrap_or(false),
            allow_missing: is_second("on_missing", "fail", "warn")?.unwrap_or(false),
        };
        if settings.at_least_once && settings.direct().is_none() {
            return Err(table
                .required("delivery")?
                .error("only uncompressed lines in one local folder can be shown at once")
                .help(
                    "remove `delivery`, and shorten `checkpoints.interval` to see output sooner",
                ));
        }
        Ok(settings)
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        match &self.place {
            Address::Folder(folder) => Some(folder),
            _ => None,
        }
    }

    /// The folder and the format, if records can go straight into their files.
    pub(super) fn direct(&self) -> Option<(&Path, LineFormat)> {
        let Format::Lines(lines, None) = self.recipe.format else { return None };
        (self.roll.is_none() && self.partitioning.is_empty()).then_some((self.folder()?, lines))
    }
}

/// `out.csv` would become a folder of JSON lines.
fn refuse_file_name(table: Table, path: &Setting) -> Result<(), JobError> {
    let extension = Path::new(path.text()?).extension().unwrap_or_default().to_ascii_lowercase();
    let meant = ["csv", "parquet"].into_iter().find(|format| extension == *format);
    match meant.filter(|_| table.get("format").is_none()) {
        Some(format) => Err(path
            .error("`path` names the folder of a sink's files, and does not choose their format")
            .help(format!("add format = \"{format}\""))),
        None => Ok(()),
    }
}

fn read_place(path: &Setting) -> Result<Address, JobError> {
    if !path.text()?.contains("://") {
        return path.path().map(Address::Folder);
    }
    match Address::parse(path.text()?, Path::new("")) {
        Ok(Address::S3 { prefix, .. }) if prefix.len() > MAX_PREFIX_BYTES => {
            Err(path.error(format!("the prefix may take up to {MAX_PREFIX_BYTES} bytes")))
        }
        Ok(place) => Ok(place),
        Err(_) => Err(path.error("expected a folder, or an address such as s3://bucket/prefix")),
    }
}

/// JSON holds only UTF-8, and this is no more than a hint.
fn absolute(place: &Address) -> String {
    match place {
        Address::Folder(folder) => {
            std::path::absolute(folder).as_deref().unwrap_or(folder).display().to_string()
        }
        _ => place.to_string(),
    }
}
