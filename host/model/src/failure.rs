//! Why a running job cannot go on.

use std::fmt::Display;

/// An error of a running job: what failed and where, and whether a restart can help.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    message: String,
    outlook: Outlook,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outlook {
    Permanent,
    Transient,
    Outage,
}

impl Failure {
    /// A failure that would recur, such as a bad record.
    pub fn permanent(message: impl Into<String>) -> Self {
        Self { message: message.into(), outlook: Outlook::Permanent }
    }

    /// A failure that may pass.
    pub fn transient(message: impl Into<String>) -> Self {
        Self { message: message.into(), outlook: Outlook::Transient }
    }

    /// The broker or the store of a source or a sink does not answer. That passes, however late.
    pub fn outage(message: impl Into<String>) -> Self {
        Self { message: message.into(), outlook: Outlook::Outage }
    }

    /// An I/O error while `doing` something, such as "cannot write out/part-1".
    pub fn io(doing: impl Display, error: &std::io::Error) -> Self {
        use std::io::ErrorKind::{
            FileTooLarge, IsADirectory, NotADirectory, NotFound, PermissionDenied, QuotaExceeded,
            ReadOnlyFilesystem, StorageFull,
        };
        // These wait for a person, so restarting would only hide them.
        let lasting = matches!(
            error.kind(),
            NotFound
                | PermissionDenied
                | IsADirectory
                | NotADirectory
                | ReadOnlyFilesystem
                | StorageFull
                | QuotaExceeded
                | FileTooLarge
        );
        let outlook = if lasting { Outlook::Permanent } else { Outlook::Transient };
        Self { message: format!("{doing}: {error}"), outlook }
    }

    /// The same failure, with the place where it happened in front.
    pub fn within(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// The same failure in other words.
    pub fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { message: reword(&self.message), ..self }
    }

    /// Whether a restart from the latest checkpoint can help.
    pub fn is_transient(&self) -> bool {
        self.outlook != Outlook::Permanent
    }

    /// Whether it is an [outage](Self::outage).
    pub fn is_outage(&self) -> bool {
        self.outlook == Outlook::Outage
    }
}
