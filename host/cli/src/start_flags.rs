//! The flags that say what a job starts from.

use rillgate_runtime::{Address, RunOptions, StartFrom};
use serde_json::{Value, json};

use crate::commands::address;

#[derive(clap::Args)]
pub(crate) struct StartFlags {
    /// Starts from this checkpoint (a chk-N folder) or savepoint, not from the latest checkpoint
    #[arg(long, value_name = "SNAPSHOT", value_parser = address)]
    from: Option<Address>,

    /// Starts anew, whatever checkpoints there are; deletes no output
    #[arg(long, conflicts_with_all = ["from", "drop_state"])]
    fresh: bool,

    /// Discards what is stored for a node, or for one state as NODE.STATE; may be repeated
    #[arg(long, value_name = "NODE")]
    drop_state: Vec<String>,
}

impl StartFlags {
    pub(crate) fn options(&self) -> RunOptions {
        let start = match &self.from {
            Some(snapshot) => StartFrom::Snapshot(snapshot.clone()),
            None if self.fresh => StartFrom::Fresh,
            None => StartFrom::Latest,
        };
        RunOptions { start, drop_state: self.drop_state.clone(), savepoint: None }
    }

    /// As the API's options.
    pub(crate) fn for_server(&self) -> Value {
        let mut options = json!({ "fresh": self.fresh, "drop_state": self.drop_state.join(",") });
        if let Some(snapshot) = &self.from {
            options["from"] = snapshot.canonical().to_string().into();
        }
        options
    }
}
