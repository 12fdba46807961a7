//! The settings and the faults of one attempt.

use std::time::Duration;

use fastrand::Rng;
use rillgate_checkpoint::Schedule;
use rillgate_model::job::CheckpointMode;

use crate::job::Job;

const MAX_PARALLELISM: usize = 4;

/// A timeout that only a deadlock can reach.
pub(crate) const PATIENT: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interruption {
    Crash,
    Stop,
    Drain,
}

#[derive(Debug)]
pub(crate) struct Plan {
    /// By node.
    pub(crate) parallelism: Vec<usize>,
    pub(crate) schedule: Schedule,
    /// The chance that a write or a commit fails.
    pub(crate) error_rate: f64,
    pub(crate) takes_savepoint: bool,
    pub(crate) interruption: Option<Interruption>,
    /// The interruption comes after this many durable checkpoints, and then this many turns.
    pub(crate) after: (u32, u32),
}

impl Plan {
    pub(crate) fn random(
        parallelism: Vec<usize>,
        troubled: bool,
        allows_repeats: bool,
        rng: &mut Rng,
    ) -> Self {
        let micros = Duration::from_micros;
        let mode = match rng.u8(..6) {
            _ if allows_repeats && rng.bool() => CheckpointMode::AtLeastOnce,
            0 => CheckpointMode::Aligned,
            1 | 2 => CheckpointMode::Auto,
            _ => CheckpointMode::Unaligned,
        };
        let impatient = troubled && rng.u8(..3) == 0;
        let schedule = Schedule {
            mode,
            interval: micros(if rng.bool() { rng.u64(1..40) } else { rng.u64(1..1_000) }),
            // Without a pause, checkpoints alone could keep a slow task busy for ever.
            min_pause: micros(if troubled { rng.u64(..30) } else { rng.u64(2_000..8_000) }),
            timeout: if impatient { micros(rng.u64(50..2_000)) } else { PATIENT },
            alignment_timeout: micros(rng.u64(..1_000)),
            tolerable_failures: rng.u32(..6),
        };
        let interruption = troubled.then(|| match rng.u8(..40) {
            0 => Interruption::Drain,
            1..7 => Interruption::Stop,
            _ => Interruption::Crash,
        });
        Self {
            parallelism,
            schedule,
            error_rate: if troubled && rng.bool() { 0.25 } else { 0.0 },
            takes_savepoint: rng.u8(..5) == 0,
            interruption,
            after: (rng.u32(..3), if rng.bool() { rng.u32(..10) } else { rng.u32(..300) }),
        }
    }
}

pub(crate) fn first_parallelism(job: &Job, rng: &mut Rng) -> Vec<usize> {
    vec![rng.usize(1..=MAX_PARALLELISM); job.nodes.len()]
}

/// Changes no node, one, or all. Only nodes of equal parallelism have forward edges.
pub(crate) fn rescale(parallelism: &mut [usize], rng: &mut Rng) {
    match rng.u8(..6) {
        0 => {}
        1 | 2 => parallelism.fill(rng.usize(1..=MAX_PARALLELISM)),
        3 | 4 => parallelism[rng.usize(..parallelism.len())] = rng.usize(1..=MAX_PARALLELISM),
        _ => parallelism.fill_with(|| rng.usize(1..=MAX_PARALLELISM)),
    }
}
