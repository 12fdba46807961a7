//! The ledger job of the recovery tests, as a server runs it.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Definition, Oracle, files_in, ids_of, number};
use crate::recovery::rig::OUTPUTS;
use crate::support::{Answer, Api, Committed, Server, wait_until};

/// How many records a job reads after its last interruption.
const TAIL: u64 = 200;

/// An endless job whose output shows any record, state or timer that was lost or repeated.
#[derive(Clone)]
pub(crate) struct Books {
    pub(crate) name: String,
    pub(crate) definition: Definition,
    folder: PathBuf,
}

impl Books {
    pub(crate) fn new(server: &Server, name: &str) -> Self {
        let folder = server.path(name);
        let sink =
            |input, path| json!({ "type": "file", "input": input, "path": folder.join(path) });
        let definition = Definition(json!({
            "name": name,
            "parallelism": 2,
            "checkpoints": { "interval": "100ms" },
            "sources": { "numbers": {
                "type": "generator", "keys": 16, "splits": 4, "start": 0, "rate": 1000,
                "time": { "field": "ts", "format": "millis", "max_delay": "0s" },
            } },
            "operators": {
                "ledger": {
                    "use": "ledger", "input": "numbers", "key": "key",
                    "limits": { "call": "5m" }, "config": { "event_timer": 250 },
                },
                "window": {
                    "use": "window", "input": "ledger", "key": "key",
                    "config": {
                        "size": "100ms", "bounds": "millis",
                        "aggregates": { "records": "count()", "sum": "sum(id)", "last": "last(id)" },
                    },
                },
            },
            "sinks": {
                "entries": sink("ledger", "entries"),
                "timers": sink("ledger.timers", "timers"),
                "windows": sink("window", "windows"),
            },
        }));
        Self { name: name.to_owned(), definition, folder }
    }

    pub(crate) fn with(&self, setting: &str, value: impl Serialize) -> Self {
        Self { definition: self.definition.with(setting, value), ..self.clone() }
    }

    /// The job's route with `rest` after it.
    pub(crate) fn route(&self, rest: &str) -> String {
        format!("/jobs/{}{rest}", self.name)
    }

    /// Deploys the job, and returns it once it has committed output.
    #[track_caller]
    pub(crate) fn deploy(self, api: &Api) -> Self {
        api.deploy(&self.definition.toml());
        self.advance(api);
        self
    }

    /// Asks for this definition to become the job's next revision.
    pub(crate) fn upgrade(&self, api: &Api) -> Answer {
        api.put_job(&self.route(""), &self.definition.toml())
    }

    /// Waits until the job runs and has committed more entries, at whatever interval.
    #[track_caller]
    pub(crate) fn advance(&self, api: &Api) {
        api.wait_for_status(&self.name, "running");
        let committed = || self.entries().lines().count();
        // The first checkpoint may only follow the commits of a recovery.
        api.post(&self.route("/checkpoints")).is(201);
        let before = committed();
        wait_until("it commits more", || {
            api.post(&self.route("/checkpoints")).is(201);
            committed() > before
        });
    }

    #[track_caller]
    pub(crate) fn stop(&self, api: &Api) -> Value {
        let job = api.post(&self.route("/stop")).is(200).json();
        assert_eq!(job["status"], "stopped");
        job
    }

    pub(crate) fn entries(&self) -> Committed {
        Committed::read(&self.folder.join("entries"))
    }

    pub(crate) fn outputs(&self) -> [Committed; 3] {
        OUTPUTS.map(|output| Committed::read(&self.folder.join(output)))
    }

    /// Upgrades the job to end a little beyond what it has read, and waits for that end.
    #[track_caller]
    pub(crate) fn finish(&self, api: &Api) -> Oracle {
        self.stop(api);
        let count = ids_of(&self.entries().records()).last().map_or(0, |last| last + 1) + TAIL;
        let bounded = self.with("sources.numbers.count", count);
        bounded.with("sources.numbers.rate", 1_000_000).upgrade(api).is(200);
        let job = api.wait_for_status(&self.name, "finished");
        assert_eq!([&job["late"], &job["errors"]], [0, 0]);
        let files = files_in(&self.folder).into_keys();
        let hidden: Vec<_> =
            files.filter(|file| file.extension() == Some("pending".as_ref())).collect();
        assert!(hidden.is_empty(), "files were left: {hidden:?}");
        Oracle::new(0..count)
    }

    /// Finishes the job, and asserts that it has committed and counted each result once.
    #[track_caller]
    pub(crate) fn assert_exact(&self, api: &Api) {
        let oracle = self.finish(api);
        oracle.assert_written(self.outputs().map(|output| output.records()));
        assert_eq!(number(&api.job(&self.name)["records_in"]), oracle.ids.len() as u64);
    }
}
