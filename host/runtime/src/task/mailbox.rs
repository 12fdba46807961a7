//! A task's gate, shared with the threads that send to it, and the bell that wakes the task.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rillgate_checkpoint::{ChannelKind, Delivery, Element, Gate, InFlight, Pace, Payload};
use rillgate_model::Batch;

use crate::control::KeyQuery;
use crate::topology::ChannelPlan;

/// Copying so few records into a larger batch costs less than a call of their own.
const SMALL_BATCH: usize = 64;
const MAX_MERGED_BYTES: usize = 1 << 20;

/// A batch in a channel. A broadcast and a snapshot share it without copying.
#[derive(Debug, Clone)]
pub(crate) struct Parcel {
    pub(crate) batch: Arc<Batch>,
    bytes: usize,
}

impl Parcel {
    pub(crate) fn new(batch: Batch) -> Self {
        Self { bytes: batch.records.value_bytes(), batch: Arc::new(batch) }
    }
}

impl Payload for Parcel {
    fn records(&self) -> usize {
        self.batch.len()
    }

    fn bytes(&self) -> usize {
        self.bytes
    }
}

pub(crate) struct Mailbox {
    inbox: Mutex<Inbox>,
    /// By channel: the number of the sending task.
    senders: Vec<usize>,
    queries: Mutex<Vec<KeyQuery>>,
    rung: Mutex<bool>,
    bell: Condvar,
}

struct Inbox {
    gate: Gate<Parcel>,
    /// By channel: whether its sender waits for credit.
    waiting: Vec<bool>,
}

impl Mailbox {
    /// A source has no `channels`, and gets one on which the coordinator sends barriers.
    pub(crate) fn new(channels: &[ChannelPlan], restored: InFlight<Parcel>) -> Self {
        let mut kinds: Vec<ChannelKind> = channels.iter().map(|channel| channel.kind).collect();
        if kinds.is_empty() {
            kinds.push(ChannelKind { edge: 0, overtakable: false, timed: false, preload: false });
        }
        let gate = Gate::new(&kinds, Pace::new(1).capacity(kinds.len()), restored);
        Self {
            inbox: Mutex::new(Inbox { gate, waiting: vec![false; kinds.len()] }),
            senders: channels.iter().map(|channel| channel.sender).collect(),
            queries: Mutex::default(),
            rung: Mutex::new(false),
            bell: Condvar::new(),
        }
    }

    pub(crate) fn channels(&self) -> usize {
        self.senders.len().max(1)
    }

    /// The gate, locked. Senders wait meanwhile.
    pub(crate) fn gate(&self) -> impl std::ops::DerefMut<Target = Gate<Parcel>> {
        MutexGuard::map(self.inbox.lock(), |inbox| &mut inbox.gate)
    }

    /// Queues an element, and says whether the channel still has credit.
    pub(crate) fn push(&self, channel: usize, element: Element<Parcel>) -> bool {
        let has_credit = {
            let mut gate = self.gate();
            gate.push(channel, element);
            gate.has_credit(channel)
        };
        self.ring();
        has_credit
    }

    /// Whether a channel has credit. If not, its sender is woken when it does.
    pub(crate) fn ask_credit(&self, channel: usize) -> bool {
        let mut inbox = self.inbox.lock();
        inbox.waiting[channel] = !inbox.gate.has_credit(channel);
        !inbox.waiting[channel]
    }

    /// Takes the next batch, merged with those after it if they are small, up to `most` records.
    /// Wakes the senders among `all` that wait for the room.
    pub(crate) fn take(&self, most: usize, all: &[Self]) -> Option<Delivery<Parcel>> {
        let mut inbox = self.inbox.lock();
        let mut first = inbox.gate.take()?;
        let mut others = Vec::new();
        let (mut records, mut bytes) = (first.batch.records(), first.batch.bytes);
        while first.batch.records() <= SMALL_BATCH
            && bytes < MAX_MERGED_BYTES
            && let Some(next) =
                inbox.gate.take_more(&first, most.saturating_sub(records).min(SMALL_BATCH))
        {
            (records, bytes) = (records + next.batch.records(), bytes + next.batch.bytes);
            others.push(next);
        }
        let taken = || [&first].into_iter().chain(&others);
        let freed = taken().filter_map(|delivery| delivery.freed);
        let woken: Vec<usize> =
            freed.filter(|&channel| std::mem::take(&mut inbox.waiting[channel])).collect();
        drop(inbox);
        woken.into_iter().for_each(|channel| all[self.senders[channel]].ring());
        if !others.is_empty() {
            let batches: Vec<&Batch> = taken().map(|delivery| &*delivery.batch.batch).collect();
            first.batch = Parcel::new(Batch::concat(&batches));
        }
        Some(first)
    }

    /// Leaves a query for the task to answer between two steps.
    pub(crate) fn ask(&self, query: KeyQuery) {
        self.queries.lock().push(query);
        self.ring();
    }

    pub(super) fn next_query(&self) -> Option<KeyQuery> {
        self.queries.lock().pop()
    }

    /// Ends the task's present or next wait.
    pub(crate) fn ring(&self) {
        *self.rung.lock() = true;
        self.bell.notify_one();
    }

    /// Waits for the bell, for at most `limit`, and returns how long that took.
    pub(crate) fn wait(&self, limit: Duration) -> Duration {
        let start = Instant::now();
        let mut rung = self.rung.lock();
        if !*rung {
            self.bell.wait_for(&mut rung, limit);
        }
        *rung = false;
        start.elapsed()
    }
}
