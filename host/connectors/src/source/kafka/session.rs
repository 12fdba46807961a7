//! One attempt's connections to Kafka, and what it knows of the topics.
//!
//! A fetcher retries for ever and says nothing. So a lookout asks for the partitions and their ends
//! again and again: that shows the lag, new partitions, and an outage.

use std::collections::HashMap;
use std::convert::Infallible;
use std::mem;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use rillgate_model::Failure;

use super::position::Position;
use super::topics::Topics;
use crate::kafka::{Cluster, Consumer, GOODBYE, Partition, Scout, Stream};

/// What a source fetches ahead of its readers, over all partitions and for one.
const PREFETCH_BYTES: usize = 256 << 20;
const PARTITION_PREFETCH_BYTES: usize = 32 << 20;
/// Each has a thread and a connection per broker.
const MAX_FETCHERS: usize = 8;

pub(super) struct Session {
    pub(super) scout: Scout,
    cluster: Arc<Cluster>,
    max_fetchers: usize,
    /// With the number of readers so far.
    fetchers: Mutex<(Vec<Arc<Consumer>>, usize)>,
    view: Mutex<View>,
}

#[derive(Default)]
struct View {
    /// Of all partitions that have a split, or wait for one.
    ends: HashMap<Partition, i64>,
    new: Vec<Position>,
    failure: Option<Failure>,
}

/// The lookout's thread, which ends with this.
pub(super) struct Lookout {
    pub(super) session: Arc<Session>,
    stop: Sender<Infallible>,
    stopped: Receiver<Infallible>,
}

impl Session {
    pub(super) fn new(cluster: &Arc<Cluster>, scout: Scout, parallelism: usize) -> Self {
        Self {
            scout,
            cluster: cluster.clone(),
            max_fetchers: parallelism.clamp(1, MAX_FETCHERS),
            fetchers: Mutex::default(),
            view: Mutex::default(),
        }
    }

    /// The client for one more reader.
    pub(super) fn fetcher(&self) -> Result<Arc<Consumer>, Failure> {
        let share = PREFETCH_BYTES / self.view.lock().ends.len().max(1);
        let (fetchers, readers) = &mut *self.fetchers.lock();
        if fetchers.len() < self.max_fetchers {
            fetchers.push(Stream::fetcher(&self.cluster, share.min(PARTITION_PREFETCH_BYTES))?);
        }
        *readers += 1;
        Ok(fetchers[(*readers - 1) % fetchers.len()].clone())
    }

    /// Where the partition ended at the last look.
    pub(super) fn end_of(&self, partition: &Partition) -> i64 {
        self.view.lock().ends.get(partition).copied().unwrap_or_default()
    }

    pub(super) fn take_new(&self) -> Vec<Position> {
        mem::take(&mut self.view.lock().new)
    }

    /// Fails if the lookout has.
    pub(super) fn check(&self) -> Result<(), Failure> {
        self.view.lock().failure.clone().map_or(Ok(()), Err)
    }

    fn note_ends(&self, partitions: Vec<Partition>) -> Result<(), Failure> {
        let ends = self.scout.ends(&partitions)?;
        self.view.lock().ends.extend(partitions.into_iter().zip(ends));
        Ok(())
    }

    fn look(&self, topics: &Topics) -> Result<(), Failure> {
        for fetcher in &self.fetchers.lock().0 {
            fetcher.ear();
        }
        let partitions = topics.partitions(&self.scout)?;
        let mut new = partitions.clone();
        {
            let view = self.view.lock();
            new.retain(|partition| !view.ends.contains_key(partition));
        }
        let beginnings = self.scout.beginnings(&new)?;
        self.note_ends(partitions)?;
        let new = new.into_iter().zip(beginnings).map(|(found, at)| Position::new(found, at));
        self.view.lock().new.extend(new);
        Ok(())
    }
}

impl Lookout {
    /// Watches the `known` partitions, and the topics for more.
    pub(super) fn start(
        session: Session,
        topics: Arc<Topics>,
        known: Vec<Partition>,
        interval: Duration,
    ) -> Result<Self, Failure> {
        session.note_ends(known)?;
        let session = Arc::new(session);
        let ((stop, stopping), (running, stopped)) = (mpsc::channel(), mpsc::channel());
        let watched = session.clone();
        let watch = move || {
            while stopping.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                if let Err(failure) = watched.look(&topics) {
                    watched.view.lock().failure = Some(failure);
                    break;
                }
            }
            drop((watched, running));
        };
        let spawned = thread::Builder::new().name("kafka-lookout".to_owned()).spawn(watch);
        spawned.map_err(|error| Failure::io("cannot start a thread", &error))?;
        Ok(Self { session, stop, stopped })
    }

    /// Gives the last offsets a moment to reach the group, but waits for no broker that is down.
    pub(super) fn stop(self) {
        drop((self.session, self.stop));
        self.stopped.recv_timeout(GOODBYE).ok();
    }
}
