//! How a message becomes a record.

use rillgate_test_kafka::{Broker, Bytes, Message, Topic};
use serde_json::{Value, json};

use super::rig::{copier, numbered};
use crate::recovery::rig::Rig;

fn message(key: Option<&[u8]>, value: Option<&[u8]>) -> Message {
    Message { key: key.and_then(Bytes::some), value: value.and_then(Bytes::some), ..<_>::default() }
}

fn read(topic: &Topic, settings: &str) -> Vec<Value> {
    let rig = copier(topic, &format!("end = 'latest'\n{settings}"));
    rig.run("").exits(0);
    rig.committed("out").records()
}

#[test]
fn the_key_the_timestamp_the_headers_and_tombstones_become_fields() {
    let topic = Broker::shared().topic(1);
    let headers = [
        ("trace", Bytes::some("é\"")),
        ("hop", Bytes::some("a")),
        ("hop", Bytes::some([0xff])),
        ("none", None),
    ];
    let headers = headers.map(|(name, value)| (name.to_owned(), value)).into();
    let messages = [
        Message { headers, ..message(Some(b"007"), Some(b" {\"id\": 9007199254740993}\r\n")) },
        message(Some(&[0, 0xfe]), None),
        message(None, Some("\u{feff}{ }".as_bytes())),
        message(Some(b""), Some(br#"{"k":"own", "a":{"k":1},"\u006b":2 , "z":"}"}"#)),
    ];
    topic.produce((5..).zip(messages).map(|(time, it)| Message { timestamp: Some(time), ..it }));

    let settings = "message_key = 'k'\nmessage_timestamp = 'ts'\nmessage_headers = 'h'\n\
                    message_tombstone = 'gone'";
    let headers = json!({ "trace": "é\"", "hop": ["a", { "base64": "/w==" }], "none": null });
    let expected = [
        json!({ "id": 9007199254740993_u64, "k": "007", "ts": 5, "h": headers, "gone": false }),
        json!({ "k": { "base64": "AP4=" }, "ts": 6, "h": {}, "gone": true }),
        json!({ "k": null, "ts": 7, "h": {}, "gone": false }),
        json!({ "a": { "k": 1 }, "z": "}", "k": "", "ts": 8, "h": {}, "gone": false }),
    ];
    let rig = copier(&topic, &format!("end = 'latest'\n{settings}"));
    rig.run("").exits(0);
    let output = rig.committed("out");
    assert_eq!(output.records(), expected);
    assert!(!output.lines().any(|line| line.contains("own")), "a replaced field is left out");
}

#[test]
fn any_value_can_be_a_field_beside_its_place() {
    let topic = Broker::shared().topic(2);
    let values = [Some(&b"[1, 2]"[..]), None, Some(b"\"text\"")];
    topic.produce(values.map(|value| Message { partition: Some(1), ..message(None, value) }));
    let place = "message_topic = 't'\nmessage_partition = 'p'\nmessage_offset = 'o'";
    let at = |o, v| json!({ "v": v, "t": topic.to_string(), "p": 1, "o": o });
    assert_eq!(
        read(&topic, &format!("message_value = 'v'\n{place}")),
        [at(0, json!([1, 2])), at(1, json!(null)), at(2, json!("text"))]
    );

    topic.produce([Message { partition: Some(1), ..message(None, Some(&[0, 0, 0x80])) }]);
    let values = [json!("[1, 2]"), json!(null), json!("\"text\""), json!({ "base64": "AACA" })];
    assert_eq!(
        read(&topic, "message_value = 'v'\nformat = 'bytes'"),
        values.map(|value| json!({ "v": value }))
    );
}

#[test]
fn a_message_that_cannot_be_read_follows_on_error_with_its_partition_and_offset() {
    let topic = Broker::shared().topic_with(2, &[("max.message.bytes", "30000000")]);
    let bad = [
        Message::to(1, "{\"id\": oops}"),
        Message { partition: Some(1), ..message(Some(b"deleted"), None) },
        Message::to(1, ""),
        Message::to(1, "[1]"),
        Message::to(1, json!({ "id": "x".repeat(16 << 20) })),
    ];
    topic.produce([numbered(1, 0..3), bad.into(), numbered(1, 3..5)].concat());
    let place = |offset| format!("topic `{topic}`, partition 1, offset {offset}");

    let rig: Rig = copier(
        &topic,
        "end = 'latest'\nmessage_key = 'k'\n\
         [sinks.letters]\ntype = 'file'\ninput = 'in.errors'\npath = 'letters'",
    );
    rig.run("sources.in.on_error=dead-letter").exits(0);
    assert_eq!(super::rig::copied(&rig), [0, 1, 2, 3, 4]);
    let letters = rig.committed("letters").records();
    let causes = ["not valid JSON", "`message_tombstone`", "JSON", "`message_value`", "16 MiB"];
    for (offset, cause) in (3..).zip(causes) {
        let letter = letters.iter().find(|letter| letter["position"] == place(offset));
        let error = letter.unwrap_or_else(|| panic!("no letter for {offset}"))["error"].to_string();
        assert!(error.contains(cause), "{error}");
    }

    copier(&topic, "end = 'latest'").run("").exits(1).says(&[&place(3), "oops"]);
}
