//! The Kafka source.
//!
//! Each partition is one split. Its offset lives in the snapshots alone: the source joins no
//! consumer group, and only tells one how far it is.

mod bounds;
mod envelope;
mod fetched;
mod position;
mod reader;
mod session;
mod topics;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rillgate_model::Failure;
use rillgate_model::job::Node;
use rillgate_model::settings::{JobError, Setting};

pub use self::bounds::Bound;
use self::envelope::Envelope;
use self::position::{End, Position};
use self::reader::PartitionReader;
use self::session::{Lookout, Session};
use self::topics::Topics;
use super::{Discovered, Needs, Progress, Source, Split, SplitReader};
use crate::counterpart::{Fetched, Input, Subscription};
use crate::kafka::{self, Cluster, Partition, Scout};
use crate::warnings::warn;
use crate::{Confinement, Unfit};

const KEYS: [&str; 8] =
    ["topics", "topic", "start", "end", "group", "format", "poll_interval", "on_missing"];
const DEFAULT_POLL_INTERVAL: Duration = Duration::from_secs(2);
/// How soon a partition that the lookout has found gets its reader.
const HANDOVER: Duration = Duration::from_millis(100);

struct KafkaSource {
    cluster: Arc<Cluster>,
    topics: Arc<Topics>,
    start: Bound,
    end: Option<Bound>,
    group: Option<String>,
    envelope: Arc<Envelope>,
    poll_interval: Duration,
    allows_missing: bool,
    /// Where an earlier attempt began. Before the first checkpoint, `latest` must not move on.
    began: Mutex<Vec<Position>>,
    /// There during an attempt.
    lookout: Mutex<Option<Lookout>>,
}

pub(super) fn source(node: &Node, within: &Confinement) -> Result<Box<dyn Source>, JobError> {
    let table =
        node.connector_settings(&[&KEYS[..], &Cluster::KEYS, &Envelope::keys()].concat())?;
    let start = table.read("start", Bound::read_start)?.unwrap_or(Bound::Earliest);
    let end = table.read("end", Bound::read_end)?;
    let group = table.read("group", read_group)?;
    match (start, end) {
        (Bound::Group, _) if group.is_none() => {
            return Err(table.required("start")?.error("this needs the source's `group`"));
        }
        (Bound::Time(start), Some(Bound::Time(end))) if end <= start => {
            return Err(table.required("end")?.error("this is not after `start`"));
        }
        _ => {}
    }
    Ok(Box::new(KafkaSource {
        cluster: Cluster::read(table, within)?,
        topics: Arc::new(Topics::read(table)?),
        start,
        end,
        group,
        envelope: Arc::new(Envelope::read(table, kafka::holds_json(table)?.unwrap_or(true))?),
        poll_interval: table
            .read("poll_interval", Setting::positive_duration)?
            .unwrap_or(DEFAULT_POLL_INTERVAL),
        allows_missing: kafka::allows_missing(table)?,
        began: Mutex::default(),
        lookout: Mutex::default(),
    }))
}

fn read_group(setting: &Setting) -> Result<String, JobError> {
    match setting.text()?.trim() {
        "" => Err(setting.error("expected the name of a consumer group, but this is empty")),
        name => Ok(name.to_owned()),
    }
}

impl KafkaSource {
    fn session(&self) -> Option<Arc<Session>> {
        self.lookout.lock().as_ref().map(|lookout| lookout.session.clone())
    }

    /// Adds the partitions that have no position: a new topic's at `start`, and the rest whole.
    fn add_new(
        &self,
        scout: &Scout,
        partitions: &[Partition],
        positions: &mut Vec<Position>,
    ) -> Result<(), Failure> {
        let known: HashSet<_> = positions.iter().map(|known| known.partition.clone()).collect();
        let begun: HashSet<&str> = known.iter().map(|known| known.topic.as_str()).collect();
        // A partition that came after an end was fixed is beyond that end.
        let ended: HashSet<String> = (positions.iter())
            .filter(|known| known.end.is_some_and(|end| Some(end.setting) == self.end))
            .map(|known| known.partition.topic.clone())
            .collect();
        let new =
            partitions.iter().filter(|new| !known.contains(new) && !ended.contains(&new.topic));
        let (added, unread): (Vec<_>, Vec<_>) =
            new.cloned().partition(|new| begun.contains(new.topic.as_str()));
        for (new, start) in [(added, Bound::Earliest), (unread, self.start)] {
            let offsets = start.resolve(scout, &new)?;
            positions.extend(new.into_iter().zip(offsets).map(|(new, at)| Position::new(new, at)));
        }
        Ok(())
    }

