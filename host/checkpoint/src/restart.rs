//! Whether and when a job restarts after a failure that may pass.

use std::collections::VecDeque;
use std::time::Duration;

use rillgate_model::job::RestartStrategy;

/// Applies a restart strategy to a job's failures.
#[derive(Debug)]
pub struct Restarts {
    strategy: RestartStrategy,
    /// When the failures that still count happened.
    failures: VecDeque<Duration>,
    outages_in_a_row: u32,
}

impl Restarts {
    /// For a job that has not failed yet.
    pub fn new(strategy: RestartStrategy) -> Self {
        Self { strategy, failures: VecDeque::new(), outages_in_a_row: 0 }
    }

    /// [`Self::after_failure`] for an outage, which the exponential strategy sits out.
    pub fn after_outage(&mut self, now: Duration, progressed: bool) -> Option<Duration> {
        let RestartStrategy::Exponential { delay, max_delay, attempts: 1.. } = self.strategy else {
            return self.after_failure(now, progressed);
        };
        if progressed {
            *self = Self::new(self.strategy);
        }
        let factor = 2_u32.saturating_pow(self.outages_in_a_row);
        self.outages_in_a_row = self.outages_in_a_row.saturating_add(1);
        Some(delay.saturating_mul(factor).min(max_delay))
    }

    /// Notes a failure, and returns the delay before the restart, or `None` to give up.
    /// `progressed` says whether the failed attempt completed a checkpoint.
    pub fn after_failure(&mut self, now: Duration, progressed: bool) -> Option<Duration> {
        let (delay, attempts) = match self.strategy {
            RestartStrategy::None => return None,
            RestartStrategy::Fixed { delay, attempts } => (delay, attempts),
            RestartStrategy::FailureRate { delay, attempts, window } => {
                self.failures.retain(|&at| at + window > now);
                (delay, attempts)
            }
            RestartStrategy::Exponential { delay, max_delay, attempts } => {
                if progressed {
                    *self = Self::new(self.strategy);
                }
                let factor = 2_u32.saturating_pow(self.failures.len() as u32);
                (delay.saturating_mul(factor).min(max_delay), attempts)
            }
        };
        self.failures.push_back(now);
        (self.failures.len() <= attempts as usize).then_some(delay)
    }
}
