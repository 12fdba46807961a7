//! Each record reaches a `read_committed` consumer once, whatever fails.

use std::thread;
use std::time::Duration;

use rillgate_test_kafka::Isolation::ReadUncommitted;
use rillgate_test_kafka::{Broker, Bytes, Message};
use rustix::process::Signal;

use super::rig::Pipeline;
use crate::recovery::rig::was_killed;
use crate::support::wait_until;

const SHORT_TRANSACTIONS: &str = "properties = { 'transaction.timeout.ms' = 3000 }";
/// No test waits this long, so only fencing ends such a transaction.
const LONG_TRANSACTIONS: &str = "properties = { 'transaction.timeout.ms' = 900000 }";
const BEYOND_THE_TIMEOUT: Duration = Duration::from_secs(4);

#[test]
fn fifty_kills_rescales_a_broker_restart_and_a_long_outage() {
    let broker = Broker::start();
    let job = Pipeline::new(&broker, SHORT_TRANSACTIONS);
    let mut random = fastrand::Rng::with_seed(6);
    for kill in 1..=50 {
        let mode = random.choice(["aligned", "unaligned"]).unwrap();
        let flags = format!("parallelism={} checkpoints.mode={mode}", random.u8(1..=4));
        let flags = format!("{flags} sources.in.rate=5000 restart.attempts=100");
        job.feed(random.u64(200..1200));
        if kill % 3 == 0 {
            let point = random.choice(["barrier", "snapshot", "metadata", "commit"]).unwrap();
            let point = match kill % 12 {
                0 => "recovery".to_owned(),
                _ => format!("{point}:{}", random.u8(1..=3)),
            };
            let mut process = job.start_with(&flags, Some(&point));
            wait_until("it kills itself", || {
                job.feed(5);
                process.has_ended()
            });
            was_killed(process.wait());
            continue;
        }
        let mut process = job.start(&flags);
        match kill {
            17 => {
                job.await_output(&mut process);
                job.feed(3000);
                broker.restart();
                job.await_output(&mut process);
            }
            34 => {
                job.freeze_mid_commit(&mut process);
                broker.stop();
                process.signal(Signal::CONT);
                thread::sleep(BEYOND_THE_TIMEOUT);
                process.wait_for("it tells of the outage", |it| it.log().contains("Restarting in"));
                assert!(process.log().contains(&format!("Kafka at {}", broker.address())));
                broker.restart();
                job.await_output(&mut process);
            }
            _ if kill % 5 == 0 => job.freeze_mid_commit(&mut process),
            _ => {
                let before = job.settled();
                process.wait_for("it publishes", |_| job.settled() > before);
                thread::sleep(Duration::from_millis(random.u64(..150)));
            }
        }
        was_killed(process.kill());
    }
    job.finish("parallelism=3");
}

/// Leaves a checkpoint of 4,000 records whose output is not published.
fn crash_before_a_commit(job: &Pipeline) {
    job.feed(4000);
    job.crash_at("metadata", "sources.in.end=latest checkpoints.interval=1h");
    assert_eq!(job.output.committed(), []);
}

#[test]
fn a_kill_between_the_metadata_and_the_commit_loses_nothing_at_once_or_after_the_timeout() {
    for pause in [Duration::ZERO, BEYOND_THE_TIMEOUT] {
        let job = Pipeline::new(Broker::shared(), SHORT_TRANSACTIONS);
        crash_before_a_commit(&job);
        thread::sleep(pause);
        // Its input is gone, so the output can only come from the checkpoint.
        for (partition, end) in (0..).zip(job.input.ends(ReadUncommitted)) {
            job.input.trim(partition, end);
        }
        job.run("sources.in.end=latest").exits(0);
        job.assert_exact();
    }
}

#[test]
fn a_transaction_that_times_out_is_written_again() {
    let job = Pipeline::new(Broker::shared(), SHORT_TRANSACTIONS);
    let mut process = job.start("");
    job.freeze_mid_commit(&mut process);
    wait_until("the broker aborts the transaction", || !job.has_open_transaction());
    process.signal(Signal::CONT);
    job.await_output(&mut process);
    process.stop().exits(0).says(&["Restarting in"]);
    job.assert_exact();
}

#[test]
fn after_a_kill_within_a_commit_at_parallelism_4_a_restore_at_1_frees_the_readers() {
    let job = Pipeline::new(Broker::shared(), LONG_TRANSACTIONS);
    let mut process = job.start("parallelism=4");
    job.freeze_mid_commit(&mut process);
    was_killed(process.kill());
    assert!(job.has_open_transaction());
    job.finish("parallelism=1");
}

#[test]
fn a_checkpoint_that_is_half_published_is_completed() {
    let job = Pipeline::new(Broker::shared(), "");
    job.feed(20_000);
    let slowly = "sinks.out.properties.linger.ms=700 checkpoints.interval=1h sources.in.end=latest";
    let mut process = job.start(slowly);
    process.wait_for("its first transaction ends", |_| job.settled() > 0);
    was_killed(process.kill());
    assert!((1..job.fed()).contains(&job.output.committed().len()));

    job.run("sources.in.end=latest").exits(0);
    job.assert_exact();
}

#[test]
fn two_jobs_from_one_checkpoint_publish_its_output_once() {
    let job = Pipeline::new(Broker::shared(), "");
    crash_before_a_commit(&job);
    let from = format!("--from {} sources.in.end=latest", job.head_path());
    let copies = ["one", "two"]
        .map(|name| job.start(&format!("{from} checkpoints.dir={name} restart.attempts=100")));
    for copy in copies {
        copy.wait().exits(0);
    }
    job.assert_exact();
}

#[test]
fn lost_markers_stop_the_job_unless_it_may_publish_again() {
    let broker = Broker::shared();
    let job = Pipeline::new(broker, "");
    crash_before_a_commit(&job);
    broker.named(&format!("{}-rillgate-progress", job.output)).delete();
    for _ in 0..2 {
        job.run("sources.in.end=latest").exits(1).says(&["last 4000 messages", "`on_missing`"]);
    }
    assert_eq!(job.output.committed(), []);

    job.run("sources.in.end=latest sinks.out.on_missing=warn").exits(0).says(&["published now"]);
    job.assert_exact();
}

#[test]
fn a_fresh_start_keeps_a_checkpoint_whose_output_it_cannot_publish_yet() {
    let job = Pipeline::new(Broker::shared(), "");
    crash_before_a_commit(&job);
    // An open transaction hides the markers.
    let progress = Broker::shared().named(&format!("{}-rillgate-progress", job.output));
    progress.produce_openly([Message { key: Bytes::some("other"), ..Message::to(0, "{}") }]);
    let ended = job.run("--fresh sources.in.end=latest");
    ended.exits(1).says(&["stays uncommitted", "Nothing has changed"]);

    progress.conclude(false);
    job.run("sources.in.end=latest").exits(0);
    job.assert_exact();
}

#[test]
fn a_sink_that_may_send_large_messages_reads_its_markers() {
    let job = Pipeline::new(Broker::shared(), "properties = { 'message.max.bytes' = 20000000 }");
    crash_before_a_commit(&job);
    job.run("sources.in.end=latest").exits(0);
    job.assert_exact();
}
