//! What `rillgate flink package` and `flink run` refuse, and what they pass on.

use serde_json::json;

use super::rig::{Cluster, package};
use crate::support::{Process, Project};

const JOB: &str = r#"
name = "copy"
checkpoints.dir = "checkpoints"
sources.in = { type = "file", path = "in.jsonl" }
sinks.out = { type = "file", input = "in", path = "out" }
"#;

const ENDLESS: &str = "sources.in={ type = 'generator', rate = 5 }";

#[test]
fn what_has_no_counterpart_is_refused_by_name_and_leaves_no_jar() {
    let kafka = "type = 'kafka', brokers = '127.0.0.1:1', topic = 't'";
    let property = format!("sources.in={{ {kafka}, properties.'queued.min.messages' = '5' }}");
    let to_kafka = format!("sinks.out={{ {kafka}, input = 'in' }}");
    let idle = format!(
        "sources.live={{ {kafka}, time = {{ field = 't', max_delay = '1s', idle = '1m' }} }}"
    );
    let both = "operators.both={ use = 'filter', input = ['in', 'live'], config.where = 'true' }";
    let cases: [(&[&str], &str); 10] = [
        (&[&to_kafka, "checkpoints.interval=8m"], "sink `out`: exactly-once with checkpoints"),
        (&[&idle, both, "sinks.out.input=both"], "source `live`: `time.idle`, as `both`"),
        (&["sources.in.follow=true"], "source `in`: `follow`"),
        (&["sources.in={ type = 'http', token.env = 'TMPDIR' }"], "source `in`: the `http` source"),
        (&["sources.in.rate=0.5"], "source `in`: a `rate` below"),
        (&[&property], "source `in`: the property `queued.min.messages`"),
        (&["sinks.out.delivery=at-least-once"], "sink `out`: showing lines before"),
        (&["sinks.out.format=csv", "sinks.out.roll.size=1MiB"], "sink `out`: `roll` for CSV"),
        (&["checkpoints.dir=memory"], "`checkpoints.dir = \"memory\"`"),
        (&["sinks.out.input=nowhere"], "nowhere"),
    ];
    let project = Project::new(JOB);
    project.write("in.jsonl", "{}\n");
    for (settings, why) in cases {
        package(&project, settings).exits(2).says(&[why]);
        assert!(!project.path("job.jar").exists());
    }
    let nowhere = ["flink", "package", "job.toml", "-o", "no/such/job.jar"];
    project.rillgate(&nowhere).exits(1).says(&["cannot write no/such/job.jar"]);
}

#[test]
fn batch_mode_is_refused_without_an_end_and_with_transactions() {
    let project = Project::new(JOB);
    project.write("in.jsonl", "{}\n");
    let to_kafka =
        "sinks.out={ type = 'kafka', brokers = '127.0.0.1:1', topic = 't', input = 'in' }";
    for (setting, why) in [(ENDLESS, "the source `in` has no end"), (to_kafka, "could time out")] {
        package(&project, &[setting]).exits(0);
        let run = Cluster::shared().run_command(&project, &["-Dexecution.runtime-mode=BATCH"]);
        Process::spawn(run).wait().exits(1).says(&[why]);
    }
}

#[test]
fn the_jobs_settings_win_over_those_of_flink_and_those_over_the_defaults() {
    let project = Project::new(JOB);
    let stated = ["checkpoints.interval=7s", "restart={ strategy = 'fixed', attempts = 4 }"];
    package(&project, &[&[ENDLESS], &stated[..]].concat()).exits(0);
    let flags = ["-Dexecution.checkpointing.interval=9s", "-Dexecution.checkpointing.timeout=11s"];
    let job = Cluster::shared().run(&project, &flags);

    let checkpoints = job.reaches("RUNNING").read("/checkpoints/config");
    let found = ["interval", "timeout", "state_backend"].map(|name| &checkpoints[name]);
    assert_eq!(json!(found), json!([7000, 11_000, "EmbeddedRocksDBStateBackend"]));
    let settings = job.read("/config");
    assert_eq!(settings["name"], "copy");
    let restarts = settings["execution-config"]["restart-strategy"].to_string();
    assert!(restarts.contains("#4 restart attempts"), "{restarts}");
}
