//! A task's input: its channels, their watermarks, and the moment to snapshot.
//!
//! Senders push straight into the gate, so it knows of a barrier as soon as that is sent, however
//! much is queued ahead of it. Once every channel has its barrier, the task may snapshot: an aligned
//! checkpoint first works off what is ahead, and an unaligned one stores it instead.

use std::collections::VecDeque;
use std::time::Duration;

use rillgate_model::time::{END_OF_TIME, NO_TIME};

use crate::channel::Channel;
use crate::{Alignment, Barrier, Capacity, ChannelKind, Element, Payload, Valve};

/// One step of what a task had yet to take at its snapshot.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Replay<B> {
    /// Records of an edge.
    Batch {
        /// The edge's number.
        edge: usize,
        /// The records.
        batch: B,
    },
    /// The task's combined watermark.
    Watermark(i64),
}

/// A task's input at its snapshot. It names no channels, so it suits any parallelism.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InFlight<B> {
    /// The task's watermark.
    pub watermark: i64,
    /// What it takes after a restore, ahead of new data.
    pub replay: Vec<Replay<B>>,
}

impl<B> Default for InFlight<B> {
    fn default() -> Self {
        Self { watermark: NO_TIME, replay: Vec::new() }
    }
}

/// Tells a task to snapshot now, before it takes anything else.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cut<B> {
    /// The barrier to pass on.
    pub barrier: Barrier,
    /// When the first barrier came to the front, or began to overtake.
    pub started: Duration,
    /// Whether barriers were allowed to overtake by now.
    pub unaligned: bool,
    /// What belongs into the snapshot.
    pub in_flight: InFlight<B>,
}

/// A batch for the task to process.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delivery<B> {
    /// The edge's number.
    pub edge: usize,
    /// The records.
    pub batch: B,
    /// The channel whose sender may be waiting for the room that this made.
    pub freed: Option<usize>,
    overtakable: bool,
}

/// The input side of one task.
#[derive(Debug)]
pub struct Gate<B> {
    channels: Vec<Channel<B>>,
    /// What comes before all channels: restored records, or the rest of a batch.
    ahead: VecDeque<Replay<B>>,
    /// How many batches at the front of `ahead` a barrier may not overtake.
    pinned: usize,
    progress: Progress,
    capacity: Capacity,
    next_channel: usize,
    barrier: Option<Barrier>,
    started: Option<Duration>,
    /// Barriers up to this id are done with.
    settled: u64,
}

impl<B: Payload> Gate<B> {
    /// A gate with one channel per kind, which first replays what was `restored`.
    pub fn new(kinds: &[ChannelKind], capacity: Capacity, restored: InFlight<B>) -> Self {
        let mut progress = Progress::new(kinds);
        progress.valve.raise(restored.watermark);
        Self {
            channels: kinds.iter().map(|&kind| Channel::new(kind)).collect(),
            ahead: restored.replay.into(),
            pinned: 0,
            progress,
            capacity,
            next_channel: 0,
            barrier: None,
            started: None,
            settled: 0,
        }
    }

    /// Queues what a sender sent.
    pub fn push(&mut self, channel: usize, element: Element<B>) {
        if let Element::Barrier(barrier) = element {
            if barrier.id <= self.settled {
                return;
            }
            // Only one checkpoint runs at a time, so the earlier ones have been given up.
            self.abort(barrier.id - 1);
            self.barrier = Some(barrier);
        }
        self.channels[channel].push(element);
    }

    /// Whether the sender of `channel` may start new work.
    pub fn has_credit(&self, channel: usize) -> bool {
        self.channels[channel].has_credit(self.capacity)
    }

    /// Changes how much each channel holds.
    pub fn set_capacity(&mut self, capacity: Capacity) {
        self.capacity = capacity;
    }

    /// Forgets the checkpoints up to `id`, and unblocks the channels that wait for them.
    pub fn abort(&mut self, id: u64) {
        self.settled = self.settled.max(id);
        if self.barrier.take_if(|barrier| barrier.id <= id).is_some() {
            self.started = None;
            self.channels.iter_mut().for_each(Channel::remove_barrier);
        }
    }

    /// Takes all watermarks that no record is ahead of, and says whether to snapshot. A task calls
    /// this before each piece of work, also while it is backpressured.
    pub fn poll(&mut self, now: Duration) -> Option<Cut<B>> {
        self.take_signals();
        let barrier = self.barrier?;
        let overtaking = matches!(barrier.alignment, Alignment::OvertakeAt(at) if at <= now);
        if overtaking || self.channels.iter().any(Channel::is_at_barrier) {
            self.started.get_or_insert(now);
        }
        let ready = |channel: &Channel<B>| {
            channel.is_at_barrier()
                || (overtaking && channel.kind.overtakable && channel.has_barrier)
        };
        let clear_ahead = self.ahead.is_empty() || (overtaking && self.pinned == 0);
        if !clear_ahead || !self.channels.iter().all(ready) {
            return None;
        }
        let started = self.started.unwrap_or(now);
        let cut = Cut { barrier, started, unaligned: overtaking, in_flight: self.in_flight() };
        self.abort(barrier.id);
        Some(cut)
    }

    /// When [`Self::poll`] may answer differently although nothing was pushed or taken.
    pub fn deadline(&self, now: Duration) -> Option<Duration> {
        match self.barrier?.alignment {
            Alignment::OvertakeAt(at) if at > now => Some(at),
            _ => None,
        }
    }

