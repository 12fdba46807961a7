//! The Kafka sink.
//!
//! A transaction cannot be resumed, and one that times out takes its messages with it. So none is
//! left to wait for a checkpoint. Exactly-once, the output goes into the checkpoint itself, and is
//! published from there once that is durable. Markers tell a recovery what is still to publish.

mod courier;
mod entries;
mod mapping;
mod marker;
mod message;
mod publisher;
mod topic;
mod writer;

use std::sync::Arc;

use parking_lot::Mutex;
use rillgate_model::Failure;
use rillgate_model::job::Node;
use rillgate_model::settings::{JobError, Spot, Table};

use self::courier::Courier;
use self::entries::Entries;
use self::mapping::Mapping;
use self::marker::{Marker, Note, Origin, Pending, Reach};
use self::publisher::Publisher;
use self::topic::{Admin, Rules};
use self::writer::{Sending, Spooling};
use super::{Commit, Seat, Sink, SinkWriter};
use crate::counterpart::{Destination, Output};
use crate::kafka::{self, Cluster, Scout};
use crate::warnings::warn;
use crate::{Confinement, Unfit};

const KEYS: [&str; 5] = ["topic", "format", "delivery", "progress_topic", "on_missing"];

struct KafkaSink {
    cluster: Arc<Cluster>,
    topic: String,
    spot: Spot,
    progress_topic: String,
    mapping: Arc<Mapping>,
    at_least_once: bool,
    /// Whether output whose markers are lost is published again.
    allows_missing: bool,
    /// As the latest attempt found them.
    rules: Mutex<Option<Rules>>,
    /// There during an attempt, if it is exactly-once.
    publisher: Mutex<Option<Publisher>>,
}

pub(super) fn sink(
    node: &Node,
    text_input: bool,
    within: &Confinement,
) -> Result<Box<dyn Sink>, JobError> {
    let table = node.connector_settings(&[&KEYS[..], &Cluster::KEYS, &Mapping::KEYS].concat())?;
    let topic = kafka::read_topic(table.required("topic")?)?;
    let deliveries = [("exactly-once", false), ("at-least-once", true)];
    Ok(Box::new(KafkaSink {
        cluster: Cluster::read(table, within)?,
        spot: table.required("topic")?.spot().clone(),
        progress_topic: read_progress_topic(table, &topic)?,
        topic,
        mapping: Arc::new(Mapping::read(table, kafka::holds_json(table)?.unwrap_or(!text_input))?),
        at_least_once: table.read("delivery", |word| word.choice(&deliveries))?.unwrap_or(false),
        allows_missing: kafka::allows_missing(table)?,
        rules: Mutex::default(),
        publisher: Mutex::default(),
    }))
}

fn read_progress_topic(table: Table, topic: &str) -> Result<String, JobError> {
    let Some(setting) = table.get("progress_topic") else {
        let name = format!("{topic}-rillgate-progress");
        let too_long = "this leaves no room for the progress topic's name; set `progress_topic`";
        return match kafka::check_topic(&name) {
            Ok(()) => Ok(name),
            Err(_) => Err(table.required("topic")?.error(too_long)),
        };
    };
    Some(kafka::read_topic(setting)?)
        .filter(|name| name != topic)
        .ok_or_else(|| setting.error("the markers need another topic than the output"))
}

impl KafkaSink {
    fn origin(&self, owner: &str, attempt: u64) -> Origin {
        Origin { owner: owner.to_owned(), attempt, progress_topic: self.progress_topic.clone() }
    }

    /// Reads the topic's rules, and creates the progress topic if that `is_needed` and missing.
    fn prepare_topics(&self, is_needed: bool) -> Result<Rules, Failure> {
        let scout = Scout::new(&self.cluster, None)?;
        let (shape, admin) = (scout.shape(&self.topic)?, Admin::new(&self.cluster)?);
        if is_needed {
            if scout.look_up(&self.progress_topic)?.is_none() {
                admin.create_progress_topic(&self.progress_topic, shape.replicas)?;
            }
            admin.check_progress_topic(&self.progress_topic)?;
        }
        admin.rules(&self.topic)
    }

    fn fence(&self, origin: &Origin, rules: Rules) -> Result<Courier, Failure> {
        let id = origin.transactional_id();
        let courier = Courier::new(&self.cluster, &self.topic, rules, Some(&id))?;
        courier.fence().map(|()| courier)
    }

    /// Publishes the rest of an earlier attempt's output. `courier` has fenced that attempt.
    fn finish(&self, courier: Courier, pending: &[Pending]) -> Result<Courier, Failure> {
        let mut origin = pending[0].0.origin.clone();
        let marker = match origin.final_marker(&self.cluster, pending)? {
            Some(marker) => marker,
            None => {
                self.bear_loss(&origin, pending)?;
                origin.progress_topic.clone_from(&self.progress_topic);
                Marker::default()
            }
        };
        let mut publisher = Publisher::new(courier, origin, marker);
        publisher.publish(pending).map(|()| publisher.into_courier())
    }

