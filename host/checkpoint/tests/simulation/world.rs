//! What the tasks and the driver of one attempt share.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;
use rillgate_checkpoint::{Delivery, Element, Gate};

use crate::coverage::{Event, Events};
use crate::job::Job;
use crate::record::{Batch, Record};
use crate::snapshot::Part;

pub(crate) struct World<'a> {
    pub(crate) job: &'a Job,
    pub(crate) rng: Rng,
    pub(crate) events: &'a mut Events,
    pub(crate) now: Duration,
    /// By task.
    pub(crate) mailboxes: Vec<Mailbox>,
    pub(crate) reports: VecDeque<Report>,
    pub(crate) draining: bool,
    /// Whether an at-least-once snapshot was restored, now or earlier.
    pub(crate) may_repeat: bool,
}

/// From a task to the driver.
pub(crate) enum Report {
    Ready,
    Ended,
    Prepared { checkpoint: u64, records: Vec<Record> },
    Taken { task: usize, part: Box<Part> },
}

/// A gate, and the bell without which its task sleeps on. A missed ring is a deadlock here too.
pub(crate) struct Mailbox {
    pub(crate) gate: Gate<Batch>,
    pub(crate) rung: bool,
    /// By channel: the sending task, and whether it waits for credit.
    senders: Vec<(usize, bool)>,
}

impl Mailbox {
    pub(crate) fn new(gate: Gate<Batch>, senders: Vec<usize>) -> Self {
        Self { gate, rung: false, senders: senders.into_iter().map(|task| (task, false)).collect() }
    }

    pub(crate) fn push(&mut self, channel: usize, element: Element<Batch>) {
        self.gate.push(channel, element);
        self.rung = true;
    }

    /// Whether a channel has credit. If not, its sender is woken when it does.
    pub(crate) fn ask_credit(&mut self, channel: usize) -> bool {
        let has_credit = self.gate.has_credit(channel);
        self.senders[channel].1 = !has_credit;
        has_credit
    }
}

impl World<'_> {
    /// Takes a task's next batch, and sometimes merges further ones into it.
    pub(crate) fn take(&mut self, task: usize) -> Option<Delivery<Batch>> {
        let mut delivery = self.mailboxes[task].gate.take()?;
        self.wake_sender(task, &delivery);
        while let Some(more) = self.mailboxes[task].gate.take_more(&delivery, self.rng.usize(..3)) {
            self.wake_sender(task, &more);
            delivery.batch.0.extend(more.batch.0);
            self.events.note(Event::BatchesMerged);
        }
        Some(delivery)
    }

    fn wake_sender(&mut self, task: usize, delivery: &Delivery<Batch>) {
        let mailbox = &mut self.mailboxes[task];
        if let Some(channel) = delivery.freed
            && std::mem::take(&mut mailbox.senders[channel].1)
        {
            let (sender, _) = mailbox.senders[channel];
            self.mailboxes[sender].rung = true;
        }
    }

    /// A moment up to `micros` from now. Once in a while a thread stalls for much longer.
    pub(crate) fn soon(&mut self, micros: u64) -> Duration {
        let most = if self.rng.u8(..50) == 0 { 300 } else { micros };
        self.now + Duration::from_micros(self.rng.u64(1..=most))
    }
}
