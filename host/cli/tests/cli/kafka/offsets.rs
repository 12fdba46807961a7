//! Which messages a source reads.

use rillgate_test_kafka::Isolation::ReadUncommitted;
use rillgate_test_kafka::{Broker, Message};

use super::rig::{TO_FILES, copied, copier, numbered};
use crate::recovery::rig::Rig;
use crate::support::Process;

/// 2025-01-01T00:00:00Z.
const NEW_YEAR: i64 = 1_735_689_600_000;

fn await_ids(rig: &Rig, process: &mut Process, count: usize) {
    process.wait_for("it has copied them", |_| copied(rig).len() >= count);
}

/// Runs a job until it has copied so many records, and stops it.
fn copy(rig: &Rig, flags: &str, count: usize) -> String {
    let mut process = rig.start(flags);
    await_ids(rig, &mut process, count);
    process.stop().exits(0).stderr.clone()
}

#[test]
fn several_topics_are_read_up_to_an_end_that_stays_fixed() {
    let broker = Broker::shared();
    let (first, second) = (broker.topic(3), broker.topic(1));
    first.produce([numbered(0, 0..40), numbered(2, 40..100)].concat());
    second.produce(numbered(0, 100..150));
    let rig = Rig::new(&format!(
        "[sources.in]\ntype = 'kafka'\nbrokers = ['{}']\ntopics = ['{first}', '{second}']\n\
         end = 'latest'\n{TO_FILES}",
        broker.address()
    ));
    rig.crash_at("metadata", "sources.in.rate=10");
    second.produce(numbered(0, 150..160));
    first.grow(4);
    first.produce(numbered(3, 160..170));
    rig.run("").exits(0);
    assert_eq!(copied(&rig), Vec::from_iter(0..150));
}

#[test]
fn a_start_and_an_end_may_be_times_or_the_offsets_of_a_group() {
    let topic = Broker::shared().topic(2);
    let by_second = |(message, second): (Message, i64)| Message {
        timestamp: Some(NEW_YEAR + 1000 * second),
        ..message
    };
    topic.produce(numbered(0, 0..10).into_iter().zip(0..).map(by_second));
    topic.produce(numbered(1, 10..13).into_iter().zip(0..).map(by_second));
    topic.set_offset("moved", 0, 7);

    for (settings, expected) in [
        ("start = '2025-01-01T00:00:02Z'\nend = 'latest'", vec![2, 3, 4, 5, 6, 7, 8, 9, 12]),
        ("start = 1735689604000\nend = 2025-01-01T01:00:06+01:00", vec![4, 5]),
        ("start = 'Earliest'\nend = '2025-01-01 00:00:01'", vec![0, 10]),
        ("start = 'group'\ngroup = 'moved'\nend = 'latest'", vec![7, 8, 9, 10, 11, 12]),
    ] {
        let rig = copier(&topic, settings);
        rig.run("").exits(0);
        assert_eq!(copied(&rig), expected, "{settings}");
    }
    assert_eq!(topic.offsets_of("moved"), [Some(10), Some(3)]);
}

#[test]
fn a_start_at_latest_that_is_checkpointed_before_any_input_misses_nothing_later() {
    let topic = Broker::shared().topic(3);
    topic.produce(numbered(1, 500..520));
    let rig = copier(&topic, "start = 'latest'");
    let mut process = rig.start("");
    process.wait_for("it has a checkpoint", |_| rig.head().is_some());
    process.stop().exits(0);

    topic.produce([numbered(0, 0..30), numbered(1, 30..60), numbered(2, 60..100)].concat());
    copy(&rig, "", 100);
    assert_eq!(copied(&rig), Vec::from_iter(0..100));
}

#[test]
fn only_committed_messages_are_read_and_the_group_shows_no_lag() {
    let topic = Broker::shared().topic(1);
    topic.produce(numbered(0, 0..5));
    topic.produce_openly(numbered(0, 900..950));
    topic.conclude(false);
    topic.produce(numbered(0, 5..10));
    topic.produce_openly(numbered(0, 10..20));

    let rig = copier(&topic, "group = 'watched'");
    let mut process = rig.start("");
    process.wait_for("it waits at the open one", |_| topic.offsets_of("watched") == [Some(61)]);
    assert_eq!(copied(&rig), Vec::from_iter(0..10));

    topic.conclude(true);
    await_ids(&rig, &mut process, 20);
    let end = topic.ends(ReadUncommitted)[0];
    process.wait_for("the group is at the end", |_| topic.offsets_of("watched") == [Some(end)]);
    process.stop().exits(0);
    assert_eq!(copied(&rig), Vec::from_iter(0..20));
}

#[test]
fn partitions_that_are_added_are_read_whole_whether_or_not_the_job_runs() {
    let topic = Broker::shared().topic(1);
    let rig = copier(&topic, "start = 'latest'\npoll_interval = '200ms'");
    let mut process = rig.start("parallelism=3");
    process.wait_for("it has a checkpoint", |_| rig.head().is_some());
    topic.grow(3);
    topic.produce([numbered(1, 0..10), numbered(2, 10..20)].concat());
    await_ids(&rig, &mut process, 20);
    process.kill();

    topic.grow(4);
    topic.produce([numbered(2, 20..30), numbered(3, 30..40)].concat());
    copy(&rig, "", 40);
    assert_eq!(copied(&rig), Vec::from_iter(0..40));
}

#[test]
fn offsets_that_retention_has_removed_fail_the_job_unless_it_may_go_on() {
    let topic = Broker::shared().topic(1);
    let rig = copier(&topic, "");
    topic.produce(numbered(0, 0..10));
    copy(&rig, "", 10);

    topic.produce(numbered(0, 10..20));
    topic.trim(0, 10);
    assert!(!copy(&rig, "", 20).contains("lost"), "only what was read is gone");

    topic.produce(numbered(0, 20..30));
    topic.trim(0, 25);
    let loss = format!("topic `{topic}`, partition 0 has lost the offsets 20 to 24");
    rig.run("").exits(1).says(&[&loss, "`on_missing`"]);
    assert!(copy(&rig, "sources.in.on_missing=warn", 25).contains(&loss));
    assert_eq!(copied(&rig), Vec::from_iter((0..20).chain(25..30)));
}

#[test]
fn a_topic_that_was_created_anew_is_not_read_from_the_old_offset() {
    for count in [3, 30] {
        let topic = Broker::shared().topic(1);
        let rig = copier(&topic, "");
        topic.produce(numbered(0, 0..10));
        copy(&rig, "", 10);

        topic.delete();
        topic.create(1, &[]);
        topic.produce(numbered(0, 10..10 + count));
        rig.run("").exits(1).says(&["created anew", "`on_missing`"]);
        copy(&rig, "sources.in.on_missing=warn", 10 + count as usize);
        assert_eq!(copied(&rig), Vec::from_iter(0..10 + count));
    }
}
