//! `roll`: how long output gathers before it becomes files.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use rillgate_model::settings::{JobError, Setting};

use super::Waiting;

/// Each checkpoint lists all the spools that wait.
const MAX_WAITING: usize = 10_000;

/// So that a file stays within the 78 GiB of an upload, with room for a format that swells.
const MAX_SIZE: u64 = 16 << 30;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Roll {
    /// Of one subtask's records, before they are encoded.
    pub(crate) size: u64,
    pub(crate) age: Duration,
}

impl Default for Roll {
    fn default() -> Self {
        Self { size: 1 << 30, age: Duration::from_secs(3600) }
    }
}

impl Roll {
    pub(crate) fn read(setting: &Setting) -> Result<Self, JobError> {
        let (table, default) = (setting.table(&["size", "age"])?, Self::default());
        Ok(Self {
            size: table.read("size", |size| size.size(1 << 10..=MAX_SIZE))?.unwrap_or(default.size),
            age: table.read("age", Setting::positive_duration)?.unwrap_or(default.age),
        })
    }

    pub(crate) fn is_due(self, waiting: &[Waiting]) -> bool {
        let (now, mut by_subtask) = (Timestamp::now().as_millisecond(), HashMap::<_, u64>::new());
        waiting.len() >= MAX_WAITING
            || waiting.iter().any(|Waiting { note, .. }| {
                let bytes = by_subtask.entry(note.part.subtask).or_default();
                *bytes += note.bytes;
                // A clock that was set back must not hold the output up.
                let age = Duration::from_millis(now.abs_diff(note.since));
                *bytes >= self.size || age >= self.age || note.crowded
            })
    }
}
