//! A job under test, and the steps by which tests interrupt and resume it.

mod jobs;
mod location;
mod oracle;

use std::fs;
use std::ops::Deref;
use std::os::unix::process::ExitStatusExt;

use jobs::job_file;
pub(crate) use jobs::{LEDGER, OUTPUTS, PAUSED, UNALIGNED};
pub(crate) use location::{files_in, ids_read, node, number};
pub(crate) use oracle::{Oracle, assert_same, by_key, ids_of};
use rillgate_test_s3::{BUCKET, S3Server};
use rustix::process::Signal;

use crate::support::{Committed, Ended, Process, Project, wait_until};

/// How many records a job reads after its last interruption.
const TAIL: u64 = 500;

pub(crate) struct Rig {
    project: Project,
    /// The environment of every command.
    environment: Vec<(&'static str, String)>,
}

impl Deref for Rig {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

/// Flags as a shell would split them, where `a.b=c` stands for `--set a.b=c`.
fn words(flags: &str) -> Vec<&str> {
    let words = flags.split_whitespace();
    words.flat_map(|word| word.contains('=').then_some("--set").into_iter().chain([word])).collect()
}

impl Rig {
    /// A job of these nodes, with quick checkpoints in the folder `checkpoints`.
    pub(crate) fn new(nodes: &str) -> Self {
        Self::of(Project::new(&job_file(nodes)))
    }

    /// The job of `project`, whose checkpoints are in its folder `checkpoints`.
    pub(crate) fn of(project: Project) -> Self {
        Self { project, environment: Vec::new() }
    }

    pub(crate) fn ledger() -> Self {
        Self::new(LEDGER)
    }

    /// The ledger job with its checkpoints on `server`.
    pub(crate) fn on_s3(server: &S3Server) -> Self {
        let job = job_file(LEDGER).replace("\"checkpoints\"", &format!("\"s3://{BUCKET}/books\""));
        Self { project: Project::new(&job), environment: server.env() }
    }

    /// Replaces the job's nodes.
    pub(crate) fn edit(&self, nodes: &str) {
        self.write("job.toml", job_file(nodes));
    }

    pub(crate) fn start(&self, flags: &str) -> Process {
        self.start_with(flags, None)
    }

    /// Starts a process that kills itself at `point`, such as `metadata:3`.
    pub(crate) fn start_with(&self, flags: &str, point: Option<&str>) -> Process {
        let mut command = self.run_command(&words(flags));
        command.envs(self.environment.clone()).envs(point.map(|point| ("RILLGATE_KILL_AT", point)));
        Process::spawn(command)
    }

    pub(crate) fn run(&self, flags: &str) -> Ended {
        self.start(flags).wait()
    }

    /// Runs any other command of `rillgate`.
    pub(crate) fn rillgate(&self, arguments: &str) -> Ended {
        let mut command = self.command(&words(arguments));
        command.envs(self.environment.clone());
        Process::spawn(command).wait()
    }

    /// Starts the job, and returns once it has committed new output to `entries`.
    pub(crate) fn start_and_commit(&self, flags: &str) -> Process {
        // Its recovery may commit the files of earlier attempts.
        let attempt_of = |name: &String| name.split('-').nth(2)?.parse::<u64>().ok();
        let earlier = self.names_in("entries").iter().filter_map(attempt_of).max();
        let is_new = |name: &String| !name.starts_with('.') && attempt_of(name) > earlier;
        let mut process = self.start(flags);
        process.wait_for("it commits", |_| self.names_in("entries").iter().any(is_new));
        process
    }

    /// Starts the job, and returns once it has committed output and completed one more checkpoint.
    pub(crate) fn start_and_advance(&self, flags: &str) -> Process {
        let mut process = self.start_and_commit(flags);
        let mut first = None;
        process.wait_for("it completes another checkpoint", |_| {
            self.head().is_some_and(|head| head > *first.get_or_insert(head))
        });
        process
    }

    /// Runs the job for a while, and kills it.
    #[track_caller]
    pub(crate) fn crash(&self, flags: &str) -> Ended {
        was_killed(self.start_and_advance(flags).kill())
    }

    #[track_caller]
    pub(crate) fn crash_at(&self, point: &str, flags: &str) -> Ended {
        was_killed(self.start_with(flags, Some(point)).wait())
    }

    /// Crashes the job until its latest checkpoint holds records on their way to all of `nodes`.
    pub(crate) fn crash_with_records_in_flight(&self, flags: &str, nodes: &[&str]) {
        wait_until("a checkpoint holds records in flight", || {
            self.crash(&format!("{UNALIGNED} {flags}"));
            let snapshot = self.inspect_head();
            nodes.iter().all(|name| number(&node(&snapshot, name)["in_flight_bytes"]) > 0)
        });
    }

    /// Runs the job for a while, and stops it.
    #[track_caller]
    pub(crate) fn run_and_stop(&self, flags: &str) -> Ended {
        let ended = self.start_and_advance(flags).stop();
        ended.exits(0);
        ended
    }

    /// Gives the generator an end a little beyond the latest checkpoint, and runs the job to it.
    #[track_caller]
    pub(crate) fn finish(&self, flags: &str) -> Oracle {
        self.finish_beyond(&self.head_path(), flags).0
    }

    #[track_caller]
    pub(crate) fn finish_beyond(&self, snapshot: &str, flags: &str) -> (Oracle, Ended) {
        let count = ids_read(&self.inspect(snapshot)).last().map_or(0, |last| last + 1) + TAIL;
        let ended = self.run(&format!("sources.numbers.count={count} {flags}"));
        ended.exits(0);
        assert_eq!(self.report()["status"], "finished");
        (Oracle::new(0..count), ended)
    }

    /// The committed files of each output of [`LEDGER`].
    pub(crate) fn outputs(&self) -> [Committed; 3] {
        OUTPUTS.map(|folder| self.committed(folder))
    }

    pub(crate) fn committed_files(&self, folder: &str) -> usize {
        self.names_in(folder).iter().filter(|name| !name.starts_with('.')).count()
    }

    /// Cheaper to wait for than a number of records. An entry takes about 45 bytes.
    pub(crate) fn committed_bytes(&self, folder: &str) -> u64 {
        let committed = self.names_in(folder).into_iter().filter(|name| !name.starts_with('.'));
        committed.map(|name| fs::metadata(self.path(folder).join(name)).unwrap().len()).sum()
    }

    /// The files of an output folder that are not committed yet.
    pub(crate) fn hidden_files(&self, folder: &str) -> Vec<String> {
        self.names_in(folder).into_iter().filter(|name| name.ends_with(".pending")).collect()
    }

    pub(crate) fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }
}

/// Asserts that SIGKILL ended the process, and that it had not failed or finished before.
#[track_caller]
pub(crate) fn was_killed(ended: Ended) -> Ended {
    assert_eq!(ended.status.signal(), Some(Signal::KILL.as_raw()), "{}", ended.stderr);
    ended
}

/// The rest of the first line of `log` that holds `before`, up to `after`.
pub(crate) fn between<'a>(log: &'a str, before: &str, after: &str) -> Option<&'a str> {
    let line = log.split_once(before)?.1.lines().next()?;
    Some(line.split_once(after).map_or(line, |(part, _)| part))
}

/// Stops a job, and returns the address of its last checkpoint.
#[track_caller]
pub(crate) fn stop(process: Process) -> String {
    let ended = process.stop();
    between(&ended.exits(0).stderr, "its latest checkpoint is ", "\n")
        .expect("an address")
        .to_owned()
}
