//! What has been published, as Kafka itself records it.
//!
//! Each transaction writes a marker to partition 0 of the progress topic. Its key names the attempt
//! that spooled the output, and its value says how far each subtask's spools are published.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use rillgate_model::Failure;
use serde::{Deserialize, Serialize};

use crate::kafka::{Cluster, Event, MessageParts, Partition, Scout, Stream};
use crate::{Commit, Spool, versioned};

const PREFETCH_BYTES: usize = 8 << 20;
const PAUSE: Duration = Duration::from_millis(5);

/// The attempt that spooled some output.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Origin {
    pub(super) owner: String,
    pub(super) attempt: u64,
    pub(super) progress_topic: String,
}

/// A place in one subtask's output: after so many messages of the spool with this number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Reach {
    pub(super) spool: u64,
    pub(super) messages: u64,
}

/// The note of a pending commit.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Note {
    #[serde(flatten)]
    pub(super) origin: Origin,
    pub(super) subtask: usize,
    #[serde(flatten)]
    pub(super) end: Reach,
}

pub(super) type Pending<'a> = (Note, &'a Spool);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Marker {
    /// By subtask.
    pub(super) published: BTreeMap<usize, Reach>,
}

impl Note {
    pub(super) fn of(commit: &Commit) -> Result<Pending<'_>, Failure> {
        Self::deserialize(&commit.note).ok().zip(commit.spool.as_ref()).ok_or_else(|| {
            Failure::permanent(
                "a stored pending commit is not one of a Kafka sink; give the sink a new name",
            )
        })
    }
}

impl Marker {
    /// How many messages of a spool are published.
    pub(super) fn count(&self, note: &Note) -> u64 {
        match self.published.get(&note.subtask) {
            Some(reach) if *reach >= note.end => note.end.messages,
            Some(reach) if reach.spool == note.end.spool => reach.messages,
            _ => 0,
        }
    }

    pub(super) fn covers(&self, pending: &[Pending]) -> bool {
        pending.iter().all(|(note, _)| self.count(note) == note.end.messages)
    }
}

impl Origin {
    pub(super) fn transactional_id(&self) -> String {
        format!("rillgate-{}", self.owner)
    }

    pub(super) fn key(&self) -> String {
        format!("{}/{}", self.owner, self.attempt)
    }

    /// Whether `pending` is known to be published. This waits for no open transaction.
    pub(super) fn has_published(
        &self,
        cluster: &Arc<Cluster>,
        pending: &[Pending],
    ) -> Result<bool, Failure> {
        let marker = self.read_marker(cluster, &Scout::new(cluster, None)?, pending)?;
        Ok(marker.is_some_and(|marker| marker.covers(pending)))
    }

    /// Its last marker, or any that covers `pending`, once its producer has been fenced. Every
    /// attempt begins by writing one, so None means that they are lost.
    pub(super) fn final_marker(
        &self,
        cluster: &Arc<Cluster>,
        pending: &[Pending],
    ) -> Result<Option<Marker>, Failure> {
        self.read_marker(cluster, &Scout::of_uncommitted(cluster)?, pending)
    }

    /// Reads up to where `scout` sees the end.
    fn read_marker(
        &self,
        cluster: &Arc<Cluster>,
        scout: &Scout,
        pending: &[Pending],
    ) -> Result<Option<Marker>, Failure> {
        if scout.look_up(&self.progress_topic)?.is_none() {
            return Ok(None);
        }
        let partition = [Partition { topic: self.progress_topic.clone(), number: 0 }];
        let (beginning, end) = (scout.beginnings(&partition)?[0], scout.ends(&partition)?[0]);
        let fetcher = Stream::fetcher(cluster, PREFETCH_BYTES)?;
        let mut stream = Stream::open(&fetcher, &partition[0], beginning)?;
        let (key, mut next, mut marker) = (self.key(), beginning, None::<Marker>);
        let mut heard = Instant::now();
        while next < end {
            match stream.peek() {
                Some(Event::Message(message)) => {
                    next = message.offset() + 1;
                    if message.key() == Some(key.as_bytes()) {
                        marker = message.value().map(|json| self.parse(json)).transpose()?;
                        if marker.as_ref().is_some_and(|marker| marker.covers(pending)) {
                            break;
                        }
                    }
                }
                // Short of `end`, an open transaction of another sink hides what follows.
                Some(Event::End(offset)) => next = offset,
                Some(Event::OutOfRange) => return Err(self.unreadable(cluster, "it was cut short")),
                Some(Event::Failed(failure)) => return Err(failure),
                None if heard.elapsed() > cluster.timeout => {
                    let why = "no answer came, or another job has a transaction open in it";
                    return Err(self.unreadable(cluster, why));
                }
                None => {
                    thread::sleep(PAUSE);
                    continue;
                }
            }
            heard = Instant::now();
            stream.advance();
        }
        Ok(marker)
    }

    fn parse(&self, json: &[u8]) -> Result<Marker, Failure> {
        let name = format!("the marker `{}` in the topic `{}`", self.key(), self.progress_topic);
        versioned::decode(json, name, "nothing but Rillgate may write to that topic")
    }

    fn unreadable(&self, cluster: &Cluster, why: &str) -> Failure {
        Failure::outage(format!(
            "cannot read the topic `{}` in {cluster}: {why}",
            self.progress_topic
        ))
    }
}
