//! Named moments at which a test can have the process killed.
//!
//! `RILLGATE_KILL_AT=metadata:3` raises SIGKILL the third time that the point `metadata` is reached.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Debug, Clone, Copy)]
pub(crate) enum KillPoint {
    /// A task has taken its part of a snapshot, and others may not have.
    Barrier,
    /// All parts are stored, and the metadata is not.
    Snapshot,
    /// The metadata is durable, and nothing is committed.
    Metadata,
    /// One sink has committed.
    Commit,
    /// One sink has recovered, at the start of an attempt.
    Recovery,
    /// A savepoint is whole, and whoever asked for it has not heard.
    Savepoint,
}

static ARMED: LazyLock<Option<(String, AtomicU64)>> = LazyLock::new(|| {
    let setting = std::env::var("RILLGATE_KILL_AT").ok()?;
    let (name, count) = setting.split_once(':').unwrap_or((&setting, "1"));
    Some((name.to_owned(), AtomicU64::new(count.parse().ok()?)))
});

impl KillPoint {
    pub(crate) fn reach(self) {
        if let Some((name, remaining)) = &*ARMED
            && name.eq_ignore_ascii_case(&format!("{self:?}"))
            && remaining.fetch_sub(1, Ordering::SeqCst) == 1
        {
            signal_hook::low_level::raise(signal_hook::consts::SIGKILL).ok();
        }
    }
}
