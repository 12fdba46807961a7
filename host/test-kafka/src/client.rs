//! Topics, as Kafka's Java clients see them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Broker;

const PATIENCE: Duration = Duration::from_secs(120);

/// A key, a value or a header's value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Bytes(pub Vec<u8>);

impl From<String> for Bytes {
    fn from(latin1: String) -> Self {
        Self(latin1.chars().map(|c| c as u8).collect())
    }
}

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        bytes.0.into_iter().map(char::from).collect()
    }
}

impl Bytes {
    /// Some bytes, as a message holds them.
    pub fn some(bytes: impl AsRef<[u8]>) -> Option<Self> {
        Some(Self(bytes.as_ref().to_vec()))
    }
}

/// What a producer leaves out, Kafka chooses.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub partition: Option<i32>,
    pub offset: Option<i64>,
    pub timestamp: Option<i64>,
    pub key: Option<Bytes>,
    pub value: Option<Bytes>,
    pub headers: Vec<(String, Option<Bytes>)>,
}

impl Message {
    /// A message for one partition.
    pub fn to(partition: i32, value: impl fmt::Display) -> Self {
        Self {
            partition: Some(partition),
            value: Bytes::some(value.to_string()),
            ..Self::default()
        }
    }

    /// Its value, which must be JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.value.as_ref().expect("a value").0).expect("JSON")
    }
}

/// A consumer's `isolation.level`.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Isolation {
    ReadCommitted,
    ReadUncommitted,
}

/// A topic of a [`Broker`]. It displays as its name.
pub struct Topic<'a> {
    broker: &'a Broker,
    name: String,
}

impl Broker {
    /// Creates a topic with a new name.
    pub fn topic(&self, partitions: i32) -> Topic<'_> {
        self.topic_with(partitions, &[])
    }

    /// Creates a topic with a new name and these settings.
    pub fn topic_with(&self, partitions: i32, settings: &[(&str, &str)]) -> Topic<'_> {
        static TOPICS: AtomicU32 = AtomicU32::new(0);
        let topic = self.named(&format!("topic-{}", TOPICS.fetch_add(1, Ordering::Relaxed)));
        topic.create(partitions, settings);
        topic
    }

    /// The topic of this name, which need not exist.
    pub fn named(&self, name: &str) -> Topic<'_> {
        Topic { broker: self, name: name.to_owned() }
    }
}

impl Topic<'_> {
    /// Its messages never expire, however old their timestamps.
    pub fn create(&self, partitions: i32, settings: &[(&str, &str)]) {
        let settings = BTreeMap::from_iter([&[("retention.ms", "-1")], settings].concat());
        self.ask::<()>(json!({ "do": "create", "partitions": partitions, "settings": settings }));
        self.await_partitions(Some(partitions));
    }

    pub fn delete(&self) {
        self.ask::<()>(json!({ "do": "delete" }));
        self.await_partitions(None);
    }

    /// Adds partitions until it has so many.
    pub fn grow(&self, partitions: i32) {
        self.ask::<()>(json!({ "do": "grow", "partitions": partitions }));
        self.await_partitions(Some(partitions));
    }

    /// Removes the messages before `offset`, as retention would.
    pub fn trim(&self, partition: i32, offset: i64) {
        self.ask(json!({ "do": "trim", "partition": partition, "offset": offset }))
    }

    /// Returns once the broker has them.
    pub fn produce(&self, messages: impl IntoIterator<Item = Message>) {
        self.ask(json!({ "do": "produce", "messages": Vec::from_iter(messages) }))
    }

    /// Produces within a transaction, which stays open until [`Self::conclude`].
    pub fn produce_openly(&self, messages: impl IntoIterator<Item = Message>) {
        let messages = Vec::from_iter(messages);
        self.ask(json!({ "do": "produce", "messages": messages, "transaction": self.name }))
    }

    /// Commits or aborts the open transaction.
    pub fn conclude(&self, commits: bool) {
        self.ask(json!({ "do": "conclude", "commits": commits, "transaction": self.name }))
    }

    /// All that a `read_committed` consumer finds now, in order within each partition.
    pub fn committed(&self) -> Vec<Message> {
        self.ask(json!({ "do": "consume", "isolation": Isolation::ReadCommitted }))
    }

    /// The offset at which each partition ends.
    pub fn ends(&self, isolation: Isolation) -> Vec<i64> {
        self.ask(json!({ "do": "ends", "isolation": isolation }))
    }

    /// A consumer group's offset in each partition.
    pub fn offsets_of(&self, group: &str) -> Vec<Option<i64>> {
        self.ask(json!({ "do": "offsets", "group": group }))
    }

    /// Commits an offset for a consumer group.
    pub fn set_offset(&self, group: &str, partition: i32, offset: i64) {
        self.ask(
            json!({ "do": "set-offset", "group": group, "partition": partition, "offset": offset }),
        )
    }

    /// The broker learns of a change a moment after the controller has answered.
    fn await_partitions(&self, count: Option<i32>) {
        let (began, request) =
            (Instant::now(), json!({ "do": "ends", "isolation": "read_committed" }));
        while self.try_ask::<Vec<i64>>(request.clone()).ok().map(|ends| ends.len() as i32) != count
        {
            assert!(began.elapsed() < PATIENCE, "{self} never had {count:?} partitions");
            thread::sleep(Duration::from_millis(10));
        }
    }

    fn ask<T: DeserializeOwned>(&self, request: Value) -> T {
        self.try_ask(request).unwrap_or_else(|error| panic!("{self}: {error}"))
    }

    fn try_ask<T: DeserializeOwned>(&self, mut request: Value) -> Result<T, String> {
        request["topic"] = self.name.as_str().into();
        let mut client = self.broker.client();
        client.write_line(&request.to_string());
        serde_json::from_str(&client.read_line()).expect("an answer")
    }
}

impl fmt::Display for Topic<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
