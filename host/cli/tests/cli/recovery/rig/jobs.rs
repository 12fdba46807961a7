//! The job that most tests run.

use crate::support::component;

pub(crate) const UNALIGNED: &str = "checkpoints.mode=unaligned";

/// After a first record, the source reads nothing for days.
pub(crate) const PAUSED: &str = "sources.numbers.rate=0.000001";

/// The output folders of [`LEDGER`].
pub(crate) const OUTPUTS: [&str; 3] = ["entries", "timers", "windows"];

/// An endless source, a slow keyed operator with state and timers, and a window after that.
///
/// Each key lies in one split, so its records have one order. A record's time is its id.
pub(crate) const LEDGER: &str = r#"
[sources.numbers]
type = "generator"
keys = 16
splits = 4
start = 0
time = { field = "ts", format = "millis", max_delay = "0s" }

[operators.ledger]
use = LEDGER
input = "numbers"
key = "key"
limits = { call = "5m" }
config = { work = 50000, event_timer = 250 }

[operators.window]
use = "window"
input = "ledger"
key = "key"

[operators.window.config]
size = "100ms"
bounds = "millis"
aggregates = { records = "count()", sum = "sum(id)", last = "last(id)" }

[sinks.entries]
type = "file"
input = "ledger"
path = "entries"

[sinks.timers]
type = "file"
input = "ledger.timers"
path = "timers"

[sinks.windows]
type = "file"
input = "window"
path = "windows"
"#;

/// A whole job of `nodes`, in which `LEDGER` stands for the test operator.
pub(crate) fn job_file(nodes: &str) -> String {
    let ledger = component("host/cli/tests/guests/ledger");
    let nodes = nodes.replace("LEDGER", &format!("{ledger:?}"));
    format!(
        r#"name = "books"
parallelism = 2
checkpoints = {{ dir = "checkpoints", interval = "40ms", mode = "aligned" }}
{nodes}"#
    )
}
