//! The sending side of an edge that leaves its task.

use std::sync::Arc;

use rillgate_checkpoint::Element;
use rillgate_model::key::KeyGroups;
use rillgate_model::{Parsed, Projection};

use super::{Mailbox, Parcel};
use crate::topology::Transport;

pub(super) struct Exchange {
    transport: Transport,
    key_groups: KeyGroups,
    mailboxes: Arc<[Mailbox]>,
    /// Each a task and its channel.
    receivers: Vec<(usize, usize)>,
    /// By receiver: whether its channel had no credit when last seen.
    overdrawn: Vec<bool>,
    turn: usize,
}

impl Exchange {
    pub(super) fn new(
        transport: Transport,
        key_groups: KeyGroups,
        mailboxes: Arc<[Mailbox]>,
        receivers: Vec<(usize, usize)>,
        subtask: usize,
    ) -> Self {
        let overdrawn = vec![false; receivers.len()];
        Self { transport, key_groups, mailboxes, receivers, overdrawn, turn: subtask }
    }

    /// Among how many receivers one call's records are divided.
    pub(super) fn fan_out(&self) -> usize {
        if self.transport == Transport::Keyed { self.receivers.len() } else { 1 }
    }

    pub(super) fn send(&mut self, projection: &Projection, parsed: &Parsed, rows: &[u32]) {
        let count = self.receivers.len();
        let parcel = |batch| Element::Batch(Parcel::new(batch));
        match self.transport {
            Transport::Keyed => {
                for (receiver, batch) in projection.by_key(parsed, rows, self.key_groups, count) {
                    self.push(receiver, parcel(batch));
                }
            }
            Transport::RoundRobin => {
                self.turn = (self.turn + 1) % count;
                self.push(self.turn, parcel(projection.whole(parsed, rows)));
            }
            _ => self.send_to_all(&parcel(projection.whole(parsed, rows))),
        }
    }

    pub(super) fn send_to_all(&mut self, element: &Element<Parcel>) {
        (0..self.receivers.len()).for_each(|receiver| self.push(receiver, element.clone()));
    }

    /// Whether every channel has room. If not, the task is woken when the first full one does.
    pub(super) fn has_credit(&mut self) -> bool {
        self.receivers.iter().zip(&mut self.overdrawn).all(|(&(task, channel), overdrawn)| {
            *overdrawn = *overdrawn && !self.mailboxes[task].ask_credit(channel);
            !*overdrawn
        })
    }

    fn push(&mut self, receiver: usize, element: Element<Parcel>) {
        let (task, channel) = self.receivers[receiver];
        self.overdrawn[receiver] = !self.mailboxes[task].push(channel, element);
    }
}
