//! One error type, which tells the caller whether trying again can help.

use std::io::{self, ErrorKind};

use rillgate_model::Failure;

use bytesize::ByteSize;

use crate::envelope::FORMAT;

/// The result of a storage call.
pub type Result<T, E = StorageError> = std::result::Result<T, E>;

/// A storage failure. Its message names the file and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}{advice}")]
pub struct StorageError {
    cause: Box<Cause>,
    advice: String,
    in_doubt: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("`{text}` is not a folder, s3://bucket/prefix or \"memory\": {why}")]
    BadAddress { text: String, why: String },
    #[error("cannot {action} {file}: {why}")]
    Io { action: &'static str, file: String, why: String, transient: bool },
    #[error("{file} is missing")]
    Missing { file: String },
    #[error("{file} is damaged: {why}")]
    Corrupt { file: String, why: String },
    #[error(
        "{file} has format version {version}, and this Rillgate reads up to version {FORMAT}; \
         a newer Rillgate can read it"
    )]
    NewerFormat { file: String, version: u64 },
    #[error("the record of which checkpoint in {location} is the latest was lost ({why})")]
    LostHead { location: String, why: String },
    #[error(
        "{location} is in use by {owner}; stop that job, or give this one its own `checkpoints.dir`"
    )]
    Owned { location: String, owner: String },
    #[error("another process has taken over {location}, so this one can commit nothing more")]
    Fenced { location: String },
    #[error("attempt {attempt} has been replaced by a later one")]
    Superseded { attempt: u64 },
    #[error("checkpoint {id} is no longer in progress")]
    NotPending { id: u64 },
    #[error(
        "checkpoints need more than the {} that they may take in memory; \
         set `checkpoints.dir` to a folder or to S3", ByteSize(*.limit)
    )]
    MemoryFull { limit: u64 },
    #[error("{0}")]
    Refused(String),
}

impl StorageError {
    /// Whether a retry or a restart can help, as after an outage.
    pub fn is_transient(&self) -> bool {
        matches!(*self.cause, Cause::Io { transient: true, .. } | Cause::NotPending { .. })
    }

    /// Whether an S3 server does not answer, or answers only with failures of its own.
    pub fn is_outage(&self) -> bool {
        matches!(&*self.cause, Cause::Io { transient: true, file, .. } if file.starts_with("s3://"))
    }

    /// Whether another process, or a later attempt of this one, has taken over the location.
    pub fn is_fenced(&self) -> bool {
        matches!(*self.cause, Cause::Fenced { .. } | Cause::Superseded { .. })
    }

    /// Whether the failed call may have taken effect all the same. A checkpoint that is in doubt
    /// must not be committed, yet the next attempt may resume from it.
    pub fn is_in_doubt(&self) -> bool {
        self.in_doubt
    }

    pub(crate) fn is_missing(&self) -> bool {
        matches!(*self.cause, Cause::Missing { .. })
    }

    pub(crate) fn is_newer_format(&self) -> bool {
        matches!(*self.cause, Cause::NewerFormat { .. })
    }

    /// Whether what is stored is at fault, rather than the way to it.
    pub(crate) fn is_unreadable(&self) -> bool {
        self.is_missing()
            || self.is_newer_format()
            || matches!(*self.cause, Cause::Corrupt { .. } | Cause::LostHead { .. })
    }

    pub(crate) fn in_doubt(self) -> StorageError {
        StorageError { in_doubt: true, ..self }
    }

    /// Adds a sentence, in place of any that was added before.
    pub(crate) fn advise(self, advice: &str) -> StorageError {
        StorageError { advice: format!(". {advice}"), ..self }
    }

    pub(crate) fn refused(why: String) -> StorageError {
        Cause::Refused(why).into()
    }

    pub(crate) fn corrupt(file: &str, why: impl ToString) -> StorageError {
        Cause::Corrupt { file: file.into(), why: why.to_string() }.into()
    }

    /// Describes an I/O error, unless it only carries a `StorageError` out of a reader.
    pub(crate) fn io(action: &'static str, file: impl ToString, error: io::Error) -> StorageError {
        error.downcast().unwrap_or_else(|error| {
            let transient = !matches!(
                error.kind(),
                ErrorKind::PermissionDenied
                    | ErrorKind::ReadOnlyFilesystem
                    | ErrorKind::InvalidInput
                    | ErrorKind::InvalidFilename
                    | ErrorKind::AlreadyExists
                    | ErrorKind::NotADirectory
                    | ErrorKind::IsADirectory
                    | ErrorKind::Unsupported
                    | ErrorKind::StorageFull
                    | ErrorKind::QuotaExceeded
                    | ErrorKind::FileTooLarge
            );
            Cause::Io { action, file: file.to_string(), why: error.to_string(), transient }.into()
        })
    }
}

impl From<Cause> for StorageError {
    fn from(cause: Cause) -> StorageError {
        StorageError { cause: Box::new(cause), advice: String::new(), in_doubt: false }
    }
}

impl From<StorageError> for Failure {
    fn from(error: StorageError) -> Failure {
        if error.is_outage() {
            Failure::outage(error.to_string())
        } else if error.is_transient() {
            Failure::transient(error.to_string())
        } else {
            Failure::permanent(error.to_string())
        }
    }
}
