//! The loop of the runtime's tasks, cut into turns wherever another thread could come between.

use std::collections::VecDeque;
use std::time::Duration;

use rillgate_checkpoint::{Capacity, Cut, Element};
use rillgate_model::time::NO_TIME;

use crate::coverage::Event;
use crate::job::Role;
use crate::layout::{Exchange, Transport};
use crate::operator::State;
use crate::record::{Batch, Record};
use crate::snapshot::Part;
use crate::source::Reader;
use crate::world::{Report, World};

/// The gate as it was at the start of a step.
#[derive(Clone, Copy)]
struct Inflow {
    watermark: i64,
    idle: bool,
    ended: bool,
    deadline: Duration,
}

pub(crate) struct Task {
    pub(crate) reader: Option<Reader>,
    /// Unless its bell rings before.
    pub(crate) asleep_until: Option<Duration>,
    number: usize,
    node: usize,
    state: State,
    exchanges: Vec<Exchange>,
    /// A sink's output since the last barrier.
    written: Vec<Record>,
    /// What it is still sending: each a task, its channel and the element.
    sending: VecDeque<(usize, usize, Element<Batch>)>,
    /// What it reports after that.
    reporting: Vec<Report>,
    /// Set between a poll and its step.
    inflow: Option<Inflow>,
    /// The watermark and the idleness that its receivers last heard.
    announced: (i64, bool),
    ready: bool,
    resting: bool,
    /// Restored records that it has yet to process.
    pub(crate) replaying: usize,
}

impl Task {
    pub(crate) fn new(number: usize, node: usize, state: State, exchanges: Vec<Exchange>) -> Self {
        Self {
            reader: None,
            asleep_until: None,
            number,
            node,
            state,
            exchanges,
            written: Vec::new(),
            sending: VecDeque::new(),
            reporting: Vec::new(),
            inflow: None,
            announced: (NO_TIME, false),
            ready: false,
            resting: false,
            replaying: 0,
        }
    }

    pub(crate) fn turn(&mut self, world: &mut World) {
        if self.sending.is_empty() {
            match self.inflow.take() {
                Some(inflow) => self.step(inflow, world),
                None => self.poll(world),
            }
        }
        let count = self.sending.len();
        let sent = if world.rng.u8(..4) == 0 { world.rng.usize(..=count) } else { count };
        for (task, channel, element) in self.sending.drain(..sent) {
            world.mailboxes[task].push(channel, element);
        }
        if self.sending.is_empty() {
            world.reports.extend(self.reporting.drain(..));
        }
    }

    fn poll(&mut self, world: &mut World) {
        let gate = &mut world.mailboxes[self.number].gate;
        if world.rng.u8(..8) == 0 {
            gate.set_capacity(Capacity { records: world.rng.usize(..10), bytes: 70 });
        }
        let cut = gate.poll(world.now);
        let inflow = Inflow {
            watermark: gate.watermark(),
            idle: gate.is_idle(),
            ended: gate.has_ended(),
            deadline: gate.deadline(world.now).unwrap_or(Duration::MAX),
        };
        if !self.ready && !gate.is_preloading() {
            self.ready = true;
            world.reports.push_back(Report::Ready);
        }
        if let Some(cut) = cut {
            self.resting |= cut.barrier.halts;
            self.snapshot(cut, world);
        } else if self.resting {
            self.asleep_until = Some(inflow.deadline);
        } else if !self.has_credit(world) {
            world.events.note(Event::Backpressure);
            self.asleep_until = Some(inflow.deadline);
        } else {
            self.inflow = Some(inflow);
        }
    }

    fn has_credit(&self, world: &mut World) -> bool {
        let mut receivers = self.exchanges.iter().flat_map(|exchange| &exchange.receivers);
        receivers.all(|&(task, channel)| world.mailboxes[task].ask_credit(channel))
    }

