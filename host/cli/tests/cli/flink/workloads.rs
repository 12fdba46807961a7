//! The benchmark's jobs against DuckDB, in streaming and in batch mode.

use std::fs;

use super::rig::{Cluster, MODES, package};
use crate::support::{Project, component, python, repository};

/// 15 s of event time, so that some windows close before the end.
const BIDS: &str = "300000";

/// One of `bench/jobs` as a jar, with its bids.
pub(super) fn packaged(name: &str) -> Project {
    let job = fs::read_to_string(repository(&format!("bench/jobs/{name}.toml"))).unwrap();
    let project = Project::new(&job);
    python("bench/bids.py", &[&BIDS, &project.path("bids")]);
    let mut settings = vec!["sources.bids.path=bids", "sinks.out.path=out"];
    settings.extend(["checkpoints.dir=checkpoints", "checkpoints.interval=1s"]);
    let folder = format!("bench/operators/{name}");
    let own = repository(&folder).is_dir().then(|| component(&folder));
    let own = own.map(|operator| format!("operators.{name}.use={}", operator.display()));
    settings.extend(own.as_deref());
    package(&project, &settings).exits(0);
    project
}

/// Has DuckDB judge the output, and removes that.
pub(super) fn assert_exact(project: &Project, name: &str) {
    python("bench/expected.py", &[&name, &project.path("bids"), &project.path("out")]);
    fs::remove_dir_all(project.path("out")).unwrap();
}

fn assert_exact_in_both_modes(name: &str) {
    let project = packaged(name);
    for mode in MODES {
        let job = Cluster::shared().submit_in_mode(&project, mode);
        assert_eq!(job.finishes(), [].into(), "nothing is late or set aside");
        assert_eq!(job.read("")["job-type"], mode);
        assert_exact(&project, name);
    }
}

#[test]
fn filter() {
    assert_exact_in_both_modes("filter");
}

#[test]
fn running() {
    assert_exact_in_both_modes("running");
}

#[test]
fn hop() {
    assert_exact_in_both_modes("hop");
}

#[test]
fn session() {
    assert_exact_in_both_modes("session");
}
