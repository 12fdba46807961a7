//! The topics of a Kafka source.

use rillgate_model::Failure;
use rillgate_model::settings::{JobError, Spot, Table};

use crate::Unfit;
use crate::kafka::{Partition, Scout, read_topic};

const MAX_TOPICS: usize = 1000;
const MAX_PARTITIONS: usize = 10_000;

pub(super) struct Topics(Vec<(String, Spot)>);

impl Topics {
    pub(super) fn read(table: Table) -> Result<Self, JobError> {
        let setting = match (table.get("topics"), table.get("topic")) {
            (Some(_), Some(second)) => {
                return Err(second.error("set `topics` or `topic`, not both"));
            }
            (None, Some(only)) => only,
            _ => table.required("topics")?,
        };
        if !(1..=MAX_TOPICS).contains(&setting.one_or_more().len()) {
            return Err(setting.error(format!("expected 1 to {MAX_TOPICS} topics")));
        }
        let mut topics = Self(Vec::new());
        for item in setting.one_or_more() {
            let name = read_topic(item)?;
            if topics.contains(&name) {
                return Err(item.error("this topic is in the list twice"));
            }
            topics.0.push((name, item.spot().clone()));
        }
        Ok(topics)
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.0.iter().map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn contains(&self, topic: &str) -> bool {
        self.0.iter().any(|(name, _)| name == topic)
    }

    pub(super) fn check(&self, scout: &Scout) -> Result<(), Unfit> {
        self.0.iter().try_for_each(|(name, spot)| scout.check_topic(name, spot).map(drop))
    }

    /// All that they have now.
    pub(super) fn partitions(&self, scout: &Scout) -> Result<Vec<Partition>, Failure> {
        let mut all = Vec::new();
        for (topic, _) in &self.0 {
            let numbers = 0..scout.shape(topic)?.partitions;
            if all.len() + numbers.len() > MAX_PARTITIONS {
                return Err(Failure::permanent(format!(
                    "its topics have more than {MAX_PARTITIONS} partitions, the limit for one source"
                )));
            }
            all.extend(numbers.map(|number| Partition { topic: topic.clone(), number }));
        }
        Ok(all)
    }
}
