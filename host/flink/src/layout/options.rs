//! A job's `[checkpoints]`, `[restart]` and `[state]`, as Flink's options.

use std::collections::BTreeMap;
use std::time::Duration;

use rillgate_model::job::{CheckpointMode, Job, RestartStrategy};
use rillgate_model::key::DEFAULT_KEY_GROUPS;
use rillgate_model::settings::{JobError, Setting};
use rillgate_storage::Address;
use serde::Serialize;

use super::{refusal, uri};

/// Flink takes no shorter interval or timeout for checkpoints.
const LEAST_CHECKPOINT_TIME: Duration = Duration::from_millis(10);

#[derive(Default, Serialize)]
pub(super) struct Options {
    /// What the job's file says. It wins over Flink's configuration.
    stated: BTreeMap<String, String>,
    /// Rillgate's defaults, for where Flink's configuration is silent too.
    defaults: BTreeMap<String, String>,
}

impl Options {
    pub(super) fn of(job: &Job) -> Result<Self, JobError> {
        let mut options = Self::default();
        options.add_checkpoints(job)?;
        let is_stated = |path: &[&str]| find(job, path).is_some();
        for (name, value) in restart(job) {
            options.set(is_stated(&["restart"]), &format!("restart-strategy.{name}"), value);
        }
        let key_groups = job.key_groups.unwrap_or(DEFAULT_KEY_GROUPS);
        options.set(job.key_groups.is_some(), "pipeline.max-parallelism", key_groups);
        options.set(false, "state.backend.type", "rocksdb");
        if is_stated(&["state", "memory"]) {
            options.set(true, "state.backend.rocksdb.memory.fixed-per-slot", job.state.memory);
        }
        if let Some(dir) = &job.state.dir {
            options.set(true, "state.backend.rocksdb.localdir", dir.display());
        }
        Ok(options)
    }

    fn set(&mut self, is_stated: bool, name: &str, value: impl ToString) {
        let options = if is_stated { &mut self.stated } else { &mut self.defaults };
        options.insert(name.to_owned(), value.to_string());
    }

    fn add_checkpoints(&mut self, job: &Job) -> Result<(), JobError> {
        let settings = &job.checkpoints;
        let mut set = |key: &str, name: &str, value: &dyn ToString| {
            let is_stated = find(job, &["checkpoints", key]).is_some();
            self.set(is_stated, &format!("execution.checkpointing.{name}"), value.to_string());
        };
        // Beside the checkpoints of `rillgate run`, which Flink cannot read.
        set("dir", "dir", &uri(&location(job)?.join("flink")));
        set("interval", "interval", &ms(settings.interval.max(LEAST_CHECKPOINT_TIME)));
        set("timeout", "timeout", &ms(settings.timeout.max(LEAST_CHECKPOINT_TIME)));
        set("min_pause", "min-pause", &ms(settings.min_pause));
        set("retain", "num-retained", &settings.retain);
        let failures = settings.tolerable_failures.min(i32::MAX as u32);
        set("tolerable_failures", "tolerable-failed-checkpoints", &failures);

        let (mode, unaligned) = match settings.mode {
            CheckpointMode::Aligned => ("EXACTLY_ONCE", false),
            CheckpointMode::Unaligned | CheckpointMode::Auto => ("EXACTLY_ONCE", true),
            CheckpointMode::AtLeastOnce => ("AT_LEAST_ONCE", false),
        };
        set("mode", "mode", &mode);
        set("mode", "unaligned.enabled", &unaligned);
        let (key, patience) = match settings.mode {
            CheckpointMode::Auto => ("alignment_timeout", settings.alignment_timeout),
            _ => ("mode", Duration::ZERO),
        };
        set(key, "aligned-checkpoint-timeout", &ms(patience));

        self.set(false, "execution.checkpointing.incremental", true);
        let retention = "execution.checkpointing.externalized-checkpoint-retention";
        self.set(false, retention, "RETAIN_ON_CANCELLATION");
        Ok(())
    }
}

pub(super) fn location(job: &Job) -> Result<Address, JobError> {
    let Some(dir) = &job.checkpoints.dir else { return Ok(Address::Folder(job.default_folder())) };
    match Address::parse(dir.text()?, &dir.spot().document.folder) {
        Ok(Address::Memory { .. }) => Err(refusal(dir.spot(), "`checkpoints.dir = \"memory\"`")
            .help("name a folder that all machines share, or s3://bucket/prefix")),
        parsed => parsed.map_err(|error| dir.error(error.to_string())),
    }
}

fn restart(job: &Job) -> Vec<(&'static str, String)> {
    let count = |attempts: u32| attempts.min(i32::MAX as u32).to_string();
    let positive = |delay: Duration| ms(delay.max(Duration::from_millis(1)));
    match job.restart {
        RestartStrategy::None
        | RestartStrategy::Exponential { attempts: 0, .. }
        | RestartStrategy::FailureRate { attempts: 0, .. } => vec![("type", "none".to_owned())],
        RestartStrategy::Exponential { delay, max_delay, attempts } => {
            // Flink ends a row of failures by time alone. By then a checkpoint has had its turn.
            let calm = 2 * (max_delay.max(delay) + job.checkpoints.interval);
            vec![
                ("type", "exponential-delay".to_owned()),
                ("exponential-delay.initial-backoff", positive(delay)),
                ("exponential-delay.max-backoff", positive(max_delay.max(delay))),
                ("exponential-delay.backoff-multiplier", "2".to_owned()),
                ("exponential-delay.attempts-before-reset-backoff", count(attempts)),
                ("exponential-delay.reset-backoff-threshold", ms(calm)),
            ]
        }
        RestartStrategy::Fixed { delay, attempts } => vec![
            ("type", "fixed-delay".to_owned()),
            ("fixed-delay.delay", ms(delay)),
            ("fixed-delay.attempts", count(attempts)),
        ],
        RestartStrategy::FailureRate { delay, attempts, window } => vec![
            ("type", "failure-rate".to_owned()),
            ("failure-rate.delay", ms(delay)),
            ("failure-rate.max-failures-per-interval", count(attempts)),
            ("failure-rate.failure-rate-interval", ms(window)),
        ],
    }
}

fn find<'a>(job: &'a Job, path: &[&str]) -> Option<&'a Setting> {
    path.iter().try_fold(&job.definition, |setting, key| setting.member(key))
}

fn ms(duration: Duration) -> String {
    format!("{} ms", duration.as_millis())
}