    fn step(&mut self, inflow: Inflow, world: &mut World) {
        let most = world.rng.usize(1..=5);
        if let Some(reader) = &mut self.reader {
            if reader.has_ended() || world.draining {
                return self.end();
            }
            let records = reader.read(most, world);
            let (watermark, idle) = (reader.valve.watermark(), reader.valve.is_idle());
            self.emit(records, world);
            self.announce(watermark, idle);
        } else if self.state.has_due_timer(inflow.watermark) {
            let records = self.state.fire(inflow.watermark, most, world);
            self.emit(records, world);
        } else if inflow.ended {
            self.end();
        } else {
            world.events.note_if(inflow.idle, Event::IdleTask);
            self.announce(inflow.watermark, inflow.idle);
            self.process_next(inflow, most, world);
        }
    }

    fn process_next(&mut self, inflow: Inflow, most: usize, world: &mut World) {
        let Some(delivery) = world.take(self.number) else {
            self.asleep_until = Some(inflow.deadline);
            return;
        };
        let edge = &world.job.edges[delivery.edge];
        let (taken, rest) = delivery.batch.0.split_at(most.min(delivery.batch.0.len()));
        self.replaying = self.replaying.saturating_sub(taken.len());
        let process = |&record: &Record| self.state.process(edge, record, inflow.watermark, world);
        let records = taken.iter().filter_map(process).collect();
        self.emit(records, world);
        if !rest.is_empty() {
            let halves = rest.chunks(rest.len().div_ceil(2)).map(|half| Batch(half.to_vec()));
            world.mailboxes[self.number].gate.put_back(&delivery, halves.collect());
            world.events.note(Event::BatchPutBack);
        }
    }

    fn snapshot(&mut self, cut: Cut<Batch>, world: &mut World) {
        self.signal(&Element::Barrier(cut.barrier));
        if !self.written.is_empty() {
            let records = std::mem::take(&mut self.written);
            self.reporting.push(Report::Prepared { checkpoint: cut.barrier.id, records });
        }
        let watermark = cut.in_flight.watermark;
        world.events.note_if(self.replaying > 0, Event::SnapshotDuringReplay);
        world.events.note_if(self.state.has_due_timer(watermark), Event::SnapshotBetweenTimers);
        let mut state = self.state.clone();
        state.reached = state.reached.map(|reached| reached.max(watermark));
        let positions = self.reader.iter().flat_map(|reader| reader.positions.clone()).collect();
        let part = Box::new(Part { node: self.node, cut, positions, state });
        self.reporting.push(Report::Taken { task: self.number, part });
    }

    fn end(&mut self) {
        self.resting = true;
        self.signal(&Element::End);
        self.reporting.push(Report::Ended);
    }

    fn announce(&mut self, watermark: i64, idle: bool) {
        let (last, was_idle) = std::mem::replace(&mut self.announced, (watermark, idle));
        let moved = watermark > last;
        if moved || (was_idle && !idle) {
            self.signal(&Element::Watermark(watermark));
        }
        if idle && (moved || !was_idle) {
            self.signal(&Element::Idle);
        }
    }

    fn signal(&mut self, element: &Element<Batch>) {
        let receivers = self.exchanges.iter().flat_map(|exchange| &exchange.receivers);
        self.sending.extend(receivers.map(|&(task, channel)| (task, channel, element.clone())));
    }

    fn emit(&mut self, records: Vec<Record>, world: &World) {
        if world.job.nodes[self.node] == Role::Sink || records.is_empty() {
            return self.written.extend(records);
        }
        for Exchange { edge, transport, receivers, turn } in &mut self.exchanges {
            let field = world.job.edges[*edge].field();
            let mut batch =
                Batch(records.iter().map(|record| record.along(*edge, field)).collect());
            let shares = match *transport {
                Transport::Keyed { field } => batch.by_key(field, receivers.len()),
                Transport::RoundRobin => {
                    batch.0.iter_mut().for_each(|record| record.in_order = false);
                    *turn = (*turn + 1) % receivers.len();
                    vec![(*turn, batch)]
                }
                _ => vec![batch; receivers.len()].into_iter().enumerate().collect(),
            };
            for (receiver, share) in shares {
                let (task, channel) = receivers[receiver];
                self.sending.push_back((task, channel, Element::Batch(share)));
            }
        }
    }
}
