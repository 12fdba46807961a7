//! Folders named like `year=2025`, which stand for columns that their Parquet files leave out.

use std::path::Path;

use percent_encoding::percent_decode_str;
use rillgate_model::Failure;
use serde_json::json;

use crate::format::csv::CsvSettings;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The names and values in the folders of `file`, innermost first.
pub(super) fn levels(file: &Path) -> impl Iterator<Item = (String, String)> {
    let unescape = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs = file.iter().rev().skip(1).filter_map(|folder| folder.to_str()?.split_once('='));
    pairs
        .filter(|(name, _)| !name.is_empty())
        .map(move |(name, value)| (unescape(name), unescape(value)))
}

/// The members that each record of `file` gains: names, and values as JSON.
pub(super) fn members(file: &Path, csv: &CsvSettings) -> Result<Vec<(String, String)>, Failure> {
    let mut members: Vec<(String, String)> = Vec::new();
    for (name, value) in levels(file) {
        if members.iter().any(|(known, _)| *known == name) {
            continue;
        }
        let json = match value.as_str() {
            NULL => Some("null".to_owned()),
            _ if csv.typed_names().any(|typed| typed == name) => csv.typed_value(&name, &value),
            _ => Some(json!(value).to_string()),
        };
        let json = json.ok_or_else(|| {
            let file = file.display();
            Failure::permanent(format!("{file}: {value:?} does not fit `types.{name}`"))
        })?;
        members.insert(0, (name, json));
    }
    Ok(members)
}
