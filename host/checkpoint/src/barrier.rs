//! The marker that cuts every channel into a before and an after.

use std::time::Duration;

/// One checkpoint's marker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Barrier {
    /// The checkpoint's id.
    pub id: u64,
    /// When it was triggered.
    pub triggered: Duration,
    /// How it passes records.
    pub alignment: Alignment,
    /// Whether each task does no more work after it.
    pub halts: bool,
}

/// How a barrier passes the records queued ahead of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Alignment {
    /// It waits its turn, and then blocks its channel until all channels are that far.
    Aligned,
    /// Aligned until this moment; from then on it overtakes.
    OvertakeAt(Duration),
    /// It waits its turn and blocks nothing.
    Loose,
}