    /// An end stays where it was first found, until the setting changes.
    fn fix_ends(&self, scout: &Scout, positions: &mut [Position]) -> Result<(), Failure> {
        let mut open: Vec<&mut Position> = positions.iter_mut().collect();
        open.retain(|position| position.end.map(|end| end.setting) != self.end);
        open.iter_mut().for_each(|position| position.end = None);
        let Some(setting) = self.end else { return Ok(()) };
        let partitions = Vec::from_iter(open.iter().map(|position| position.partition.clone()));
        for (position, offset) in open.into_iter().zip(setting.resolve(scout, &partitions)?) {
            position.end = Some(End { offset, setting });
        }
        Ok(())
    }

    /// Leaves out the positions in partitions that are gone, as when a topic was created anew.
    fn drop_vanished(
        &self,
        partitions: &[Partition],
        positions: &mut Vec<Position>,
    ) -> Result<(), Failure> {
        let there: HashSet<&Partition> = partitions.iter().collect();
        for Position { partition, .. } in
            positions.extract_if(.., |p| !there.contains(&p.partition))
        {
            let loss = format!("{partition} no longer exists");
            if !self.allows_missing {
                // A broker may be behind on a partition that was just added.
                return Err(Failure::transient(format!(
                    "{loss}. To go on without it, set the source's `on_missing` to \"warn\""
                )));
            }
            warn(format_args!("{loss}. The job goes on without it"));
        }
        Ok(())
    }
}

impl Source for KafkaSource {
    fn is_bounded(&self) -> bool {
        self.end.is_some()
    }

    fn is_json(&self) -> bool {
        self.envelope.gives_json()
    }

    fn counterpart(&self) -> Option<Input> {
        let subscription = Subscription {
            connection: self.cluster.connection(),
            topics: self.topics.names(),
            start: self.start,
            end: self.end,
            group: self.group.clone(),
            poll_interval: self.poll_interval,
            allows_missing: self.allows_missing,
        };
        let envelope = self.envelope.clone();
        let record = Box::new(move |message: &Fetched| fetched::read(&envelope, message));
        Some(Input::Kafka { subscription, record })
    }

    fn check(&self, _: &Needs) -> Result<(), Unfit> {
        self.topics.check(&Scout::new(&self.cluster, None)?)
    }

    fn splits(&self, needs: &Needs, restored: Vec<Split>) -> Result<Vec<Split>, Failure> {
        self.rest();
        let mut positions: Vec<Position> =
            restored.iter().map(Split::decode).collect::<Result<_, _>>()?;
        positions.retain(|position| self.topics.contains(&position.partition.topic));
        let stored: HashSet<String> =
            positions.iter().map(|position| position.partition.topic.clone()).collect();
        let mut began = self.began.lock();
        positions.extend(began.iter().filter(|p| !stored.contains(&p.partition.topic)).cloned());

        let scout = Scout::new(&self.cluster, self.group.as_deref())?;
        let partitions = self.topics.partitions(&scout)?;
        self.drop_vanished(&partitions, &mut positions)?;
        self.add_new(&scout, &partitions, &mut positions)?;
        self.fix_ends(&scout, &mut positions)?;
        began.clone_from(&positions);

        let session = Session::new(&self.cluster, scout, needs.parallelism);
        let lookout = Lookout::start(session, self.topics.clone(), partitions, self.poll_interval)?;
        *self.lookout.lock() = Some(lookout);
        Ok(positions.iter().map(Position::to_split).collect())
    }

    fn discovery_interval(&self) -> Option<Duration> {
        self.end.is_none().then_some(HANDOVER)
    }

    fn discover(&self, _: &Needs) -> Result<Discovered, Failure> {
        let Some(session) = self.session() else { return Ok(Discovered::default()) };
        session.check()?;
        let splits = session.take_new().iter().map(Position::to_split).collect();
        Ok(Discovered { splits, gone: Vec::new() })
    }

    fn checkpointed(&self, splits: &[Split]) {
        let Some(session) = self.session().filter(|_| self.group.is_some()) else { return };
        let positions = Vec::from_iter(splits.iter().filter_map(|s| s.decode::<Position>().ok()));
        session.scout.commit(positions.iter().map(|position| (&position.partition, position.next)));
    }

    fn rest(&self) {
        let lookout = self.lookout.lock().take();
        lookout.into_iter().for_each(Lookout::stop);
    }

    fn max_open_readers(&self) -> usize {
        usize::MAX
    }

    fn progress(&self, split: &Split) -> Option<Progress> {
        let position: Position = split.decode().ok()?;
        let end = self.session().map_or(0, |session| session.end_of(&position.partition));
        Some(position.progress(end))
    }

    fn open(&self, split: &Split, _: &Needs) -> Result<Box<dyn SplitReader>, Failure> {
        let session = self.session().ok_or_else(|| Failure::transient("its attempt is over"))?;
        let envelope = self.envelope.clone();
        Ok(Box::new(PartitionReader::new(split.decode()?, envelope, self.allows_missing, session)?))
    }
}
