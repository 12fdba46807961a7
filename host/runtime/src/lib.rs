//! Threads, tasks and a job's life cycle.
//!
//! A [`Program`] is a job with its components loaded and its edges checked. A [`Run`] carries it
//! through one attempt after another. Each attempt restores a snapshot, lays the nodes out as tasks
//! with one thread each, and coordinates their checkpoints until the job ends or fails.

mod attempt;
mod control;
mod inspect;
mod journal;
mod kill_points;
mod monitor;
mod program;
mod restore;
mod run;
mod snapshot;
mod task;
mod topology;
mod work_folder;

pub use control::Control;
pub use inspect::{
    KeyState, NodeSummary, SnapshotSummary, SplitSummary, Timer, inspect, inspect_key,
};
pub use journal::Observer;
pub use monitor::{
    CheckpointEntry, CheckpointKind, CheckpointStatus, Counts, NodeFigures, NodeReport, Progress,
    Report, Status, SubtaskFigures, Totals,
};
pub use program::Program;
pub use rillgate_sandbox::{Level, Sandbox};
pub use rillgate_storage::{Address, SnapshotKind};
pub use run::{Run, RunError, RunOptions, StartFrom, check};
