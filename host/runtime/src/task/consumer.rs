//! One step of a task that is fed by channels: timers first, then the watermark, then records.

use std::time::Duration;

use rillgate_checkpoint::Element;
use rillgate_model::Failure;
use rillgate_model::state::Clock;
use rillgate_model::time::{END_OF_TIME, NO_TIME};

use super::stage::Stage;
use super::{Context, INDEFINITELY, Inflow, Parcel, Step};
use crate::clock::wall_clock;

/// The wall clock may be set while a task sleeps, so it looks at least this often.
const LONGEST_TIMER_WAIT_MS: i64 = 1000;

/// Timers that fire for so long after the end of input may well never stop.
const LONG_ENDING: Duration = Duration::from_secs(30);

pub(super) struct Consumer<'a> {
    context: &'a Context,
    task: usize,
    announced: Announced,
    /// When to warn of timers that still fire, once the input has ended.
    warn_at: Option<Duration>,
}

/// What a task's receivers last heard of its watermark.
pub(super) struct Announced {
    watermark: i64,
    idle: bool,
}

impl Announced {
    pub(super) fn new() -> Self {
        Self { watermark: NO_TIME, idle: false }
    }

    /// Passes on what has changed.
    pub(super) fn update(&mut self, head: &mut Stage, watermark: i64, idle: bool) {
        let moved = watermark > self.watermark;
        if moved || (self.idle && !idle) {
            head.signal(&Element::Watermark(watermark));
        }
        if idle && (moved || !self.idle) {
            head.signal(&Element::Idle);
        }
        *self = Self { watermark, idle };
    }
}

impl<'a> Consumer<'a> {
    pub(super) fn new(context: &'a Context, task: usize) -> Self {
        Self { context, task, announced: Announced::new(), warn_at: None }
    }

    pub(super) fn step(
        &mut self,
        head: &mut Stage,
        most: usize,
        inflow: Inflow,
    ) -> Result<Step, Failure> {
        head.watermark = inflow.watermark;
        // An input without time may outlast the last watermark, and a timer for the end awaits it.
        let due = if inflow.ended { END_OF_TIME } else { inflow.watermark.min(END_OF_TIME - 1) };
        let fired = fire_due(head, Clock::Event, due, most)?;
        if fired > 0 {
            if inflow.ended {
                self.watch_ending(head);
            }
            return Ok(Step::Worked(fired));
        }
        if inflow.ended {
            // The final watermark waits for these, so that what they emit is not late.
            head.with_state(|state| {
                state.refuse_timers(Clock::Processing);
                Ok(())
            })?;
            let fired = fire_due(head, Clock::Processing, END_OF_TIME, most)?;
            return Ok(if fired > 0 { Step::Worked(fired) } else { Step::Ended });
        }
        let awaits_end = due < inflow.watermark && next_timer(head, Clock::Event)?.is_some();
        let passed = if awaits_end { self.announced.watermark } else { inflow.watermark };
        self.announced.update(head, passed, inflow.idle);
        // Both in one step, so that neither can starve the other.
        let now = wall_clock();
        let handled =
            fire_due(head, Clock::Processing, now, most)? + self.process_next(head, most)?;
        if handled > 0 {
            return Ok(Step::Worked(handled));
        }
        Ok(Step::Wait(next_timer(head, Clock::Processing)?.map_or(INDEFINITELY, |time| {
            Duration::from_millis(time.saturating_sub(now).clamp(0, LONGEST_TIMER_WAIT_MS) as u64)
        })))
    }

    fn watch_ending(&mut self, head: &Stage) {
        let now = self.context.now();
        if now > *self.warn_at.get_or_insert(now + LONG_ENDING) {
            self.warn_at = Some(Duration::MAX);
            self.context.journal.warn(format!(
                "{} still fires timers {LONG_ENDING:?} after the end of its input. If each timer \
                 sets another, the job never ends: set none once the watermark is the greatest time",
                head.title
            ));
        }
    }

    /// Processes about `most` records of the next batch, and leaves its rest in the gate.
    fn process_next(&mut self, head: &mut Stage, most: usize) -> Result<usize, Failure> {
        let mailboxes = &self.context.mailboxes;
        let Some(delivery) = mailboxes[self.task].take(most, mailboxes) else { return Ok(0) };
        let batch = &*delivery.batch.batch;
        let input = self.context.program.edges[delivery.edge].input;
        let done = if batch.len() > 2 * most {
            head.process(input, &batch.slice(0..most), 0)?
        } else {
            head.process(input, batch, 0)?
        };
        if done < batch.len() {
            // Halves cost little to cut again, and do not fix a step that is still growing.
            let middle = done + (batch.len() - done) / 2;
            let halves =
                [done..middle, middle..batch.len()].into_iter().filter(|rows| !rows.is_empty());
            let rest = halves.map(|rows| Parcel::new(batch.slice(rows))).collect();
            mailboxes[self.task].gate().put_back(&delivery, rest);
        }
        Ok(done)
    }
}

fn next_timer(head: &mut Stage, clock: Clock) -> Result<Option<i64>, Failure> {
    Ok(head.with_state(|state| state.next_timer(clock))?.flatten())
}

/// Fires up to `most` timers that are due at `time`, and returns how many.
fn fire_due(head: &mut Stage, clock: Clock, time: i64, most: usize) -> Result<usize, Failure> {
    let due = head.with_state(|state| match state.next_timer(clock)? {
        Some(next) if next <= time => state.pop_due(clock, time, most).map(Some),
        _ => Ok(None),
    })?;
    let Some((keys, times)) = due.flatten() else { return Ok(0) };
    head.fire(clock, &keys, &times).map(|()| times.len())
}
