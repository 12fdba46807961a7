//! Restarts within the running process.

use std::fs;

use rustix::process::Signal;

use super::rig::{Oracle, PAUSED, Rig, number};

/// Every attempt fails at its first checkpoint, for a reason that might pass.
const ALWAYS_FAILS: &str = "checkpoints.timeout=1ms checkpoints.tolerable_failures=0";

/// The delays that a job announces before it gives up.
fn delays(strategy: &str) -> Vec<String> {
    let rig = Rig::ledger();
    let ended = rig.run(&format!("{ALWAYS_FAILS} restart={{{strategy}}}"));
    ended.exits(1).says(&["`checkpoints.timeout`"]);
    let lines = ended.stderr.lines();
    let delays: Vec<_> =
        lines.filter_map(|line| line.strip_prefix("Restarting in ").map(str::to_owned)).collect();
    assert_eq!(rig.report()["restarts"], delays.len());
    delays
}

#[test]
fn each_strategy_gives_up_after_its_attempts() {
    assert_eq!(delays("strategy='none'"), [""; 0]);
    assert_eq!(delays("strategy='fixed',delay='10ms',attempts=2"), ["10ms", "10ms"]);
    assert_eq!(delays("delay='10ms',max_delay='30ms',attempts=3"), ["10ms", "20ms", "30ms"]);
    assert_eq!(
        delays("strategy='failure-rate',delay='5ms',attempts=2,window='1h'"),
        ["5ms", "5ms"]
    );
}

#[test]
fn failures_that_are_rarer_than_the_rate_never_end_the_job() {
    let rig = Rig::ledger();
    let strategy = "restart={strategy='failure-rate',delay='10ms',attempts=1,window='5ms'}";
    let mut process = rig.start(&format!("{ALWAYS_FAILS} {strategy}"));
    process.wait_for("it has restarted often", |process| {
        process.log().matches("Restarting").count() > 3
    });
}

#[test]
fn a_stop_ends_the_wait_for_a_restart() {
    let rig = Rig::ledger();
    let mut process = rig.start(&format!("{ALWAYS_FAILS} restart={{strategy='fixed',delay='1h'}}"));
    process.wait_for("it waits", |process| process.log().contains("Restarting"));
    process.stop().exits(1);
    assert_eq!(rig.report()["restarts"], 0);
}

#[test]
fn a_restart_goes_on_from_the_latest_checkpoint_in_a_folder() {
    restart_after_lost_output("checkpoints");
}

#[test]
fn a_restart_goes_on_from_the_latest_checkpoint_in_memory() {
    restart_after_lost_output("memory");
}

/// Deletes output that no checkpoint covers yet, which only a restart can make up for.
fn restart_after_lost_output(location: &str) {
    let rig = Rig::ledger();
    // Checkpoints are taken only on SIGUSR1.
    let mut process = rig.start(&format!(
        "checkpoints.dir={location} checkpoints.interval=1h restart.delay=1ms sources.numbers.splits=1 \
         operators.ledger.config.work=0 parallelism=1 --fresh --drain"
    ));
    let has_hidden_output = || !rig.hidden_files("entries").is_empty();
    process.wait_for("there is output", |_| has_hidden_output());
    process.signal(Signal::USR1);
    process.wait_for("it is committed", |_| rig.committed_files("entries") > 0);
    process.wait_for("there is more output", |_| has_hidden_output());
    fs::remove_file(rig.path("entries").join(&rig.hidden_files("entries")[0])).unwrap();
    process.signal(Signal::USR1);
    process.wait_for("it has restarted", |process| process.log().contains("Resuming"));
    process.stop().exits(0).says(&[".pending is missing", "Restarting", "chk-1,", "1 restart"]);

    let report = rig.report();
    assert_eq!(report["restarts"], 1);
    Oracle::new(0..number(&report["records_in"])).assert_exact(&rig);
}

#[test]
fn a_failure_that_would_recur_causes_no_restart() {
    let rig = Rig::ledger();
    // The operator cannot read its key as a number.
    rig.run("operators.ledger.key=['key','id']").exits(1).says(&["operator `ledger`"]);
    assert_eq!(rig.report()["restarts"], 0);
}

/// Like a full disk, this makes a write to the log fail in a way that only a person can mend.
#[test]
fn a_log_that_cannot_be_written_causes_no_restart() {
    let rig = Rig::ledger();
    let flags = "checkpoints.interval=1h checkpoints.tolerable_failures=0 restart.delay=1ms";
    let mut process = rig.start(&format!("{flags} {PAUSED}"));
    process.wait_for("it runs", |_| !rig.names_in("checkpoints/work").is_empty());
    fs::remove_dir_all(rig.path("checkpoints/log")).unwrap();
    rig.write("checkpoints/log", "no folder");
    process.signal(Signal::USR1);
    process.wait().exits(1).says(&["checkpoints/log"]);
    assert_eq!(rig.report()["restarts"], 0);
}
