//! Which of Flink's connectors stands in for a source or a sink.

use std::collections::BTreeMap;

use rillgate_connectors::counterpart::{Bound, Destination, Input};
use rillgate_connectors::{Sink, Source};
use rillgate_model::job::{Job, Node, SourceSettings};
use rillgate_model::settings::{JobError, Setting};
use serde::Serialize;

use super::{kafka, refusal, uri};

/// A source waits for its `rate` between two records, and no barrier passes meanwhile.
const LEAST_RATE: f64 = 1.0;

#[derive(Serialize)]
pub(super) struct SourceLayout {
    rate: Option<f64>,
    watermark_moves: bool,
    idle_ms: Option<u128>,
    #[serde(flatten)]
    connector: Reading,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Reading {
    Files {
        ordered: bool,
    },
    Generator {
        count: u64,
    },
    Kafka {
        properties: BTreeMap<String, String>,
        topics: Vec<String>,
        start: String,
        end: Option<String>,
        allows_missing: bool,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SinkLayout {
    Files {
        uri: String,
        extension: String,
        encoded: bool,
        roll: Option<Roll>,
    },
    Kafka {
        properties: BTreeMap<String, String>,
        topic: String,
        at_least_once: bool,
        transactional_prefix: String,
    },
    Plain {
        prints: bool,
    },
}

#[derive(Serialize)]
pub(super) struct Roll {
    bytes: u64,
    ms: u128,
}

impl SourceLayout {
    pub(super) fn new(
        node: &Node,
        settings: &SourceSettings,
        source: &dyn Source,
    ) -> Result<Self, JobError> {
        if settings.rate.is_some_and(|rate| rate < LEAST_RATE) {
            return Err(refuse(node, "rate", "a `rate` below one record a second"));
        }
        let connector = match source.counterpart() {
            Some(Input::Files) => Reading::Files { ordered: source.is_ordered() },
            Some(Input::Generator { count, .. }) => {
                Reading::Generator { count: count.unwrap_or(i64::MAX as u64) }
            }
            Some(Input::Kafka { subscription, .. }) => Reading::Kafka {
                properties: kafka::of_consumer(node, &subscription)?,
                topics: subscription.topics,
                start: word_for(subscription.start),
                end: subscription.end.map(word_for),
                allows_missing: subscription.allows_missing,
            },
            None => {
                let (key, what) = match source.intake() {
                    Some(_) => ("type", "the `http` source"),
                    None => ("follow", "`follow`"),
                };
                return Err(refuse(node, key, what).help("send the records through Kafka"));
            }
        };
        // What has an end is never silent, only slow.
        let idle = settings.time.as_ref().and_then(|time| time.idle);
        Ok(Self {
            rate: settings.rate,
            watermark_moves: settings.watermark_moves(),
            idle_ms: idle.filter(|_| !source.is_bounded()).map(|idle| idle.as_millis()),
            connector,
        })
    }

    pub(super) fn may_idle(&self) -> bool {
        self.watermark_moves && self.idle_ms.is_some()
    }

    pub(super) fn is_kafka(&self) -> bool {
        matches!(self.connector, Reading::Kafka { .. })
    }
}

impl SinkLayout {
    pub(super) fn new(job: &Job, node: &Node, sink: &dyn Sink) -> Result<Self, JobError> {
        if is_set(node, "on_missing", "warn") {
            return Err(refuse(node, "on_missing", "a sink's `on_missing = \"warn\"`"));
        }
        Ok(match sink.counterpart().destination {
            Destination::Files { .. } if is_set(node, "delivery", "at-least-once") => {
                return Err(refuse(node, "delivery", "showing lines before their checkpoint")
                    .help("remove `delivery`"));
            }
            Destination::Files { roll: Some(_), draft: Some(_), .. } => {
                return Err(refuse(node, "roll", "`roll` for CSV, Parquet or compressed files")
                    .help("such a file ends at each checkpoint, so lengthen their interval"));
            }
            Destination::Files { place, extension, roll, draft } => Self::Files {
                uri: uri(&place),
                extension,
                encoded: draft.is_some(),
                roll: roll.map(|(bytes, age)| Roll { bytes, ms: age.as_millis() }),
            },
            Destination::Kafka { connection, topic, at_least_once } => {
                let properties = kafka::of_producer(node, &connection)?;
                if !at_least_once {
                    kafka::check_transaction_time(job, node, &properties)?;
                }
                let transactional_prefix = kafka::transactional_prefix(job, node, &topic)?;
                Self::Kafka { properties, topic, at_least_once, transactional_prefix }
            }
            Destination::Stdout => Self::Plain { prints: true },
            Destination::Discard => Self::Plain { prints: false },
        })
    }

    pub(super) fn is_kafka(&self) -> bool {
        matches!(self, Self::Kafka { .. })
    }
}

fn word_for(bound: Bound) -> String {
    match bound {
        Bound::Earliest => "earliest".to_owned(),
        Bound::Latest => "latest".to_owned(),
        Bound::Group => "group".to_owned(),
        Bound::Time(time) => time.to_string(),
    }
}

fn is_set(node: &Node, key: &str, word: &str) -> bool {
    node.settings.member(key).is_some_and(|setting| setting.choice(&[(word, ())]).is_ok())
}

pub(super) fn refuse(node: &Node, key: &str, what: &str) -> JobError {
    let spot = node.settings.member(key).map_or(&node.spot, Setting::spot);
    refusal(spot, &format!("{}: {what}", node.title()))
}
