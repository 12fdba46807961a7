//! Many real kills under CPU load, with another mode and parallelism at each start.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs, hint, thread};

use rillgate_test_s3::S3Server;

use super::rig::{Rig, stop, was_killed};
use crate::support::Ended;

const MODES: [&str; 3] = ["unaligned", "aligned", "auto"];
const POINTS: [&str; 5] = ["barrier", "snapshot", "metadata", "commit", "recovery"];

fn from_environment(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| text.parse().expect("a whole number"))
}

/// Does `work` while two threads spin.
fn under_load(work: impl FnOnce()) {
    struct Finish<'a>(&'a AtomicBool);
    impl Drop for Finish<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        let _finish = Finish(&done);
        for _ in 0..2 {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    hint::spin_loop();
                }
            });
        }
        work();
    });
}

/// Starts and kills one job again and again, and keeps count.
struct Killer<'a> {
    rig: &'a Rig,
    random: fastrand::Rng,
    mode: usize,
    parallelism: usize,
    kills: u64,
    /// The kills of a process that had committed output of its own.
    after_progress: u64,
    restores_with_records_in_flight: u64,
}

impl<'a> Killer<'a> {
    fn new(rig: &'a Rig) -> Self {
        let seed = from_environment("RILLGATE_SEED").unwrap_or(1);
        println!("RILLGATE_SEED={seed}");
        let random = fastrand::Rng::with_seed(seed);
        Self {
            rig,
            random,
            mode: 0,
            parallelism: 0,
            kills: 0,
            after_progress: 0,
            restores_with_records_in_flight: 0,
        }
    }

    /// The flags of the next start. Neither its mode nor its parallelism is that of the last.
    fn next_flags(&mut self) -> String {
        self.mode = (self.mode + self.random.usize(1..MODES.len())) % MODES.len();
        self.parallelism = (self.parallelism + self.random.usize(1..4)) % 4;
        format!(
            "checkpoints.mode={} checkpoints.alignment_timeout=5ms parallelism={}",
            MODES[self.mode],
            self.parallelism + 1
        )
    }

    /// Kills at a random moment after a commit, during the restore, or at a named step.
    fn strike(&mut self, more_flags: &str) {
        let flags = format!("{} {more_flags}", self.next_flags());
        let delay = Duration::from_micros(self.random.u64(..60_000));
        let process = match self.kills % 5 {
            1 => {
                let point =
                    format!("{}:{}", self.random.choice(POINTS).unwrap(), self.random.u32(1..=3));
                return self.note(self.rig.crash_at(&point, &flags));
            }
            3 => {
                let mut process = self.rig.start(&flags);
                process.wait_for("it restores", |process| process.log().contains("Resuming"));
                process
            }
            _ => {
                self.after_progress += 1;
                self.rig.start_and_commit(&flags)
            }
        };
        thread::sleep(delay);
        self.note(process.kill());
    }

    fn note(&mut self, ended: Ended) {
        let log = was_killed(ended).stderr;
        assert_eq!(log.contains("anew"), self.kills == 0, "{log}");
        self.restores_with_records_in_flight += u64::from(log.contains("in flight"));
        self.kills += 1;
    }

    /// Runs the job to an end, and compares all its output.
    fn conclude(self) {
        let latest = stop(self.rig.start_and_commit(""));
        let oracle = self.rig.finish_beyond(&latest, "").0;
        oracle.assert_exact(self.rig);
        assert_eq!(self.rig.report()["since_start"]["late"], 0);
        let Self { kills, after_progress, restores_with_records_in_flight: in_flight, .. } = self;
        println!(
            "{kills} kills, {after_progress} of them after a new commit; {in_flight} restores had \
             records in flight; {} records",
            oracle.ids.len()
        );
        assert!(in_flight > 0, "no restore had records in flight");
    }
}

/// `RILLGATE_KILLS` sets the number of kills.
#[test]
fn kills_under_load_leave_the_exact_output() {
    let rig = Rig::ledger();
    let mut killer = Killer::new(&rig);
    under_load(|| {
        (0..from_environment("RILLGATE_KILLS").unwrap_or(50)).for_each(|_| killer.strike(""))
    });
    killer.conclude();
}

#[test]
fn kills_on_s3_with_new_working_folders_and_outages_leave_the_exact_output() {
    let mut server = S3Server::start();
    let rig = Rig::on_s3(&server);
    let mut killer = Killer::new(&rig);
    for round in 0..20 {
        let folder = format!("work-{round}");
        let flags = format!("state.dir={folder}");
        match round {
            7 => outlast_an_outage(&mut killer, &mut server, &flags),
            14 => {
                let process = rig.start_and_commit(&format!("{} {flags}", killer.next_flags()));
                server.stop();
                killer.after_progress += 1;
                killer.note(process.kill());
                server.restart();
            }
            _ => under_load(|| killer.strike(&flags)),
        }
        fs::remove_dir_all(rig.path(&folder)).ok();
    }
    killer.conclude();
}

/// The server stays away until the job has given up a request, and the same process must go on.
fn outlast_an_outage(killer: &mut Killer, server: &mut S3Server, flags: &str) {
    let rig = killer.rig;
    let flags = format!("{} {flags} sources.numbers.rate=200", killer.next_flags());
    let mut process = rig.start_and_commit(&flags);
    server.stop();
    process.wait_for("it notices", |process| process.log().contains("warning: "));
    let committed = rig.committed_files("entries");
    server.restart();
    process.wait_for("it commits again", |_| rig.committed_files("entries") > committed);
    killer.after_progress += 1;
    killer.note(process.kill());
}
