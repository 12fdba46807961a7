//! Sends messages, and waits until the brokers have them.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseRecord, Producer as _};
use rillgate_model::Failure;

use super::message::Outgoing;
use super::topic::Rules;
use crate::kafka::{Cluster, Sender};

const PAUSE: Duration = Duration::from_micros(500);
/// Holds the largest record.
const QUEUE_KIB: &str = "32768";

pub(super) struct Courier {
    producer: Sender,
    topic: String,
}

impl Courier {
    /// With a transactional id, it sends only within [`Self::begin`] and [`Self::commit`].
    pub(super) fn new(
        cluster: &Arc<Cluster>,
        topic: &str,
        rules: Rules,
        transactional_id: Option<&str>,
    ) -> Result<Self, Failure> {
        let max_bytes = rules.max_bytes.to_string();
        let mut own = vec![
            ("enable.idempotence", "true"),
            ("delivery.report.only.error", "true"),
            // As Kafka's Java producer, so that a key has the same partition from both.
            ("partitioner", "murmur2_random"),
            ("queue.buffering.max.kbytes", QUEUE_KIB),
        ];
        own.extend(transactional_id.map(|id| ("transactional.id", id)));
        let producer = cluster.connect_with(&own, &[("message.max.bytes", &max_bytes)])?;
        Ok(Self { producer, topic: topic.to_owned() })
    }

    /// Ends what earlier producers with its id left open, and makes all their further requests fail.
    pub(super) fn fence(&self) -> Result<(), Failure> {
        let doing = format_args!("start transactions for the topic `{}`", self.topic);
        self.producer.ask(doing, |patience| self.producer.init_transactions(patience))
    }

    pub(super) fn begin(&self) -> Result<(), Failure> {
        self.producer.begin_transaction().map_err(|error| self.explain(&error))
    }

    /// After a failure, only the markers tell whether it has happened.
    pub(super) fn commit(&self) -> Result<(), Failure> {
        self.drain()?;
        let doing = format_args!("commit to the topic `{}`", self.topic);
        self.producer.ask(doing, |patience| self.producer.commit_transaction(patience))
    }

    #[inline]
    pub(super) fn send(&self, message: &Outgoing) -> Result<(), Failure> {
        self.send_to(&self.topic, None, message)
    }

    #[inline]
    pub(super) fn send_to(
        &self,
        topic: &str,
        partition: Option<i32>,
        message: &Outgoing,
    ) -> Result<(), Failure> {
        self.wait_until(|| {
            let headers = (!message.headers.is_empty()).then(|| {
                message.headers.iter().fold(OwnedHeaders::new(), |headers, (key, value)| {
                    headers.insert(Header { key, value: value.as_deref() })
                })
            });
            let (key, payload) = (message.key.as_deref(), message.value);
            match self.producer.send(BaseRecord {
                partition,
                key,
                payload,
                headers,
                ..BaseRecord::to(topic)
            }) {
                Ok(()) => Ok(true),
                Err((KafkaError::MessageProduction(Code::QueueFull), _)) => Ok(false),
                Err((error, _)) => Err(error),
            }
        })
    }

    /// Waits until all that was sent is acknowledged.
    pub(super) fn drain(&self) -> Result<(), Failure> {
        self.wait_until(|| Ok(self.producer.in_flight_count() == 0))?;
        self.check()
    }

    /// Fails if a message could not be delivered.
    pub(super) fn check(&self) -> Result<(), Failure> {
        self.producer.ear().undelivered().map_or(Ok(()), |error| Err(self.explain(&error)))
    }

    /// Waits for as long as messages keep leaving the queue.
    #[inline]
    fn wait_until(&self, mut is_done: impl FnMut() -> KafkaResult<bool>) -> Result<(), Failure> {
        let mut fewest: Option<(i32, Instant)> = None;
        loop {
            match is_done() {
                Ok(true) => return Ok(()),
                Ok(false) => self.check()?,
                // A message that failed makes the next ones fail, with less to say.
                Err(error) => return self.check().and(Err(self.explain(&error))),
            }
            let waiting = self.producer.in_flight_count();
            fewest.take_if(|(count, _)| waiting < *count);
            if fewest.get_or_insert((waiting, Instant::now())).1.elapsed()
                > self.producer.cluster.timeout
            {
                return Err(self.explain(&KafkaError::Flush(Code::OperationTimedOut)));
            }
            thread::sleep(PAUSE);
        }
    }

    fn explain(&self, error: &KafkaError) -> Failure {
        let doing = format_args!("write to the topic `{}`", self.topic);
        match self.producer.client().fatal_error() {
            Some((_, cause)) => {
                Failure::transient(format!("cannot {doing} in {}: {cause}", self.producer.cluster))
            }
            None => self.producer.explain(doing, error),
        }
    }
}
