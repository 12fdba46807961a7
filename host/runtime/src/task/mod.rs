//! A task: one thread that runs one chain.
//!
//! It works in short steps and looks for a barrier before each. It waits only here, between steps,
//! so it snapshots on time also while it is backpressured.

mod backlog;
mod chain;
mod consumer;
mod context;
mod exchange;
mod mailbox;
mod outlet;
mod source;
mod stage;

use std::time::{Duration, Instant};

pub(crate) use backlog::Backlog;
use consumer::Consumer;
pub(crate) use context::{Context, Flags, Message, Part};
pub(crate) use mailbox::{Mailbox, Parcel};
use rillgate_checkpoint::{Cut, Element, Pace};
use rillgate_model::Failure;
use rillgate_model::state::StateStore;
use source::Reader;
pub(crate) use source::{Roster, SourcePlan};
use stage::{Stage, Work};

use crate::clock::wall_clock;
use crate::control::KeyQuery;
use crate::inspect::{Extent, read_key};
use crate::kill_points::KillPoint;
use crate::monitor::{Meter, Stopwatch};
use crate::topology::TaskId;

/// A wait that only the bell is meant to end.
pub(crate) const INDEFINITELY: Duration = Duration::from_secs(3600);

/// How long a busy task keeps back output that may be seen at once.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);

/// How long a source waits before it looks at the sinks' backlog again.
const BACKLOG_PAUSE: Duration = Duration::from_millis(10);

/// What came of one step.
enum Step {
    /// It handled this many records or timers.
    Worked(usize),
    /// There is nothing to do for this long, unless the bell rings.
    Wait(Duration),
    /// The sinks must catch up first.
    Blocked,
    /// The input has ended, and all that followed from it has been sent.
    Ended,
}

/// The gate as it was at the start of a step.
#[derive(Clone, Copy)]
struct Inflow {
    watermark: i64,
    idle: bool,
    ended: bool,
    preloading: bool,
}

enum Feed<'a> {
    Source(Box<Reader<'a>>),
    Channels(Consumer<'a>),
}

struct Task<'a> {
    context: &'a Context,
    number: usize,
    feed: Feed<'a>,
    head: Stage,
    pace: Pace,
    flushed: Duration,
}

/// Runs a task until its attempt is cancelled or it fails. A source brings its `plan`.
pub(crate) fn run(
    context: &Context,
    number: usize,
    plan: Option<SourcePlan>,
) -> Result<(), Failure> {
    let TaskId { head: node, subtask } = context.topology.tasks[number];
    let mut head = chain::build(context, node, subtask)?;
    let feed = match (context.program.source(node), plan) {
        (Some(source), Some(plan)) => {
            Feed::Source(Box::new(Reader::new(context, source, plan, subtask, &mut head)))
        }
        _ => Feed::Channels(Consumer::new(context, number)),
    };
    let mut fan_out = 1;
    head.all_exchanges(&mut |exchange| {
        fan_out = fan_out.max(exchange.fan_out());
        true
    });
    context.report(Message::Opened);
    Task { context, number, feed, head, pace: Pace::new(fan_out), flushed: Duration::ZERO }.work()
}