    /// The next batch, from the channels in turn. The task has acted on [`Self::watermark`] since
    /// the last [`Self::poll`].
    pub fn take(&mut self) -> Option<Delivery<B>> {
        self.take_if(|_, _, _| true)
    }

    /// The next batch, if it has at most `records` and may be processed as one with the batch just
    /// `taken`. It never passes a watermark or a barrier.
    pub fn take_more(&mut self, taken: &Delivery<B>, records: usize) -> Option<Delivery<B>> {
        self.take_if(|edge, overtakable, batch| {
            (edge, overtakable) == (taken.edge, taken.overtakable) && batch.records() <= records
        })
    }

    /// Returns the unprocessed `parts` of the batch just taken, before the next [`Self::poll`].
    pub fn put_back(&mut self, taken: &Delivery<B>, parts: Vec<B>) {
        if !taken.overtakable {
            self.pinned += parts.len();
        }
        for batch in parts.into_iter().rev() {
            self.ahead.push_front(Replay::Batch { edge: taken.edge, batch });
        }
    }

    /// The combined watermark of the channels.
    pub fn watermark(&self) -> i64 {
        self.progress.valve.watermark()
    }

    /// Whether all channels that could move the watermark are idle.
    pub fn is_idle(&self) -> bool {
        self.progress.valve.is_idle()
    }

    /// Whether a `preload` input has yet to end.
    pub fn is_preloading(&self) -> bool {
        self.progress.preloading > 0
    }

    /// Whether every channel has ended, and all its records were taken.
    pub fn has_ended(&self) -> bool {
        self.progress.open == 0
    }

    /// `suits` is given a batch's edge, whether barriers may overtake it, and the batch.
    fn take_if(&mut self, suits: impl Fn(usize, bool, &B) -> bool) -> Option<Delivery<B>> {
        if !self.ahead.is_empty() {
            let overtakable = self.pinned == 0;
            let is_next = |step: &mut _| matches!(step, Replay::Batch { edge, batch } if suits(*edge, overtakable, batch));
            let Replay::Batch { edge, batch } = self.ahead.pop_front_if(is_next)? else {
                return None;
            };
            self.pinned = self.pinned.saturating_sub(1);
            return Some(Delivery { edge, batch, freed: None, overtakable });
        }
        let count = self.channels.len();
        let preloading = self.is_preloading();
        let index = (0..count).map(|step| (self.next_channel + step) % count).find(|&index| {
            let channel = &self.channels[index];
            matches!(channel.front(), Some(Element::Batch(_)))
                && (channel.kind.preload || !preloading)
        })?;
        let channel = &mut self.channels[index];
        let ChannelKind { edge, overtakable, .. } = channel.kind;
        if !matches!(channel.front(), Some(Element::Batch(batch)) if suits(edge, overtakable, batch))
        {
            return None;
        }
        self.next_channel = index + 1;
        let Element::Batch(batch) = channel.pop()? else { return None };
        let freed = channel.has_credit(self.capacity).then_some(index);
        Some(Delivery { edge, batch, freed, overtakable })
    }

    fn take_signals(&mut self) {
        while let Some(&Replay::Watermark(watermark)) = self.ahead.front() {
            self.progress.valve.raise(watermark);
            self.ahead.pop_front();
        }
        if !self.ahead.is_empty() {
            return;
        }
        for (index, channel) in self.channels.iter_mut().enumerate() {
            while let Some(element) = channel.front() {
                match element {
                    Element::Batch(_) => break,
                    Element::Barrier(barrier) if barrier.alignment != Alignment::Loose => break,
                    signal => self.progress.apply(index, channel.kind, signal),
                }
                channel.pop();
            }
        }
    }

    /// Copies what is ahead of the barriers, in an order in which the task could have taken it.
    fn in_flight(&self) -> InFlight<B> {
        let mut replay: Vec<_> = self.ahead.iter().cloned().collect();
        let mut progress = self.progress.clone();
        for (index, channel) in self.channels.iter().enumerate() {
            for element in channel.before_barrier() {
                let before = progress.valve.watermark();
                progress.apply(index, channel.kind, element);
                if let Element::Batch(batch) = element {
                    replay.push(Replay::Batch { edge: channel.kind.edge, batch: batch.clone() });
                } else if progress.valve.watermark() > before {
                    replay.push(Replay::Watermark(progress.valve.watermark()));
                }
            }
        }
        InFlight { watermark: self.watermark(), replay }
    }
}

/// How far the channels have come.
#[derive(Debug, Clone)]
struct Progress {
    valve: Valve,
    open: usize,
    preloading: usize,
}

impl Progress {
    fn new(kinds: &[ChannelKind]) -> Self {
        let mut valve = Valve::new(kinds.len());
        // With no timed channel at all, the watermark waits for the end of input.
        if kinds.iter().any(|kind| kind.timed) {
            let untimed = kinds.iter().enumerate().filter(|(_, kind)| !kind.timed);
            untimed.for_each(|(index, _)| valve.advance(index, END_OF_TIME));
        }
        let preloading = kinds.iter().filter(|kind| kind.preload).count();
        Self { valve, open: kinds.len(), preloading }
    }

    fn apply<B>(&mut self, channel: usize, kind: ChannelKind, element: &Element<B>) {
        match *element {
            Element::Watermark(watermark) => self.valve.advance(channel, watermark),
            Element::Idle => self.valve.set_idle(channel),
            Element::End => {
                self.valve.advance(channel, END_OF_TIME);
                self.open -= 1;
                self.preloading -= usize::from(kind.preload);
            }
            Element::Batch(_) | Element::Barrier(_) => {}
        }
    }
}
