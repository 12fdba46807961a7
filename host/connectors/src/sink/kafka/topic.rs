//! The settings of the topics that a sink writes to.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::Duration;

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rillgate_model::Failure;

use super::message::Outgoing;
use crate::kafka::{Client, Cluster, Ear};

/// Kafka's default `max.message.bytes`.
const USUAL_MAX_BYTES: usize = 1_048_588;
/// What librdkafka takes for `message.max.bytes`.
const CLIENT_MAX_BYTES: (usize, usize) = (1000, 1_000_000_000);
/// Compaction leaves the newest segment alone, and a recovery reads all of that. Hosted clusters
/// allow no shorter time.
const PROGRESS_SEGMENT: Duration = Duration::from_secs(4 * 3600);

/// What a topic demands of a message. A message that is spooled can no longer be set aside.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rules {
    pub(super) max_bytes: usize,
    pub(super) needs_key: bool,
}

impl Rules {
    #[inline]
    pub(super) fn admit(self, message: &Outgoing) -> Result<(), String> {
        if message.size() > self.max_bytes {
            return Err(format!(
                "its message has {} bytes with Kafka's framing, over the `max.message.bytes` of {}",
                message.size(),
                self.max_bytes
            ));
        } else if self.needs_key && message.key.is_none() {
            return Err("its key is null, and a compacted topic takes no such message".to_owned());
        }
        Ok(())
    }
}

pub(super) struct Admin(Client<AdminClient<Ear>>);

impl Admin {
    pub(super) fn new(cluster: &Arc<Cluster>) -> Result<Self, Failure> {
        cluster.connect(&[]).map(Self)
    }

    pub(super) fn rules(&self, topic: &str) -> Result<Rules, Failure> {
        let settings = self.settings(topic)?;
        let of_topic = settings.get("max.message.bytes").map(String::as_str);
        let limits = [of_topic, self.0.cluster.property("message.max.bytes")];
        let limit = limits.into_iter().filter_map(|limit| limit?.parse().ok()).min();
        Ok(Rules {
            max_bytes: limit
                .unwrap_or(USUAL_MAX_BYTES)
                .clamp(CLIENT_MAX_BYTES.0, CLIENT_MAX_BYTES.1),
            needs_key: settings.get("cleanup.policy").is_some_and(|it| it.contains("compact")),
        })
    }

    /// Refuses a topic whose markers would expire.
    pub(super) fn check_progress_topic(&self, topic: &str) -> Result<(), Failure> {
        match self.settings(topic)?.get("cleanup.policy") {
            Some(policy) if policy != "compact" => Err(Failure::permanent(format!(
                "the progress topic `{topic}` has the `cleanup.policy` \"{policy}\", so Kafka would \
                 forget what was published; set that to \"compact\""
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn create_progress_topic(&self, topic: &str, replicas: i32) -> Result<(), Failure> {
        let segment = PROGRESS_SEGMENT.as_millis().to_string();
        let new = NewTopic::new(topic, 1, TopicReplication::Fixed(replicas))
            .set("cleanup.policy", "compact")
            .set("segment.ms", &segment);
        let created = self.0.ask(format_args!("create the topic `{topic}`"), |patience| {
            let options = options(patience).operation_timeout(Some(patience / 2));
            match wait_for(self.0.create_topics([&new], &options))?.pop() {
                Some(Err((_, code))) if code != Code::TopicAlreadyExists => {
                    Err(KafkaError::AdminOp(code))
                }
                _ => Ok(()),
            }
        });
        created.map_err(|failure| match failure.is_outage() {
            true => failure,
            false => failure.reworded(|cause| {
                format!("{cause}. Have it created, with one partition and `cleanup.policy=compact`")
            }),
        })
    }

    /// Empty if this user may not see them.
    fn settings(&self, topic: &str) -> Result<HashMap<String, String>, Failure> {
        self.0.ask(format_args!("read the settings of the topic `{topic}`"), |patience| {
            let wanted = [ResourceSpecifier::Topic(topic)];
            let found = wait_for(self.0.describe_configs(&wanted, &options(patience)))?;
            let entries = found.into_iter().flatten().flat_map(|topic| topic.entries);
            Ok(entries.filter_map(|entry| Some((entry.name, entry.value?))).collect())
        })
    }
}

fn options(patience: Duration) -> AdminOptions {
    AdminOptions::new().request_timeout(Some(patience))
}

/// The client's own thread completes these futures, within the request's timeout.
fn wait_for<T>(answer: impl Future<Output = T>) -> T {
    let mut answer = pin!(answer);
    loop {
        match answer.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(answer) => return answer,
            Poll::Pending => thread::sleep(Duration::from_millis(2)),
        }
    }
}
