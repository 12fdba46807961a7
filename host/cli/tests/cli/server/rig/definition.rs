//! Job files that a test changes setting by setting.

use serde::Serialize;
use serde_json::{Value, json};

use crate::support::Server;

#[derive(Clone)]
pub(crate) struct Definition(pub(crate) Value);

impl Definition {
    /// An endless trickle of records that are thrown away.
    pub(crate) fn trickle(name: &str) -> Self {
        Self(json!({
            "name": name,
            "parallelism": 1,
            "checkpoints": { "interval": "50ms" },
            "sources": { "numbers": { "type": "generator", "rate": 100 } },
            "sinks": { "out": { "type": "discard", "input": "numbers" } },
        }))
    }

    /// Writes a file of `commands`, which the operator `witness` obeys and passes on to `NAME-out`.
    pub(crate) fn obeying<'a>(
        server: &Server,
        name: &str,
        commands: impl IntoIterator<Item = Option<&'a str>>,
    ) -> Self {
        let record = |(id, command)| json!({ "id": id, "do": command }).to_string() + "\n";
        let file = format!("{name}.jsonl");
        server.write(&file, commands.into_iter().enumerate().map(record).collect::<String>());
        let out = server.path(&format!("{name}-out"));
        Self(json!({
            "name": name,
            "parallelism": 1,
            "sources": { "orders": { "type": "file", "path": server.path(&file) } },
            "operators": { "witness": {
                "use": "witness",
                "input": "orders",
                "limits": { "call": "1h" },
                "config": { "role": "pass", "obeys": "do" },
            } },
            "sinks": { "out": { "type": "file", "input": "witness", "path": out } },
        }))
    }

    /// A copy with one setting, such as `checkpoints.mode`, added or replaced.
    pub(crate) fn with(&self, setting: &str, value: impl Serialize) -> Self {
        let mut job = self.0.clone();
        *setting.split('.').fold(&mut job, |table, key| &mut table[key]) = json!(value);
        Self(job)
    }

    pub(crate) fn toml(&self) -> String {
        toml::to_string(&self.0).unwrap()
    }
}
