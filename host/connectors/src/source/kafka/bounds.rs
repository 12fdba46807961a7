//! Where in its partitions a Kafka source starts and ends.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rillgate_model::Failure;
use rillgate_model::fields::Field;
use rillgate_model::settings::{JobError, Setting};
use rillgate_model::time::{TimeFormat, TimeParser};
use serde::{Deserialize, Serialize};

use crate::kafka::{Partition, Scout};

/// A value of `start` or `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    /// The oldest message.
    Earliest,
    /// After the newest.
    Latest,
    /// The consumer group's offset, or else the oldest message.
    Group,
    /// The first message at or after these epoch milliseconds.
    Time(i64),
}

impl Bound {
    pub(super) fn read_start(setting: &Setting) -> Result<Self, JobError> {
        let words =
            [("earliest", Self::Earliest), ("latest", Self::Latest), ("group", Self::Group)];
        Self::read(setting, &words)
    }

    pub(super) fn read_end(setting: &Setting) -> Result<Self, JobError> {
        Self::read(setting, &[("latest", Self::Latest)])
    }

    fn read(setting: &Setting, words: &[(&str, Self)]) -> Result<Self, JobError> {
        let field = match setting.is_number() {
            true => Field::Int(setting.integer(0..=i64::MAX)?),
            false if setting.text()?.contains(|c: char| c.is_ascii_digit()) => {
                Field::Text(setting.text()?.as_bytes())
            }
            false => return setting.choice(words),
        };
        let help = "write a time such as \"2025-01-31T08:00:00Z\", or epoch milliseconds";
        match TimeParser::new(TimeFormat::Common, TimeZone::UTC).parse(field) {
            Ok(time) if time > Timestamp::now().as_millisecond() => {
                Err(setting.error("this time is still to come, so no offset stands for it"))
            }
            Ok(time) => Ok(Self::Time(time.max(0))),
            Err(_) => Err(setting.error("this is no time, or not only one").help(help)),
        }
    }

    /// Its offset in each of `partitions`.
    pub(super) fn resolve(
        self,
        scout: &Scout,
        partitions: &[Partition],
    ) -> Result<Vec<i64>, Failure> {
        match self {
            _ if partitions.is_empty() => Ok(Vec::new()),
            Self::Earliest => scout.beginnings(partitions),
            Self::Latest => scout.ends(partitions),
            Self::Group => scout.committed(partitions),
            Self::Time(time) => scout.at_time(partitions, time),
        }
    }
}
