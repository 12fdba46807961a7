//! The wall clock.

use std::time::SystemTime;

/// Milliseconds since the Unix epoch.
pub(crate) fn wall_clock() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}
