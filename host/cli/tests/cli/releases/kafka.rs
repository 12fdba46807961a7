//! A checkpoint with offsets and unpublished messages, and the topics as they were then.

use std::collections::BTreeMap;

use rillgate_test_kafka::{Broker, Bytes, Message};
use serde_json::json;

use super::release::lines_of;
use super::{Recording, Release};
use crate::recovery::rig::{assert_same, node, number};

const JOB: &str = "kafka.toml";
const MESSAGES: u64 = 300;

/// The input, the output and its progress topic, each with its number of partitions.
fn topics(release: &Release) -> [(String, i32); 3] {
    [("in", 2), ("out", 2), ("out-rillgate-progress", 1)]
        .map(|(name, partitions)| (format!("{}-{name}", release.name), partitions))
}

fn brokers(broker: &Broker) -> String {
    format!("sources.in.brokers={0} sinks.out.brokers={0}", broker.address())
}

fn message(id: u64) -> Message {
    let headers = vec![("trace".to_owned(), Bytes::some(id.to_string()))];
    let key = Bytes::some(format!("key-{}", id % 6));
    Message { key, headers, ..Message::to((id % 2) as i32, json!({ "id": id })) }
}

pub(super) fn record(recording: &mut Recording) {
    let (broker, rig, topics) = (Broker::shared(), recording.rig(JOB), topics(recording));
    topics[..2].iter().for_each(|(name, partitions)| broker.named(name).create(*partitions, &[]));
    broker.named(&topics[0].0).produce((0..MESSAGES).map(message));
    rig.crash_at("metadata:4", &format!("{} sources.in.rate=40", brokers(broker)));
    let held =
        BTreeMap::from(topics.map(|(name, _)| (name.clone(), broker.named(&name).committed())));
    recording.add("kafka", "topics.json", json!(held).to_string());
    recording.keep("kafka", &rig, &["checkpoints"]);
}

#[test]
fn its_checkpoint_resumes_between_two_topics() {
    for release in Release::all() {
        let (broker, rig, topics) = (Broker::shared(), release.rig(JOB, "kafka"), topics(&release));
        let mut held: BTreeMap<String, Vec<Message>> =
            serde_json::from_str(&lines_of(&rig, "topics.json")[0]).unwrap();
        for (name, partitions) in &topics {
            let compact = name.ends_with("progress").then_some(("cleanup.policy", "compact"));
            let (topic, messages) = (broker.named(name), held.remove(name).unwrap());
            assert!(!messages.is_empty(), "{name}");
            topic.create(*partitions, compact.as_slice());
            topic.produce(messages);
        }
        assert!(number(&node(&rig.inspect_head(), "out")["pending_commits"]) > 0);

        rig.run(&brokers(broker)).exits(0);
        let parts =
            |message: Message| (number(&message.json()["id"]), message.key, message.headers);
        let mut found =
            Vec::from_iter(broker.named(&topics[1].0).committed().into_iter().map(parts));
        found.sort_by_key(|(id, ..)| *id);
        assert_same("messages", found, (0..MESSAGES).map(message).map(parts).collect());
    }
}
