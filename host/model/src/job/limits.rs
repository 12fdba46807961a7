//! What one instance of an operator may use.

use std::time::Duration;

use crate::settings::{JobError, Setting};

/// An operator's `limits`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Bytes of memory per instance.
    pub memory: usize,
    /// The time of one call.
    pub call: Duration,
    /// Bytes of output per call; also, apart from that, bytes of state and timers written.
    pub output: usize,
    /// Bytes of one state value, list item or map entry.
    pub state_value: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 256 << 20,
            call: Duration::from_secs(10),
            output: 64 << 20,
            state_value: 16 << 20,
        }
    }
}

impl Limits {
    pub(super) fn read(setting: &Setting) -> Result<Self, JobError> {
        let table = setting.table(&["memory", "call", "output", "state_value"])?;
        let default = Self::default();
        let size = |key, most: u64, default: usize| {
            let given = table.read(key, |size| size.size(1 << 10..=most))?;
            Ok::<_, JobError>(given.map_or(default, |bytes| bytes as usize))
        };
        Ok(Self {
            memory: size("memory", 4 << 30, default.memory)?,
            call: table.read("call", Setting::positive_duration)?.unwrap_or(default.call),
            output: size("output", 1 << 30, default.output)?,
            state_value: size("state_value", 256 << 20, default.state_value)?,
        })
    }
}
