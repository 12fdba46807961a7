//! A job's tasks and channels for one attempt, by the rules of the runtime's topology.

use rillgate_checkpoint::{Capacity, ChannelKind, Gate, InFlight};

use crate::coverage::{Event, Events};
use crate::job::{Job, Spread};
use crate::record::Batch;
use crate::world::Mailbox;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Transport {
    Forward,
    Keyed { field: usize },
    RoundRobin,
    Broadcast,
}

/// The sending side of an edge, in one task.
pub(crate) struct Exchange {
    pub(crate) edge: usize,
    pub(crate) transport: Transport,
    /// Each a task and its channel.
    pub(crate) receivers: Vec<(usize, usize)>,
    pub(crate) turn: usize,
}

pub(crate) struct Layout<'a> {
    job: &'a Job,
    parallelism: &'a [usize],
}

impl<'a> Layout<'a> {
    pub(crate) fn new(job: &'a Job, parallelism: &'a [usize], events: &mut Events) -> Self {
        let layout = Self { job, parallelism };
        for edge in 0..job.edges.len() {
            events.note(match layout.transport(edge) {
                Transport::Forward => Event::ForwardEdge,
                Transport::Keyed { .. } => Event::KeyedEdge,
                Transport::RoundRobin => Event::RoundRobinEdge,
                Transport::Broadcast => Event::BroadcastEdge,
            });
        }
        layout
    }

    /// A source gets one channel, on which the driver sends barriers.
    pub(crate) fn mailbox(&self, node: usize, subtask: usize, input: InFlight<Batch>) -> Mailbox {
        let (mut kinds, senders): (Vec<_>, _) = self.channels(node, subtask).into_iter().unzip();
        if kinds.is_empty() {
            kinds.push(ChannelKind { edge: 0, overtakable: false, timed: false, preload: false });
        }
        Mailbox::new(Gate::new(&kinds, Capacity { records: 0, bytes: 0 }, input), senders)
    }

    pub(crate) fn exchanges(&self, node: usize, subtask: usize) -> Vec<Exchange> {
        let sender = self.task_of(node, subtask);
        let exchanges = self.job.edges_from(node).map(|(number, edge)| {
            let receivers = (0..self.parallelism[edge.to]).filter_map(|receiver| {
                let channels = self.channels(edge.to, receiver);
                let own = |(kind, from): &(ChannelKind, _)| kind.edge == number && *from == sender;
                Some((self.task_of(edge.to, receiver), channels.iter().position(own)?))
            });
            let (transport, receivers) = (self.transport(number), receivers.collect());
            Exchange { edge: number, transport, receivers, turn: subtask }
        });
        exchanges.collect()
    }

    fn task_of(&self, node: usize, subtask: usize) -> usize {
        self.parallelism[..node].iter().sum::<usize>() + subtask
    }

    fn transport(&self, edge: usize) -> Transport {
        let edge = &self.job.edges[edge];
        let matched = self.parallelism[edge.from] == self.parallelism[edge.to];
        match edge.spread {
            Spread::Keyed { field } => Transport::Keyed { field },
            Spread::Broadcast => Transport::Broadcast,
            Spread::Any if matched && !self.job.is_keyed(edge.to) => Transport::Forward,
            Spread::Any | Spread::RoundRobin => Transport::RoundRobin,
        }
    }

    /// The channels into a subtask, each with its sending task.
    fn channels(&self, node: usize, subtask: usize) -> Vec<(ChannelKind, usize)> {
        let mut channels = Vec::new();
        for (number, edge) in self.job.edges_into(node) {
            let transport = self.transport(number);
            let kind = ChannelKind {
                edge: number,
                overtakable: matches!(transport, Transport::Keyed { .. } | Transport::RoundRobin),
                timed: self.job.is_timed(edge.from),
                preload: edge.preload,
            };
            let senders = match transport {
                Transport::Forward => subtask..subtask + 1,
                _ => 0..self.parallelism[edge.from],
            };
            channels.extend(senders.map(|sender| (kind, self.task_of(edge.from, sender))));
        }
        channels
    }
}
