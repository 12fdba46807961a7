//! Keeps stored addresses true when the data folder has been moved or copied.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension};

const TABLES_WITH_ADDRESSES: [&str; 5] =
    ["jobs", "revisions", "checkpoints", "restores", "savepoints"];

/// Makes the addresses that led into the folder's former place lead into `folder`. A job's own
/// settings never lead there, so they stay as they are.
pub(super) fn relocate(database: &mut Connection, folder: &Path) -> rusqlite::Result<()> {
    let change = database.transaction()?;
    let present = folder.to_string_lossy();
    let former: Option<String> =
        change.query_row("DELETE FROM folder RETURNING path", [], |row| row.get(0)).optional()?;
    change.execute("INSERT INTO folder VALUES (?1)", [&*present])?;
    if let Some(former) = former.filter(|former| *former != present) {
        let starts = [address_start(&former), address_start(&present)];
        for table in TABLES_WITH_ADDRESSES {
            let replace = format!("UPDATE {table} SET record = replace(record, ?1, ?2)");
            change.execute(&replace, starts.clone())?;
        }
    }
    change.commit()
}

/// How the JSON of every address within `folder` starts.
fn address_start(folder: &str) -> String {
    let mut json = serde_json::Value::from(format!("{folder}/")).to_string();
    json.pop();
    json
}
