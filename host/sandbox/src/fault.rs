//! The ways in which a call fails, and the words for each limit.

use std::fmt::Display;
use std::time::Duration;

use bytesize::ByteSize;
use rillgate_model::Failure;

/// Why a call was undone. An import raises one to end the call at once.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    /// The guest returned a failure, so its instance is still sound.
    #[error("{message}")]
    Refused { message: String, row: Option<usize> },
    /// The guest trapped, or did what no call may do, however few its rows.
    #[error("{0}")]
    Trap(String),
    /// The call needed too much of something, and one with fewer rows may not.
    #[error("{1}")]
    Overrun(Resource, String),
    /// The host failed. No row is to blame.
    #[error(transparent)]
    Host(#[from] Failure),
}

/// What a call can run out of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Resource {
    Time,
    /// What an instance holds, also from earlier calls.
    Memory,
    /// The bytes that cross the boundary in one call.
    Traffic,
}

impl Fault {
    /// A broken rule of `wit/operator.wit`.
    pub(crate) fn misuse(mistake: impl Display) -> Self {
        Self::Trap(format!("the operator {mistake}"))
    }

    pub(crate) fn out_of_time(limit: Duration) -> Self {
        let limit = humantime::format_duration(limit);
        let message = format!(
            "the operator ran past the time limit of {limit} for one call; `limits.call` raises it"
        );
        Self::Overrun(Resource::Time, message)
    }

    pub(crate) fn out_of_memory(limit: usize) -> Self {
        Self::Overrun(Resource::Memory, past("grew past the memory limit", limit, "memory"))
    }

    pub(crate) fn read_too_much(limit: usize) -> Self {
        let deed = "asked for more state at once than fits the memory limit";
        Self::Overrun(Resource::Traffic, past(deed, limit, "memory"))
    }

    pub(crate) fn emitted_too_much(limit: usize) -> Self {
        let deed = "emitted more in one call than the output limit";
        Self::Overrun(Resource::Traffic, past(deed, limit, "output"))
    }

    pub(crate) fn wrote_too_much(limit: usize) -> Self {
        let deed = "wrote more state and timers in one call than the output limit";
        Self::Overrun(Resource::Traffic, past(deed, limit, "output"))
    }

    pub(crate) fn passed_too_much(limit: usize) -> Self {
        let deed = "handed the host more at once than the output limit";
        Self::Overrun(Resource::Traffic, past(deed, limit, "output"))
    }

    pub(crate) fn value_too_large(state: &str, bytes: usize, limit: usize) -> Self {
        let deed = format!("wrote {bytes} bytes to state `{state}`, past the state value limit");
        Self::Trap(past(&deed, limit, "state_value"))
    }

    /// Adds lines below the message.
    pub(crate) fn with_details(mut self, details: impl Iterator<Item = String>) -> Self {
        if let Self::Trap(message) | Self::Overrun(_, message) = &mut self {
            message.extend(details.map(|line| format!("\n{line}")));
        }
        self
    }
}

fn past(deed: &str, limit: usize, key: &str) -> String {
    format!("the operator {deed} of {}; `limits.{key}` raises it", size(limit))
}

/// A number of bytes, for a person.
pub(crate) fn size(bytes: usize) -> impl Display {
    ByteSize(bytes as u64).display().iec()
}
