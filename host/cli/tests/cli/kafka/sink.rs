//! How a record becomes a message, and when it is seen.

use rillgate_test_kafka::{Broker, Bytes, Message, Topic};
use serde_json::json;

use super::rig::{Pipeline, sink, source};
use crate::recovery::rig::{Rig, ids_of, was_killed};

/// A job that writes these lines to a topic.
fn loader(lines: &[String], topic: &Topic, settings: &str) -> Rig {
    let sink = sink(Broker::shared(), topic, "in");
    let rig =
        Rig::new(&format!("[sources.in]\ntype = 'file'\npath = 'in.jsonl'\n{sink}{settings}"));
    rig.write("in.jsonl", lines.join("\n"));
    rig
}

#[test]
fn a_key_goes_to_the_partition_that_kafkas_own_producer_chooses() {
    let (ours, theirs) = (Broker::shared().topic(7), Broker::shared().topic(7));
    let mut keys = vec![(json!("007"), "007".to_owned()), (json!(u64::MAX), u64::MAX.to_string())];
    keys.extend((0..40).map(|n| (json!(format!("zoë {n}")), format!("zoë {n}"))));
    let lines =
        Vec::from_iter(keys.iter().map(|(key, _)| json!({ "a": { "k": key } }).to_string()));
    loader(&lines, &ours, "message_key = 'a.k'").run("").exits(0);

    let messages = keys.iter().zip(&lines).map(|((_, key), line)| Message {
        key: Bytes::some(key),
        value: Bytes::some(line),
        ..Message::default()
    });
    theirs.produce(messages);
    let [ours, theirs] = [ours, theirs].map(|topic| {
        let mut placed =
            Vec::from_iter(topic.committed().into_iter().map(|m| (m.partition, m.key, m.value)));
        placed.sort_by_key(|(partition, ..)| *partition);
        placed
    });
    assert_eq!(ours, theirs);
}

#[test]
fn keys_headers_and_tombstones_pass_from_topic_to_topic() {
    let broker = Broker::shared();
    let input = broker.topic(1);
    let headers = [("a", Bytes::some([0xff, 0])), ("a", Bytes::some("2")), ("b", None)];
    let headers = Vec::from(headers.map(|(name, value)| (name.to_owned(), value)));
    input.produce([
        Message { key: Bytes::some([1, 0x80]), headers, ..Message::to(0, "{}") },
        Message { key: Bytes::some("gone"), ..Message::default() },
        Message::to(0, "{}"),
    ]);
    let parts = |topic: &Topic| {
        Vec::from_iter(topic.committed().into_iter().map(|m| (m.key, m.headers, m.value.is_none())))
    };
    let fields = "message_key = 'k'\nmessage_headers = 'h'\nmessage_tombstone = 't'\n";
    for delivery in ["exactly-once", "at-least-once"] {
        let output = broker.topic(1);
        let (source, sink) = (source(broker, &input), sink(broker, &output, "in"));
        let job = format!("{source}end = 'latest'\n{fields}{sink}{fields}delivery = '{delivery}'");
        Rig::new(&job).run("").exits(0);
        assert_eq!(parts(&output), parts(&input), "{delivery}");
    }
}

#[test]
fn bytes_pass_unchanged() {
    let broker = Broker::shared();
    let (input, output) = (broker.topic(1), broker.topic(1));
    let values = [&b"\xff\0\n"[..], b"", "\u{feff}{".as_bytes()].map(Bytes::some);
    input.produce(values.clone().map(|value| Message { value, ..Message::default() }));
    let (source, sink) = (source(broker, &input), sink(broker, &output, "in"));
    let rig = Rig::new(&format!("{source}end = 'latest'\nformat = 'bytes'\n{sink}"));
    assert!(!rig.run("").exits(0).stderr.contains("repeat"));
    assert_eq!(Vec::from_iter(output.committed().into_iter().map(|m| m.value)), values);
    rig.run("--fresh").exits(0).says(&["will repeat"]);
}

#[test]
fn what_the_topic_would_refuse_is_set_aside_before_it_is_spooled() {
    let settings = [("max.message.bytes", "5000"), ("cleanup.policy", "compact")];
    let topic = Broker::shared().topic_with(1, &settings);
    // Around the limit, so that one which passes here and not at the broker would show.
    let padded = |id: usize| json!({ "id": id, "k": 1, "pad": "x".repeat(4800 + id) }).to_string();
    let mut lines = Vec::from_iter((0..200).map(padded));
    lines.extend([r#"{"id":200}"#, r#"{"id":201,"k":null}"#].map(str::to_owned));
    let letters = "[sinks.letters]\ntype = 'file'\ninput = 'out.errors'\npath = 'letters'";
    let rig =
        loader(&lines, &topic, &format!("message_key = 'k'\non_error = 'dead-letter'\n{letters}"));
    rig.run("").exits(0);

    let published = ids_of(&Vec::from_iter(topic.committed().iter().map(Message::json)));
    assert_eq!(published, Vec::from_iter(0..published.len() as u64));
    assert!(published.len() > 40, "{published:?}");
    let letters = rig.committed("letters").records();
    assert_eq!(published.len() + letters.len(), lines.len());
    for cause in ["`max.message.bytes` of 5000", "no field `k`", "compacted topic"] {
        assert!(
            letters.iter().any(|letter| letter["error"].to_string().contains(cause)),
            "{cause}"
        );
    }

    loader(&lines, &topic, "").run("").exits(2).says(&["compacted", "`message_key`"]);
}

#[test]
fn at_least_once_shows_records_without_a_checkpoint_and_loses_none() {
    let job = Pipeline::new(Broker::shared(), "delivery = 'at-least-once'");
    job.feed(100);
    let mut process = job.start("checkpoints.interval=1h");
    job.await_output(&mut process);
    was_killed(process.kill());
    assert_eq!(job.head(), None);
    job.assert_exact();

    // Its messages would linger beyond the kill, unless the barrier waited for them.
    job.feed(2000);
    job.crash_at(
        "metadata",
        "sources.in.end=latest checkpoints.interval=1h sinks.out.properties.linger.ms=1000",
    );
    let mut ids = ids_of(&Vec::from_iter(job.output.committed().iter().map(Message::json)));
    assert_eq!(ids.len(), 100 + 2100);
    ids.dedup();
    assert_eq!(ids, Vec::from_iter(0..2100));
}
