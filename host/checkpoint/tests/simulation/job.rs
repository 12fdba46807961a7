//! A random graph and its input.

use fastrand::Rng;
use rillgate_model::time::NO_TIME;

use crate::coverage::{Event, Events};
use crate::record::{Id, KEYS, Record};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Source,
    /// Notes keyed and broadcast records in its state, and passes on all but the latter. If it
    /// `holds`, a keyed record waits in its state for the watermark, as in a window.
    Operator {
        holds: bool,
    },
    Sink,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spread {
    Any,
    Keyed { field: usize },
    RoundRobin,
    Broadcast,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Edge {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) spread: Spread,
    pub(crate) preload: bool,
}

impl Edge {
    pub(crate) fn field(&self) -> Option<usize> {
        match self.spread {
            Spread::Keyed { field } => Some(field),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Split {
    pub(crate) source: usize,
    pub(crate) records: Vec<Record>,
    /// By the number of records read.
    pub(crate) watermarks: Vec<i64>,
    pub(crate) may_idle: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Job {
    /// Each after all that feed it.
    pub(crate) nodes: Vec<Role>,
    /// In the order of their receivers.
    pub(crate) edges: Vec<Edge>,
    pub(crate) splits: Vec<Split>,
    /// One bit per source with event time.
    timed: u32,
    /// By node: one bit per source that it descends from.
    origins: Vec<u32>,
}

impl Job {
    pub(crate) fn random(rng: &mut Rng) -> Self {
        let mut job = Self::default();
        let idles = rng.u8(..4) == 0;
        for _ in 0..rng.usize(1..=3) {
            job.add_source(idles, rng);
        }
        for _ in 0..rng.usize(..=3) {
            let earlier = job.nodes.len();
            let first = if rng.bool() { earlier - 1 } else { rng.usize(..earlier) };
            let second = rng.bool().then(|| rng.usize(..earlier));
            let role = Role::Operator { holds: rng.u8(..3) == 0 };
            job.add_node(role, [first].into_iter().chain(second).collect(), rng);
        }
        let senders = job.nodes.len();
        let unread = (0..senders).filter(|&node| job.edges_from(node).next().is_none());
        job.add_node(Role::Sink, unread.collect(), rng);
        if rng.u8(..3) == 0 {
            job.add_node(Role::Sink, vec![rng.usize(..senders)], rng);
        }
        if !job.preloads_can_end() {
            job.edges.iter_mut().for_each(|edge| edge.preload = false);
        }
        job
    }

    pub(crate) fn edges_from(&self, node: usize) -> impl Iterator<Item = (usize, &Edge)> {
        self.edges.iter().enumerate().filter(move |(_, edge)| edge.from == node)
    }

    pub(crate) fn edges_into(&self, node: usize) -> impl Iterator<Item = (usize, &Edge)> {
        self.edges.iter().enumerate().filter(move |(_, edge)| edge.to == node)
    }

    pub(crate) fn is_keyed(&self, node: usize) -> bool {
        self.edges_into(node).any(|(_, edge)| edge.field().is_some())
    }

    pub(crate) fn is_timed(&self, node: usize) -> bool {
        self.origins[node] & self.timed != 0
    }

    pub(crate) fn may_idle(&self) -> bool {
        self.splits.iter().any(|split| split.may_idle)
    }

    pub(crate) fn features(&self) -> Events {
        let mut events = Events::default();
        for node in 0..self.nodes.len() {
            let inherited = self.edges_into(node).map(|(_, e)| self.origins[e.from].count_ones());
            events
                .note_if(inherited.sum::<u32>() > self.origins[node].count_ones(), Event::Diamond);
            events.note_if(self.edges_from(node).count() > 1, Event::FanOut);
            events.note_if(self.edges_into(node).count() > 1, Event::Merge);
        }
        events.note_if(self.edges.iter().any(|edge| edge.preload), Event::Preload);
        events
    }

    fn add_source(&mut self, idles: bool, rng: &mut Rng) {
        let source = self.nodes.len();
        let timed = rng.u8(..5) > 0;
        // A short source ends while the others go on.
        let longest = if rng.u8(..4) == 0 { 4 } else { 110 };
        for _ in 0..rng.usize(1..=3) {
            let may_idle = idles && timed && rng.bool();
            let mut split = Split { source, records: vec![], watermarks: vec![NO_TIME], may_idle };
            let (mut clock, max_delay) = (rng.i64(0..40), rng.i64(0..6));
            for position in 0..rng.usize(..=longest) {
                clock += rng.i64(0..4);
                let time = if timed { clock - rng.i64(0..6) } else { NO_TIME };
                let watermark = split.watermarks[position];
                split.watermarks.push(watermark.max(time.saturating_sub(max_delay + 1)));
                split.records.push(Record {
                    id: Id { path: 0, split: self.splits.len(), position },
                    time,
                    keys: [rng.usize(..KEYS), rng.usize(..KEYS)],
                    routed_by: 0,
                    in_order: true,
                    punctual: time > watermark && !may_idle,
                    came_late: false,
                });
            }
            self.splits.push(split);
        }
        self.nodes.push(Role::Source);
        self.origins.push(1 << source);
        self.timed |= u32::from(timed) << source;
    }

    fn add_node(&mut self, role: Role, senders: Vec<usize>, rng: &mut Rng) {
        self.origins.push(senders.iter().fold(0, |all, &from| all | self.origins[from]));
        for (input, from) in senders.into_iter().enumerate() {
            let is_side_input = input > 0 && role != Role::Sink;
            let spread = match rng.u8(..8) {
                _ if is_side_input && rng.u8(..3) == 0 => Spread::Broadcast,
                0..3 => Spread::Keyed { field: 0 },
                3 => Spread::Keyed { field: 1 },
                4 => Spread::RoundRobin,
                _ => Spread::Any,
            };
            let preload = is_side_input && rng.bool();
            self.edges.push(Edge { from, to: self.nodes.len(), spread, preload });
        }
        self.nodes.push(role);
    }

    /// The rule by which the runtime refuses a job: some preload must always be free to go on.
    fn preloads_can_end(&self) -> bool {
        let mut waiting: Vec<&Edge> = self.edges.iter().filter(|edge| edge.preload).collect();
        for _ in 0..waiting.len() {
            let beside = waiting.iter().flat_map(|edge| self.edges_into(edge.to));
            let held_up = beside.filter(|(_, edge)| !edge.preload);
            let stalled = held_up.fold(0, |all, (_, edge)| all | self.origins[edge.from]);
            waiting.retain(|edge| self.origins[edge.from] & stalled != 0);
        }
        waiting.is_empty()
    }
}
