//! Asks a cluster about its topics and their offsets.

use std::collections::HashMap;
use std::sync::Arc;

use rdkafka::consumer::{CommitMode, Consumer as _};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::types::RDKafkaRespErr::RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART as UNKNOWN_TOPIC;
use rdkafka::{Offset, TopicPartitionList};
use rillgate_model::Failure;
use rillgate_model::settings::Spot;

use super::{Cluster, Consumer, Partition};
use crate::Unfit;
use crate::warnings::warn;

pub(crate) struct Scout(Consumer);

/// How a topic is laid out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) partitions: i32,
    pub(crate) replicas: i32,
}

impl Scout {
    /// To it, a partition ends where its first open transaction begins.
    pub(crate) fn new(cluster: &Arc<Cluster>, group: Option<&str>) -> Result<Self, Failure> {
        let mut own = vec![("isolation.level", "read_committed"), ("enable.auto.commit", "false")];
        own.extend(group.map(|group| ("group.id", group)));
        cluster.connect(&own).map(Self)
    }

    /// To it, a partition ends after all that was written.
    pub(crate) fn of_uncommitted(cluster: &Arc<Cluster>) -> Result<Self, Failure> {
        cluster.connect(&[("isolation.level", "read_uncommitted")]).map(Self)
    }

    /// None if there is no such topic.
    pub(crate) fn look_up(&self, topic: &str) -> Result<Option<Shape>, Failure> {
        self.0.ask(format_args!("look up the topic `{topic}`"), |patience| {
            let metadata = self.0.fetch_metadata(Some(topic), patience)?;
            let Some(found) = metadata.topics().first() else { return Ok(None) };
            match found.error() {
                Some(UNKNOWN_TOPIC) => Ok(None),
                Some(error) => Err(KafkaError::MetadataFetch(error.into())),
                None => Ok(found.partitions().first().map(|first| Shape {
                    partitions: found.partitions().len() as i32,
                    replicas: first.replicas().len() as i32,
                })),
            }
        })
    }

    /// Looks up a topic that was there when the job began.
    pub(crate) fn shape(&self, topic: &str) -> Result<Shape, Failure> {
        self.look_up(topic)?.ok_or_else(|| Failure::transient(self.lacks(topic)))
    }

    /// Looks up the topic that a setting names.
    pub(crate) fn check_topic(&self, topic: &str, spot: &Spot) -> Result<Shape, Unfit> {
        if let Some(shape) = self.look_up(topic)? {
            return Ok(shape);
        }
        let all =
            self.0.ask("list the topics", |patience| self.0.fetch_metadata(None, patience))?;
        let names = all.topics().iter().map(|topic| topic.name());
        let near = rillgate_model::settings::nearest(topic, names);
        let help =
            near.map_or("create it first".to_owned(), |near| format!("did you mean `{near}`?"));
        Err(spot.error(self.lacks(topic)).help(help).into())
    }

    /// The offset of the first message that each partition still has.
    pub(crate) fn beginnings(&self, partitions: &[Partition]) -> Result<Vec<i64>, Failure> {
        Ok(self.offsets(partitions, Offset::Beginning)?.into_iter().flatten().collect())
    }

    /// The offset after the last message of each partition.
    pub(crate) fn ends(&self, partitions: &[Partition]) -> Result<Vec<i64>, Failure> {
        Ok(self.offsets(partitions, Offset::End)?.into_iter().flatten().collect())
    }

    /// The offset of each partition's first message of that time or later, or else its end.
    pub(crate) fn at_time(&self, partitions: &[Partition], time: i64) -> Result<Vec<i64>, Failure> {
        // Asked first, so that a message which comes meanwhile is not passed over.
        let ends = self.ends(partitions)?;
        Ok(or_else(self.offsets(partitions, Offset::Offset(time))?, ends))
    }

    /// The group's offset for each partition, or else its beginning.
    pub(crate) fn committed(&self, partitions: &[Partition]) -> Result<Vec<i64>, Failure> {
        let committed = self.0.ask("read the offsets of the consumer group", |patience| {
            let wanted = list(partitions.iter().map(|partition| (partition, Offset::Invalid)))?;
            in_order(partitions, &self.0.committed_offsets(wanted, patience)?)
        })?;
        Ok(or_else(committed, self.beginnings(partitions)?))
    }

    /// Sends offsets to the group, without waiting. No result depends on them.
    pub(crate) fn commit<'a>(&self, offsets: impl Iterator<Item = (&'a Partition, i64)>) {
        let offsets = list(offsets.map(|(partition, next)| (partition, Offset::Offset(next))));
        if let Err(error) = offsets.and_then(|list| self.0.commit(&list, CommitMode::Async)) {
            warn(format_args!("the consumer group does not show the job's offsets: {error}"));
        }
    }

    /// Only a time can leave a partition without an offset.
    fn offsets(&self, partitions: &[Partition], at: Offset) -> Result<Vec<Option<i64>>, Failure> {
        let Some(first) = partitions.first() else { return Ok(Vec::new()) };
        self.0.ask(format_args!("look up offsets of the topic `{}`", first.topic), |patience| {
            let wanted = list(partitions.iter().map(|partition| (partition, at)))?;
            let found = in_order(partitions, &self.0.offsets_for_times(wanted, patience)?)?;
            if found.contains(&None) && !matches!(at, Offset::Offset(_)) {
                return Err(KafkaError::OffsetFetch(rdkafka::error::RDKafkaErrorCode::NoOffset));
            }
            Ok(found)
        })
    }

    fn lacks(&self, topic: &str) -> String {
        format!("{} has no topic `{topic}`", self.0.cluster)
    }
}

fn list<'a>(
    offsets: impl Iterator<Item = (&'a Partition, Offset)>,
) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for (partition, offset) in offsets {
        list.add_partition(&partition.topic, partition.number).set_offset(offset)?;
    }
    Ok(list)
}

/// librdkafka may sort a list.
fn in_order(partitions: &[Partition], found: &TopicPartitionList) -> KafkaResult<Vec<Option<i64>>> {
    let (elements, mut offsets) = (found.elements(), HashMap::new());
    for element in &elements {
        element.error()?;
        if let Offset::Offset(offset) = element.offset() {
            offsets.insert((element.topic(), element.partition()), offset);
        }
    }
    Ok(partitions.iter().map(|p| offsets.get(&(p.topic.as_str(), p.number)).copied()).collect())
}

fn or_else(offsets: Vec<Option<i64>>, others: Vec<i64>) -> Vec<i64> {
    offsets.into_iter().zip(others).map(|(offset, other)| offset.unwrap_or(other)).collect()
}
