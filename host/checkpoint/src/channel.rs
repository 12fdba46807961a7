//! The queue from one subtask to another.
//!
//! A push always succeeds, so that a call never waits halfway. What lies beyond the capacity is the
//! sender's overdraft: it starts no new work until the channel has credit again.

use std::collections::VecDeque;

use crate::Barrier;

/// Few records may pin a large buffer, so batches are counted too.
const MAX_QUEUED_ELEMENTS: usize = 64;

/// A batch, as far as the protocol cares.
pub trait Payload: Clone {
    /// The number of records.
    fn records(&self) -> usize;
    /// Their size.
    fn bytes(&self) -> usize;
}

/// What travels in a channel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Element<B> {
    /// Records.
    Batch(B),
    /// The sender's watermark, which also ends its idleness.
    Watermark(i64),
    /// The sender no longer holds the watermark back.
    Idle,
    /// A checkpoint's marker.
    Barrier(Barrier),
    /// Only barriers follow.
    End,
}

/// What a gate must know of a channel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChannelKind {
    /// The caller's number for the edge that the channel belongs to.
    pub edge: usize,
    /// Whether its records can be stored in flight and spread anew at a restore.
    pub overtakable: bool,
    /// Whether it holds the watermark back.
    pub timed: bool,
    /// Whether it is read to its end before the others.
    pub preload: bool,
}

/// How much one channel holds before its sender must wait.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Capacity {
    /// In records.
    pub records: usize,
    /// In bytes.
    pub bytes: usize,
}

#[derive(Debug)]
pub(crate) struct Channel<B> {
    pub(crate) kind: ChannelKind,
    /// Whether the barrier of the checkpoint at hand has been pushed.
    pub(crate) has_barrier: bool,
    queue: VecDeque<Element<B>>,
    records: usize,
    bytes: usize,
}

impl<B: Payload> Channel<B> {
    pub(crate) fn new(kind: ChannelKind) -> Self {
        Self { kind, has_barrier: false, queue: VecDeque::new(), records: 0, bytes: 0 }
    }

    pub(crate) fn has_credit(&self, capacity: Capacity) -> bool {
        self.records == 0
            || (self.records < capacity.records
                && self.bytes < capacity.bytes
                && self.queue.len() < MAX_QUEUED_ELEMENTS)
    }

    pub(crate) fn push(&mut self, element: Element<B>) {
        match &element {
            Element::Batch(batch) => {
                self.records += batch.records();
                self.bytes += batch.bytes();
            }
            // Watermarks need no credit, so they must not pile up behind a barrier.
            Element::Watermark(_) => {
                let outdated = |last: &mut _| matches!(last, Element::Watermark(_) | Element::Idle);
                while self.queue.pop_back_if(outdated).is_some() {}
            }
            Element::Barrier(_) => self.has_barrier = true,
            Element::Idle | Element::End => {}
        }
        self.queue.push_back(element);
    }

    pub(crate) fn front(&self) -> Option<&Element<B>> {
        self.queue.front()
    }

    pub(crate) fn pop(&mut self) -> Option<Element<B>> {
        let element = self.queue.pop_front()?;
        if let Element::Batch(batch) = &element {
            self.records -= batch.records();
            self.bytes -= batch.bytes();
        }
        Some(element)
    }

    /// What is queued ahead of the barrier. Nothing is, once a loose barrier has been let through.
    pub(crate) fn before_barrier(&self) -> impl Iterator<Item = &Element<B>> {
        let barrier = self.queue.iter().position(|element| matches!(element, Element::Barrier(_)));
        self.queue.iter().take(barrier.unwrap_or(0))
    }

    /// Whether all that was sent before the barrier has been taken.
    pub(crate) fn is_at_barrier(&self) -> bool {
        self.has_barrier && self.before_barrier().next().is_none()
    }

    pub(crate) fn remove_barrier(&mut self) {
        if std::mem::take(&mut self.has_barrier) {
            self.queue.retain(|element| !matches!(element, Element::Barrier(_)));
        }
    }
}