impl Task<'_> {
    fn work(&mut self) -> Result<(), Failure> {
        let mailbox = &self.context.mailboxes[self.number];
        let (mut ready, mut resting) = (false, false);
        let mut backpressured = Duration::ZERO;
        while !self.context.is_cancelled() {
            let now = self.context.now();
            let (cut, deadline, inflow) = {
                let mut gate = mailbox.gate();
                gate.set_capacity(self.pace.capacity(mailbox.channels()));
                let cut = gate.poll(now);
                let inflow = Inflow {
                    watermark: gate.watermark(),
                    idle: gate.is_idle(),
                    ended: gate.has_ended(),
                    preloading: gate.is_preloading(),
                };
                (cut, gate.deadline(now).map_or(INDEFINITELY, |at| at - now), inflow)
            };
            if !ready && !inflow.preloading {
                ready = true;
                self.context.report(Message::Ready);
            }
            if let Some(query) = mailbox.next_query() {
                self.answer(&query);
                mailbox.ring();
            }
            if now > self.flushed + FLUSH_INTERVAL {
                self.flush()?;
            }
            if let Some(cut) = cut {
                resting |= cut.barrier.halts;
                self.snapshot(cut, now)?;
            } else if resting {
                self.idle(deadline, |meter| &meter.starved)?;
            } else if !self.head.all_exchanges(&mut |exchange| exchange.has_credit()) {
                let patience = match &mut self.feed {
                    Feed::Source(reader) => reader.watch_lag(&self.head).min(deadline),
                    Feed::Channels(_) => deadline,
                };
                backpressured += self.idle(patience, |meter| &meter.backpressured)?;
            } else {
                let start = Instant::now();
                match self.step(inflow)? {
                    Step::Worked(0) => {}
                    Step::Worked(records) => {
                        self.pace.observe(
                            records,
                            start.elapsed(),
                            std::mem::take(&mut backpressured),
                        );
                    }
                    Step::Wait(time) => {
                        self.idle(time.min(deadline), |meter| &meter.starved).map(drop)?
                    }
                    Step::Blocked => {
                        self.idle(BACKLOG_PAUSE.min(deadline), |meter| &meter.backpressured)?;
                    }
                    Step::Ended => {
                        resting = true;
                        self.head.signal(&Element::End);
                        self.context.report(Message::Ended);
                    }
                }
            }
        }
        Ok(())
    }

    fn step(&mut self, inflow: Inflow) -> Result<Step, Failure> {
        match &mut self.feed {
            Feed::Source(reader) => reader.step(&mut self.head, self.pace.step()),
            Feed::Channels(consumer) => consumer.step(&mut self.head, self.pace.step(), inflow),
        }
    }

    /// Waits for the bell, for at most `time`, and returns how long that took.
    fn idle(&mut self, time: Duration, why: fn(&Meter) -> &Stopwatch) -> Result<Duration, Failure> {
        self.flush()?;
        Ok(why(&self.head.meter).time(|| self.context.mailboxes[self.number].wait(time)))
    }

    fn answer(&mut self, KeyQuery { node, key, reply }: &KeyQuery) {
        let program = &self.context.program;
        let Some(operator) = program.operator(*node) else { return };
        let (name, states) = (&program.node(*node).name, &operator.description.states);
        let found = self.head.with_state(|state| {
            state.set_now(wall_clock());
            read_key(state, name, states, key, Extent::GLANCE)
        });
        found.transpose().into_iter().for_each(|found| reply.send(found));
    }

    fn flush(&mut self) -> Result<(), Failure> {
        self.flushed = self.context.now();
        self.head.each_stage(&mut |stage| match &mut stage.work {
            Work::Sink(writer) => writer.flush(),
            _ => Ok(()),
        })
    }

    /// Takes the task's part of a snapshot. The state is uploaded in the background.
    fn snapshot(&mut self, cut: Cut<Parcel>, now: Duration) -> Result<(), Failure> {
        let (context, task, checkpoint) = (self.context, self.number, cut.barrier.id);
        self.head.signal(&Element::Barrier(cut.barrier));
        let mut counts = Vec::new();
        self.head.each_stage(&mut |stage| {
            counts.push((stage.node, stage.meter.counts()));
            if let Work::Sink(writer) = &mut stage.work
                && let Some(commit) = writer.prepare()?
            {
                context.report(Message::Prepared { checkpoint, node: stage.node, commit });
            }
            Ok(())
        })?;
        let splits = match &self.feed {
            Feed::Source(reader) => reader.positions(),
            Feed::Channels(_) => Vec::new(),
        };

        let TaskId { head, subtask } = context.topology.tasks[task];
        let name = format!("{}-{subtask}", context.program.node(head).name);
        let reports = context.reports.clone();
        let stored = move |state| drop(reports.send(Message::Stored { checkpoint, task, state }));
        let awaits_state = self.head.with_state(|state| {
            // Also a subtask without input must let its state expire.
            state.set_now(wall_clock());
            state.snapshot(
                &context.attempt,
                &name,
                checkpoint,
                context.last_completed(),
                Box::new(stored),
            )
        })?;
        let part = Part { cut, sync_began: now, sync_ended: context.now(), splits, counts };
        context.report(Message::Taken {
            task,
            part: Box::new(part),
            awaits_state: awaits_state.is_some(),
        });
        KillPoint::Barrier.reach();
        Ok(())
    }
}
