//! Folders named like `year=2025`, which stand for columns that their Parquet or CSV files leave out.

use percent_encoding::percent_decode_str;
use rillgate_model::Failure;
use serde_json::json;

use super::files::Files;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The names and values in the folders of the file called `name`, innermost first. Above the
/// source's base they end at the first plain folder, so that it does not matter where a job is kept.
pub(super) fn levels(files: &Files, name: &str) -> Vec<(String, String)> {
    let (path, below_base) = (files.location.path_of(name), name.matches('/').count());
    let pairs = path.iter().rev().skip(1).map(|folder| folder.to_str()?.split_once('='));
    let near = pairs.enumerate().take_while(|(up, pair)| *up < below_base || pair.is_some());
    let unescape = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let named = near.filter_map(|(_, pair)| pair).filter(|(name, _)| !name.is_empty());
    named.map(|(name, value)| (unescape(name), unescape(value))).collect()
}

/// The members that each record of `file` gains: names, and values as JSON.
pub(super) fn members(files: &Files, file: &str) -> Result<Vec<(String, String)>, Failure> {
    let csv = &files.csv;
    let mut members: Vec<(String, String)> = Vec::new();
    for (name, value) in levels(files, file) {
        if members.iter().any(|(known, _)| *known == name) {
            continue;
        }
        let json = match value.as_str() {
            NULL => Some("null".to_owned()),
            _ if csv.typed_names().any(|typed| typed == name) => csv.typed_value(&name, &value),
            _ => Some(json!(value).to_string()),
        };
        let json = json.ok_or_else(|| {
            let path = files.location.path_of(file);
            let file = path.display();
            Failure::permanent(format!("{file}: {value:?} does not fit `types.{name}`"))
        })?;
        members.insert(0, (name, json));
    }
    Ok(members)
}
