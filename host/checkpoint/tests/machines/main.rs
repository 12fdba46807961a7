//! The rules of each state machine that the simulation cannot judge from a job's output.

mod coordinator;
mod gate;
mod pace;
mod restarts;
mod valve;

use std::time::Duration;

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}
