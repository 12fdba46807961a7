//! Threads, tasks and a job's life cycle.
//!
//! A [`Program`] is a job with its components loaded and its edges checked. A [`Run`] carries it
//! through one attempt after another. Each attempt restores a snapshot, lays the nodes out as tasks
//! with one thread each, and coordinates their checkpoints until the job ends or fails.

mod attempt;
mod clock;
mod control;
mod inspect;
mod intakes;
mod journal;
mod kill_points;
mod monitor;
mod program;
mod rehearsal;
mod restore;
mod run;
mod signature;
mod snapshot;
mod task;
mod topology;
mod work_folder;

pub use control::{Answer, Control};
pub use inspect::{
    Extent, KeyState, NodeSummary, SnapshotSummary, SplitSummary, Timer, inspect, inspect_key,
};
pub use journal::Observer;
pub use monitor::{
    Bottleneck, CheckpointDetail, CheckpointEntry, CheckpointKind, CheckpointStatus, Counts,
    EdgeStatus, EventTime, Figures, Graph, Lag, NodeFigures, NodeReport, NodeStatus, Overall,
    Progress, Rates, Report, Sampled, Status, SubtaskFigures, SubtaskStatus, Totals,
    WatermarkHolder,
};
pub use program::{Outline, Program, Surroundings, read_component};
pub use rehearsal::{Effects, Rehearsal, Rehearse};
pub use rillgate_connectors::KAFKA_FILE_PROPERTIES;
pub use rillgate_sandbox::{Code, Compiler, Level, MAX_COMPONENT_BYTES};
pub use rillgate_storage::{Address, SnapshotKind};
pub use run::{Run, RunError, RunOptions, StartFrom, check, check_quickly, save_latest};
pub use topology::Transport;
