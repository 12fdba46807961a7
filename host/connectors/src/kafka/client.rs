//! A librdkafka client whose requests are retried, and whose failures name their cause.
//!
//! A request to a broker that is down, or that refuses the password, merely times out. The cause
//! comes apart from it, as an event, which the client's [`Ear`] keeps.

use std::fmt::Display;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rdkafka::admin::AdminClient;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer as _, ConsumerContext};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::producer::{BaseProducer, DeliveryResult, Producer as _, ProducerContext};
use rdkafka::{ClientContext, TopicPartitionList};
use rillgate_model::Failure;

use super::Cluster;
use crate::warnings::warn;

/// How long closing a client may hold its owner up. Without a broker it can take a minute.
pub(crate) const GOODBYE: Duration = Duration::from_secs(2);

const FIRST_TRY: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(50);
/// More than a client has between two looks, and few enough to take no time.
const EVENTS_PER_LOOK: usize = 64;

pub(crate) type Consumer = Client<BaseConsumer<Ear>>;
pub(crate) type Sender = Client<BaseProducer<Ear>>;

/// Hears what a client reports on its own.
#[derive(Default)]
pub(crate) struct Ear {
    /// The latest trouble with a connection, and whether that is a refusal.
    trouble: Mutex<Option<(String, bool)>>,
    undelivered: Mutex<Option<KafkaError>>,
    cannot_commit: AtomicBool,
}

impl Ear {
    /// Why the first message that could not be delivered was not.
    pub(crate) fn undelivered(&self) -> Option<KafkaError> {
        self.undelivered.lock().clone()
    }
}

impl ClientContext for Ear {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!("Kafka client: {facility}: {message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        let is_refusal = match error.rdkafka_error_code() {
            // It follows the events that say why.
            Some(Code::AllBrokersDown) => return,
            Some(Code::Authentication | Code::SaslAuthenticationFailed) => true,
            _ => reason.contains("certificate verify failed"),
        };
        *self.trouble.lock() = Some((reason.to_owned(), is_refusal));
    }
}

impl ConsumerContext for Ear {
    fn commit_callback(&self, result: KafkaResult<()>, offsets: &TopicPartitionList) {
        let result = result.and_then(|()| offsets.elements().iter().try_for_each(|p| p.error()));
        let had_failed = self.cannot_commit.swap(result.is_err(), Ordering::Relaxed);
        if let (Err(error), false) = (result, had_failed) {
            warn(format_args!("the consumer group does not show the job's offsets: {error}"));
        }
    }
}

impl ProducerContext for Ear {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((error, _)) = result {
            self.undelivered.lock().get_or_insert_with(|| error.clone());
        }
    }
}

/// A client as the `rdkafka` crate has it.
pub(crate) trait Native: Send + 'static {
    /// Lets its ear hear the events so far.
    fn listen(&self) -> &Ear;
}

impl Native for BaseConsumer<Ear> {
    fn listen(&self) -> &Ear {
        (0..EVENTS_PER_LOOK).for_each(|_| drop(self.poll(Duration::ZERO)));
        self.context()
    }
}

impl Native for BaseProducer<Ear> {
    fn listen(&self) -> &Ear {
        (0..EVENTS_PER_LOOK).for_each(|_| self.poll(Duration::ZERO));
        self.context()
    }
}

impl Native for AdminClient<Ear> {
    fn listen(&self) -> &Ear {
        self.inner().context()
    }
}

pub(crate) struct Client<C: Native> {
    /// There until it is dropped.
    native: Option<C>,
    pub(crate) cluster: Arc<Cluster>,
}

impl<C: Native> Client<C> {
    pub(super) fn new(native: C, cluster: Arc<Cluster>) -> Self {
        Self { native: Some(native), cluster }
    }

    /// Hears its events, which would otherwise pile up.
    pub(crate) fn ear(&self) -> &Ear {
        self.listen()
    }

    /// Repeats a request, with the time that it may take, until it works or `timeout` is over.
    pub(crate) fn ask<T>(
        &self,
        doing: impl Display,
        mut request: impl FnMut(Duration) -> KafkaResult<T>,
    ) -> Result<T, Failure> {
        let deadline = Instant::now() + self.cluster.timeout;
        // Short at first, so that a refusal is soon heard, and then long enough for a slow answer.
        let mut patience = FIRST_TRY;
        loop {
            let error = match request(patience) {
                Ok(answer) => {
                    *self.ear().trouble.lock() = None;
                    return Ok(answer);
                }
                Err(error) => error,
            };
            let failure = self.explain(&doing, &error);
            let left = deadline.saturating_duration_since(Instant::now());
            if !failure.is_outage() || left.is_zero() {
                return Err(failure);
            }
            thread::sleep(PAUSE);
            patience = (2 * patience).min(left.max(FIRST_TRY));
        }
    }

    /// The failure for an error while `doing` something, such as "read the topic `bids`".
    pub(crate) fn explain(&self, doing: impl Display, error: &KafkaError) -> Failure {
        let (code, cause) = match error {
            KafkaError::Transaction(error) => (Some(error.code()), error.string()),
            KafkaError::AdminOp(code) => (Some(*code), code.to_string()),
            _ => {
                let code = error.rdkafka_error_code();
                (code, code.map_or_else(|| error.to_string(), |code| code.to_string()))
            }
        };
        let is_final = matches!(error, KafkaError::Transaction(error) if !error.is_retriable());
        let trouble = self.ear().trouble.lock().clone();
        let message = |cause| format!("cannot {doing} in {}: {cause}", self.cluster);
        match trouble {
            _ if code.is_some_and(is_lasting) => Failure::permanent(message(cause)),
            // A broker that has just started may not know its users yet.
            Some((refusal, true)) => Failure::transient(message(refusal)),
            Some((trouble, false)) if code.is_some_and(is_silence) => {
                Failure::outage(message(trouble))
            }
            _ if is_final || code == Some(Code::Fatal) => Failure::transient(message(cause)),
            _ => Failure::outage(message(cause)),
        }
    }
}

/// Whether an error waits for a person.
fn is_lasting(code: Code) -> bool {
    matches!(
        code,
        Code::TopicAuthorizationFailed
            | Code::GroupAuthorizationFailed
            | Code::ClusterAuthorizationFailed
            | Code::TransactionalIdAuthorizationFailed
            | Code::InvalidTopic
            | Code::InvalidConfig
            | Code::InvalidReplicationFactor
            | Code::InvalidTransactionTimeout
            | Code::PolicyViolation
            | Code::MessageSizeTooLarge
            | Code::MessageBatchTooLarge
            | Code::InvalidRecord
            | Code::BadCompression
            | Code::NotImplemented
            | Code::UnsupportedFeature
            | Code::UnsupportedVersion
    )
}

/// Whether an error says no more than that no answer came.
fn is_silence(code: Code) -> bool {
    matches!(
        code,
        Code::OperationTimedOut
            | Code::MessageTimedOut
            | Code::TimedOutQueue
            | Code::BrokerTransportFailure
            | Code::AllBrokersDown
    )
}

impl<C: Native> Deref for Client<C> {
    type Target = C;

    fn deref(&self) -> &C {
        self.native.as_ref().expect("a client that is not dropped")
    }
}

impl<C: Native> Drop for Client<C> {
    fn drop(&mut self) {
        let (native, (closed, waiter)) = (self.native.take(), mpsc::channel::<()>());
        let closer = thread::Builder::new().name("kafka-closer".to_owned());
        if closer.spawn(move || drop((native, closed))).is_ok() {
            waiter.recv_timeout(GOODBYE).ok();
        }
    }
}
