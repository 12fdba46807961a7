//! A running `rillgate`, and how it ended.

use std::fs;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, prlimit};
use tempfile::NamedTempFile;

/// Only a hang takes this long, however busy the machine is.
pub(super) const PATIENCE: Duration = Duration::from_secs(240);

const SHORTEST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Waits for `condition`, and fails the test with `what` if it never holds.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    loop {
        let asked = Instant::now();
        if condition() {
            return;
        }
        assert!(began.elapsed() < PATIENCE, "waited in vain until {what}");
        // A costly condition must not take the processor from what it waits for.
        thread::sleep((2 * asked.elapsed()).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    }
}

/// It is killed when dropped.
pub(crate) struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Process {
    pub(crate) fn spawn(mut command: Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().expect("a temporary file"));
        let [out, error] = [&stdout, &stderr].map(|file| file.reopen().expect("the same file"));
        let child = command.stdin(Stdio::null()).stdout(out).stderr(error).spawn();
        Self { child: child.expect("the program starts"), stdout, stderr }
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).expect("a process that was not reaped");
    }

    /// Stands in for a full disk, or without `bytes` for one that has room again.
    pub(crate) fn limit_file_size(&self, bytes: Option<u64>) {
        let limit = Rlimit { current: bytes, ..getrlimit(Resource::Fsize) };
        prlimit(Some(Pid::from_child(&self.child)), Resource::Fsize, limit).expect("a new limit");
    }

    pub(crate) fn has_ended(&mut self) -> bool {
        self.child.try_wait().expect("the process's status").is_some()
    }

    /// What it has written to standard error so far.
    pub(crate) fn log(&self) -> String {
        read(&self.stderr)
    }

    /// What it has written to standard output so far.
    pub(crate) fn output(&self) -> String {
        read(&self.stdout)
    }

    /// Waits for `condition`, and fails the test if the process ends first.
    #[track_caller]
    pub(crate) fn wait_for(&mut self, what: &str, mut condition: impl FnMut(&Self) -> bool) {
        wait_until(what, || {
            let has_ended = self.has_ended();
            let holds = condition(self);
            assert!(holds || !has_ended, "it ended before {what}:\n{}", self.log());
            holds
        });
    }

    /// Waits until a whole line of the log holds `label`, and returns the address after that.
    #[track_caller]
    pub(crate) fn wait_for_url(&mut self, label: &str) -> String {
        let url = |process: &Self| {
            let log = process.log();
            let line = log.split_once(label)?.1.split_once('\n')?.0;
            line.split([' ', '"']).next().map(str::to_owned)
        };
        self.wait_for("it listens", |process| url(process).is_some());
        url(self).expect("an address")
    }

    #[track_caller]
    pub(crate) fn wait(mut self) -> Ended {
        wait_until("it ends", || self.has_ended());
        let status = self.child.wait().expect("the process's status");
        let ended = Ended { status, stdout: read(&self.stdout), stderr: self.log() };
        assert!(!ended.stderr.contains(") panicked at host/"), "{}", ended.stderr);
        ended
    }

    /// Sends SIGTERM, and waits.
    pub(crate) fn stop(self) -> Ended {
        self.signal(Signal::TERM);
        self.wait()
    }

    /// Sends SIGKILL, and waits.
    pub(crate) fn kill(mut self) -> Ended {
        self.child.kill().expect("a process to kill");
        self.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.log());
        }
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

impl Ended {
    #[track_caller]
    pub(crate) fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.status.code(), Some(code), "{}", self.stderr);
        self
    }

    /// Asserts that standard error holds each of `parts`.
    #[track_caller]
    pub(crate) fn says(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(self.stderr.contains(part), "it did not say {part:?}:\n{}", self.stderr);
        }
        self
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).expect("the process's output")).into_owned()
}
