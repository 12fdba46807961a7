//! The `[checkpoints]` and `[restart]` tables.

use std::time::Duration;

use crate::settings::{JobError, Setting, Table};

/// How barriers pass records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckpointMode {
    /// Barriers wait their turn, and a task waits for all of them.
    Aligned,
    /// Barriers overtake, and the records in flight are stored.
    Unaligned,
    /// Aligned until `alignment_timeout`, then unaligned.
    Auto,
    /// Barriers wait their turn and block nothing, so records may repeat after a restore.
    AtLeastOnce,
}

/// When, how and where checkpoints are taken.
#[derive(Debug, Clone)]
pub struct CheckpointSettings {
    /// A folder, an S3 address or `memory`, if not the default.
    pub dir: Option<Setting>,
    /// The most bytes that `memory` holds, if not the default.
    pub memory_limit: Option<u64>,
    /// The time from one trigger to the next.
    pub interval: Duration,
    /// How barriers pass records.
    pub mode: CheckpointMode,
    /// How long after its trigger an `auto` checkpoint turns unaligned.
    pub alignment_timeout: Duration,
    /// How many checkpoints are kept.
    pub retain: usize,
    /// How long after its trigger a checkpoint is given up.
    pub timeout: Duration,
    /// The least time from the end of one checkpoint to the next trigger.
    pub min_pause: Duration,
    /// How many checkpoints in a row may fail before the job does.
    pub tolerable_failures: u32,
}

impl CheckpointSettings {
    pub(super) fn read(setting: Option<&Setting>) -> Result<Self, JobError> {
        let table = Optional::new(
            setting,
            &[
                "dir",
                "memory_limit",
                "interval",
                "mode",
                "alignment_timeout",
                "retain",
                "timeout",
                "min_pause",
                "tolerable_failures",
            ],
        )?;
        let modes = [
            ("aligned", CheckpointMode::Aligned),
            ("unaligned", CheckpointMode::Unaligned),
            ("auto", CheckpointMode::Auto),
            ("at-least-once", CheckpointMode::AtLeastOnce),
        ];
        let seconds = Duration::from_secs;
        Ok(Self {
            dir: table.or("dir", None, |dir| dir.path().map(|_| Some(dir.clone())))?,
            memory_limit: table.or("memory_limit", None, |n| n.size(1..=1 << 40).map(Some))?,
            interval: table.or("interval", seconds(5), Setting::positive_duration)?,
            mode: table.or("mode", CheckpointMode::Auto, |mode| mode.choice(&modes))?,
            alignment_timeout: table.or("alignment_timeout", seconds(1), Setting::duration)?,
            retain: table.or("retain", 3, |count| count.integer(1..=10_000))? as usize,
            timeout: table.or("timeout", seconds(600), Setting::positive_duration)?,
            min_pause: table.or("min_pause", Duration::ZERO, Setting::duration)?,
            tolerable_failures: table.or("tolerable_failures", 10, count)?,
        })
    }
}

/// Whether and when a job restarts after a failure that may pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RestartStrategy {
    /// The job fails.
    None,
    /// The delay doubles with each failure in a row; a completed checkpoint ends the row.
    Exponential {
        /// The first delay.
        delay: Duration,
        /// The longest delay.
        max_delay: Duration,
        /// The most restarts in a row.
        attempts: u32,
    },
    /// The same delay each time.
    Fixed {
        /// The delay.
        delay: Duration,
        /// The most restarts in all.
        attempts: u32,
    },
    /// The same delay each time, unless failures come too thickly.
    FailureRate {
        /// The delay.
        delay: Duration,
        /// The most restarts within `window`.
        attempts: u32,
        /// The stretch of time in which failures are counted.
        window: Duration,
    },
}

impl RestartStrategy {
    pub(super) fn read(setting: Option<&Setting>) -> Result<Self, JobError> {
        let table =
            Optional::new(setting, &["strategy", "delay", "max_delay", "attempts", "window"])?;
        let delay = table.or("delay", Duration::from_secs(1), Setting::duration)?;
        let max_delay =
            table.or("max_delay", delay.max(Duration::from_secs(60)), Setting::duration)?;
        let window = table.or("window", Duration::from_secs(300), Setting::positive_duration)?;
        let attempts = table.or("attempts", 10, count)?;
        let exponential = Self::Exponential { delay, max_delay, attempts };
        table.or("strategy", exponential, |strategy| {
            strategy.choice(&[
                ("exponential", exponential),
                ("fixed", Self::Fixed { delay, attempts }),
                ("failure-rate", Self::FailureRate { delay, attempts, window }),
                ("none", Self::None),
            ])
        })
    }
}

fn count(setting: &Setting) -> Result<u32, JobError> {
    setting.integer(0..=u32::MAX.into()).map(|count| count as u32)
}

/// A table that may be left out, as may each of its keys.
struct Optional<'a>(Option<Table<'a>>);

impl<'a> Optional<'a> {
    fn new(setting: Option<&'a Setting>, keys: &[&str]) -> Result<Self, JobError> {
        setting.map(|setting| setting.table(keys)).transpose().map(Self)
    }

    fn or<T>(
        &self,
        key: &str,
        default: T,
        read: impl FnOnce(&'a Setting) -> Result<T, JobError>,
    ) -> Result<T, JobError> {
        self.0.and_then(|table| table.get(key)).map_or(Ok(default), read)
    }
}
