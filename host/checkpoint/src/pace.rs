//! Sizes batches and queues by time, so that a barrier never waits long behind them.

use std::time::Duration;

use crate::Capacity;

/// How long one piece of a task's work should take. An unaligned barrier waits this long.
const STEP: Duration = Duration::from_millis(2);

/// How long a task should need for its full queues. An aligned barrier waits this long.
const QUEUE: Duration = Duration::from_millis(20);

const MAX_STEP_RECORDS: usize = 4096;
const MAX_QUEUE_BYTES: usize = 16 << 20;

/// How much of the past each new observation keeps.
const MEMORY: f64 = 0.8;

/// Steps grow beyond [`STEP`] until what they cost regardless of their size is at most this share.
const FIXED_SHARE: f64 = 1.0 / 3.0;

/// Only steps of different sizes show that cost, so once in this many a tiny step is doubled.
const PROBE_INTERVAL: u32 = 16;
const TINY_STEP: usize = 8;

/// A task's recent speed.
#[derive(Debug, Clone)]
pub struct Pace {
    records: f64,
    busy: f64,
    /// Busy or backpressured; never idle.
    engaged: f64,
    /// Among how many receivers a step's output is shared.
    fan_out: f64,
    /// The seconds that a step takes whatever its size. Noise can make this negative.
    fixed_cost: f64,
    /// The records and the seconds of the last step.
    last: Option<(f64, f64)>,
    observations: u32,
    step: usize,
}

impl Pace {
    /// The pace of a task that has done nothing yet, and so starts with small steps.
    pub fn new(fan_out: usize) -> Self {
        Self {
            records: 0.0,
            busy: 0.0,
            engaged: 0.0,
            fan_out: fan_out.clamp(1, 8) as f64,
            fixed_cost: 0.0,
            last: None,
            observations: 0,
            step: 1,
        }
    }

    /// Notes a step of `records` that took `busy`, after waiting `backpressured` for credit.
    pub fn observe(&mut self, records: usize, busy: Duration, backpressured: Duration) {
        self.learn_fixed_cost((records as f64, busy.as_secs_f64()));
        self.records = self.records * MEMORY + records as f64;
        self.busy = self.busy * MEMORY + busy.as_secs_f64();
        self.engaged = self.engaged * MEMORY + (busy + backpressured).as_secs_f64();
        let seconds_per_step = self.busy.max(self.engaged / self.fan_out);
        let fitting = self.records_in(STEP, seconds_per_step);
        self.step = fitting.clamp(1, (2 * self.step).min(MAX_STEP_RECORDS));
        self.observations = self.observations.wrapping_add(1);
        if self.step <= TINY_STEP && self.observations.is_multiple_of(PROBE_INTERVAL) {
            self.step *= 2;
        }
    }

    /// How many records or timers the next step should take.
    pub fn step(&self) -> usize {
        self.step
    }

    /// How much each of the task's `channels` should hold.
    pub fn capacity(&self, channels: usize) -> Capacity {
        let records = self.records_in(QUEUE, self.engaged).min(32 * self.step);
        Capacity { records: records / channels, bytes: MAX_QUEUE_BYTES / channels }
    }

    fn records_in(&self, time: Duration, seconds_observed: f64) -> usize {
        let stretch = (self.fixed_cost / FIXED_SHARE / STEP.as_secs_f64()).max(1.0);
        (stretch * time.as_secs_f64() * self.records / seconds_observed.max(1e-9)) as usize
    }

    /// Follows the line through this step and the last to a step of no records.
    fn learn_fixed_cost(&mut self, step: (f64, f64)) {
        let Some(last) = self.last.replace(step) else { return };
        let ((few, short), (many, long)) =
            if step.0 < last.0 { (step, last) } else { (last, step) };
        if many > 1.5 * few {
            let bound = short.min(long);
            let estimate = ((short * many - long * few) / (many - few)).clamp(-bound, bound);
            self.fixed_cost = self.fixed_cost * MEMORY + estimate * (1.0 - MEMORY);
        }
    }
}