    /// As [`Self::finish`], but leaves the job that wrote it alone if nothing is left to publish.
    fn finish_foreign(&self, pending: &[Pending], rules: Rules) -> Result<(), Failure> {
        let origin = &pending[0].0.origin;
        if origin.has_published(&self.cluster, pending)? {
            return Ok(());
        }
        self.finish(self.fence(origin, rules)?, pending).map(drop)
    }

    fn bear_loss(&self, origin: &Origin, pending: &[Pending]) -> Result<(), Failure> {
        let count: u64 = pending.iter().map(|(note, _)| note.end.messages).sum();
        let loss = format!(
            "the topic `{}` in {} has no marker that tells whether the last {count} messages were \
             published",
            origin.progress_topic, self.cluster
        );
        if !self.allows_missing {
            return Err(Failure::permanent(format!(
                "{loss}. To publish them, perhaps for the second time, set the sink's `on_missing` \
                 to \"warn\""
            )));
        }
        warn(format_args!("{loss}. They are published now"));
        Ok(())
    }
}

fn decode(pending: &[Commit]) -> Result<Vec<Pending<'_>>, Failure> {
    pending.iter().map(Note::of).collect()
}

fn by_origin<'a, 'b>(pending: &'a [Pending<'b>]) -> impl Iterator<Item = &'a [Pending<'b>]> {
    pending.chunk_by(|(a, _), (b, _)| a.origin == b.origin)
}

impl Sink for KafkaSink {
    fn check(&self) -> Result<(), Unfit> {
        let scout = Scout::new(&self.cluster, None)?;
        scout.check_topic(&self.topic, &self.spot)?;
        let admin = Admin::new(&self.cluster)?;
        if admin.rules(&self.topic)?.needs_key && !self.mapping.has_key() {
            let error = self.spot.error("this topic is compacted, so each message needs a key");
            return Err(error.help("name its field with `message_key`").into());
        }
        if !self.at_least_once && scout.look_up(&self.progress_topic)?.is_some() {
            admin.check_progress_topic(&self.progress_topic)?;
        }
        Ok(())
    }

    fn counterpart(&self) -> Output {
        let (cluster, topic) = (self.cluster.clone(), self.topic.clone());
        let destination = Destination::Kafka {
            connection: cluster.connection(),
            topic: topic.clone(),
            at_least_once: self.at_least_once,
        };
        let shape = Entries { cluster, topic, mapping: self.mapping.clone(), rules: None };
        Output { destination, shape: Box::new(shape) }
    }

    fn has_output(&self) -> Option<bool> {
        // Its messages look like another producer's.
        None
    }

    fn recover(&self, owner: &str, attempt: u64, pending: &[Commit]) -> Result<(), Failure> {
        self.rest();
        let (origin, pending) = (self.origin(owner, attempt), decode(pending)?);
        let has_transactions = !self.at_least_once || !pending.is_empty();
        let rules = self.prepare_topics(has_transactions)?;
        *self.rules.lock() = Some(rules);
        if !has_transactions {
            return Ok(());
        }
        let mut courier = self.fence(&origin, rules)?;
        for pending in by_origin(&pending) {
            if pending[0].0.origin.owner == owner {
                courier = self.finish(courier, pending)?;
            } else {
                // Under its writer's id, so that two jobs from one savepoint never both publish it.
                self.finish_foreign(pending, rules)?;
            }
        }
        if !self.at_least_once {
            let mut publisher = Publisher::new(courier, origin, Marker::default());
            publisher.announce()?;
            *self.publisher.lock() = Some(publisher);
        }
        Ok(())
    }

    fn writer(&self, seat: Seat) -> Result<Box<dyn SinkWriter>, Failure> {
        let rules = self.rules.lock().ok_or_else(|| Failure::transient("it has not recovered"))?;
        let mapping = self.mapping.clone();
        if self.at_least_once {
            let courier = Courier::new(&self.cluster, &self.topic, rules, None)?;
            return Ok(Box::new(Sending { mapping, rules, courier }));
        }
        let Seat { owner, attempt, subtask, spooler } = seat;
        let (origin, reach) = (self.origin(owner, attempt), Reach { spool: 0, messages: 0 });
        Ok(Box::new(Spooling { mapping, rules, spooler, origin, subtask, reach }))
    }

    fn commit(&self, pending: &[Commit]) -> Result<(), Failure> {
        let mut current = self.publisher.lock();
        for pending in by_origin(&decode(pending)?) {
            match current.take().filter(|publisher| *publisher.origin() == pending[0].0.origin) {
                Some(mut publisher) => {
                    publisher.publish(pending)?;
                    *current = Some(publisher);
                }
                None => self.finish_foreign(pending, self.prepare_topics(true)?)?,
            }
        }
        Ok(())
    }

    fn rest(&self) {
        self.publisher.lock().take();
    }
}
