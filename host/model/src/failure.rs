//! Why a running job cannot go on.

use std::fmt::Display;

/// An error of a running job: what failed and where, and whether a restart can help.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    message: String,
    transient: bool,
}

impl Failure {
    /// A failure that would recur, such as a bad record.
    pub fn permanent(message: impl Into<String>) -> Self {
        Self { message: message.into(), transient: false }
    }

    /// A failure that may pass, such as an outage.
    pub fn transient(message: impl Into<String>) -> Self {
        Self { message: message.into(), transient: true }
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
        Self { message: format!("{doing}: {error}"), transient: !lasting }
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
        self.transient
    }
}
