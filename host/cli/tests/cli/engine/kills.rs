//! The benchmark's jobs, killed again and again, against DuckDB.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::thread;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;

use super::fixtures::{checkpoints, integer, set, sorted};
use crate::support::{Committed, Ended, Process, Project, component, python, repository};

/// 20 s of event time, so that windows and sessions close before the end.
const BIDS: i64 = 400_000;
const KILLS: usize = 20;
const INTERVAL_MS: u64 = 50;

/// One of `bench/jobs`, with its own bids, checkpoints and output.
struct Workload {
    name: &'static str,
    bids: i64,
    project: Project,
    committed: Committed,
}

impl Workload {
    fn new(name: &'static str, bids: i64) -> Self {
        let job = fs::read_to_string(repository(&format!("bench/jobs/{name}.toml")));
        let project = Project::new(&job.expect("the job file"));
        python("bench/bids.py", &[&bids.to_string(), &project.path("bids")]);
        Self { name, bids, project, committed: Committed::default() }
    }

    fn command(&self, rate: Option<i64>) -> Command {
        let Self { name, project, .. } = self;
        let paths = ["sources.bids.path=bids", "sinks.out.path=out", "checkpoints.dir=checkpoints"];
        let mut command = project.run_command(&set(&paths));
        command.arg(format!("--set=checkpoints.interval={INTERVAL_MS}ms"));
        command.args(rate.map(|rate| format!("--set=sources.bids.rate={rate}")));
        if repository("bench/operators").join(name).is_dir() {
            let operator = component(&format!("bench/operators/{name}"));
            command.arg(format!("--set=operators.{name}.use={}", operator.display()));
        }
        command
    }

    /// The most bids that any checkpoint has read.
    fn checkpointed(&self) -> i64 {
        let bids_read = checkpoints(&self.project)
            .into_iter()
            .map(|checkpoint| integer(&checkpoint["body"]["nodes"][0]["counts"]["records_in"]));
        bids_read.max().unwrap_or(0)
    }

    #[track_caller]
    fn assert_no_file_changed(&mut self) {
        let committed = self.project.committed("out");
        committed.assert_extends(&self.committed);
        self.committed = committed;
    }

    #[track_caller]
    fn assert_killed(&mut self, ended: &Ended) {
        assert_eq!(ended.status.signal(), Some(Signal::KILL.as_raw()), "{}", ended.stderr);
        self.assert_no_file_changed();
    }

    #[track_caller]
    fn kill_at(&mut self, point: &str, rate: Option<i64>, flags: &[&str]) {
        let mut command = self.command(rate);
        command.args(flags).env("RILLGATE_KILL_AT", point);
        self.assert_killed(&Process::spawn(command).wait());
    }

    /// Runs the job to its end, and has DuckDB judge all that it committed.
    #[track_caller]
    fn finish(&mut self) {
        Process::spawn(self.command(None)).wait().exits(0);
        self.assert_no_file_changed();
        let [bids, out] = ["bids", "out"].map(|folder| self.project.path(folder));
        let verdict = python("bench/expected.py", &[&self.name, &bids, &out]);
        let verdict: Value = serde_json::from_str(&verdict).expect("JSON");
        let counted = &self.project.report()["since_start"];
        assert_eq!(counted["records_out"], verdict["expected"]);
        assert_eq!([&counted["records_in"], &counted["late"]], [self.bids, 0]);
    }

    /// Kills the job once past each of some random places in its input. Each run is slowed so that
    /// it would need `seconds` to finish. Returns false if one did so all the same.
    fn kill_repeatedly(&mut self, seed: u64, seconds: i64) -> bool {
        let mut random = fastrand::Rng::with_seed(seed);
        let places = sorted((0..KILLS).map(|_| random.i64(0..self.bids * 9 / 10)));
        let mut pause = || thread::sleep(Duration::from_micros(random.u64(..INTERVAL_MS * 1500)));
        let mut resumed_from = BTreeSet::new();
        for (kill, place) in places.into_iter().enumerate() {
            let rate = Some(1 + (self.bids - self.checkpointed()) / seconds);
            let mut process = Process::spawn(self.command(rate));
            process.wait_for("it has begun", |process| process.log().contains('\n'));
            // Every fourth kill comes while the job may still be restoring.
            if kill % 4 != 3 {
                let place = place.max(self.checkpointed() + 1).min(self.bids);
                process.wait_for("it has come far enough", |_| self.checkpointed() >= place);
            }
            pause();
            let ended = process.kill();
            if self.checkpointed() == self.bids {
                return false;
            }
            self.assert_killed(&ended);
            resumed_from.extend(
                ended.stderr.lines().find(|l| l.starts_with("Resuming")).map(str::to_owned),
            );
        }
        assert!(resumed_from.len() >= KILLS / 2, "it resumed only from {resumed_from:#?}");
        true
    }
}

fn survives_random_kills(name: &'static str, seed: u64) {
    // On a busy machine a run may end before its kill. Then it all begins again, more slowly.
    let killed = [2, 8, 32].into_iter().find_map(|seconds| {
        let mut workload = Workload::new(name, BIDS);
        workload.kill_repeatedly(seed, seconds).then_some(workload)
    });
    let mut workload = killed.expect("kills that all hit a job with input left");
    assert!(workload.committed.lines().count() > 0, "nothing was committed between the kills");
    workload.finish();
}

#[test]
fn filter_is_exact_after_20_random_kills() {
    survives_random_kills("filter", 1);
}

#[test]
fn running_is_exact_after_20_random_kills() {
    survives_random_kills("running", 2);
}

#[test]
fn hop_is_exact_after_20_random_kills() {
    survives_random_kills("hop", 3);
}

#[test]
fn session_is_exact_after_20_random_kills() {
    survives_random_kills("session", 4);
}

#[test]
fn running_is_exact_after_kills_at_each_step_of_its_checkpoints() {
    // With few bidders, output begins early and nearly every checkpoint has some to commit.
    let mut workload = Workload::new("running", 1000);
    for file in ["bids/bids-0.jsonl", "bids/bids-1.jsonl"] {
        let bids = fs::read(workload.project.path(file)).unwrap();
        workload.project.write(file, bids.repeat(100));
    }
    workload.bids *= 100;
    for count in 1..=3 {
        for point in ["commit", "barrier", "snapshot", "metadata"] {
            workload.kill_at(&format!("{point}:{count}"), Some(1000), &[]);
        }
        // The last kill left output that is owed.
        workload.kill_at("recovery", Some(1000), &[]);
    }
    assert!(workload.committed.lines().count() > 0, "nothing was committed between the kills");
    workload.finish();
}

#[test]
fn each_job_is_exact_after_kills_at_each_step_of_its_final_checkpoint() {
    let only_final = set(&["checkpoints.interval=1h"]);
    for name in ["filter", "running", "hop", "session"] {
        let mut workload = Workload::new(name, BIDS / 20);
        for point in ["barrier", "snapshot", "metadata"] {
            workload.kill_at(point, None, &only_final);
            assert_eq!(workload.committed, Committed::default(), "{name} showed output at {point}");
        }
        workload.kill_at("recovery", None, &only_final);
        workload.finish();
        assert_eq!(workload.project.report()["records_in"], 0);
    }
}
