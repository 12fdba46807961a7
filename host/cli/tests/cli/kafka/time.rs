//! Each partition has its own watermark.

use rillgate_test_kafka::{Broker, Message, Topic};
use serde_json::json;

use super::rig::source;
use crate::recovery::rig::{Rig, number};

const HOUR: i64 = 3_600_000;

/// Counts the messages of each second of their timestamps.
fn counter(topic: &Topic, time: &str) -> Rig {
    Rig::new(&format!(
        "{}message_timestamp = 'ts'\ntime = {{ field = 'ts', format = 'millis', max_delay = '0s' {time} }}\n\
         [operators.window]\nuse = 'window'\ninput = 'in'\nkey = 'key'\n\
         config = {{ size = '1s', bounds = 'millis', aggregates = {{ n = 'count()' }} }}\n\
         [sinks.out]\ntype = 'file'\ninput = 'window'\npath = 'out'\n\
         [sinks.late]\ntype = 'file'\ninput = 'window.late'\npath = 'late'\n",
        source(Broker::shared(), topic)
    ))
}

fn at(partition: i32, time: i64) -> Message {
    Message { timestamp: Some(time), ..Message::to(partition, json!({ "key": 1 })) }
}

fn counts(rig: &Rig) -> Vec<u64> {
    rig.committed("out").records().iter().map(|window| number(&window["n"])).collect()
}

#[test]
fn partitions_an_hour_apart_make_nothing_late() {
    let topic = Broker::shared().topic(2);
    topic.produce((0..5000).map(|n| at(0, HOUR + n)).chain((0..5000).map(|n| at(1, n))));
    for parallelism in [1, 2] {
        let rig = counter(&topic, ", idle = '1ms'");
        rig.run(&format!("sources.in.end=latest parallelism={parallelism}")).exits(0);
        assert_eq!(counts(&rig), [1000; 10]);
    }
}

#[test]
fn a_silent_partition_holds_the_windows_back_until_it_is_idle() {
    let topic = Broker::shared().topic(2);
    topic.produce([0, 500, 1000, 2500].map(|time| at(0, time)));
    let rig = counter(&topic, "");
    let mut process = rig.start("sources.in.group=held");
    process.wait_for("it has read them", |_| topic.offsets_of("held")[0] == Some(4));
    process.stop().exits(0);
    assert_eq!(counts(&rig), [0; 0]);

    let rig = counter(&topic, ", idle = '100ms'");
    let mut process = rig.start("");
    process.wait_for("two windows close", |_| counts(&rig).len() >= 2);
    process.stop().exits(0);
    assert_eq!(counts(&rig), [2, 1]);
}

#[test]
fn a_silent_partition_does_not_keep_another_subtask_from_reading() {
    const BEYOND_THE_GREATEST_LEAD: i64 = 120_000;
    let topic = Broker::shared().topic(2);
    topic.produce((0..BEYOND_THE_GREATEST_LEAD).map(|time| at(0, time)));
    let rig = counter(&topic, "");
    let mut process = rig.start("parallelism=2 sources.in.group=busy");
    process.wait_for("it has read them", |_| {
        topic.offsets_of("busy")[0] == Some(BEYOND_THE_GREATEST_LEAD)
    });
    process.stop().exits(0);
}
