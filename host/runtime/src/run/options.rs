//! How a run begins and ends, and why it may not.

use rillgate_connectors::Unfit;
use rillgate_model::Failure;
use rillgate_model::job::Job;
use rillgate_model::settings::JobError;
use rillgate_storage::{Address, StorageError};

/// What a run starts from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum StartFrom {
    /// The job's latest checkpoint, if it has one.
    #[default]
    Latest,
    /// Nothing.
    Fresh,
    /// A retained checkpoint or a savepoint.
    Snapshot(Address),
}

/// What a run is told besides its job.
#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    /// What it starts from.
    pub start: StartFrom,
    /// The nodes, or single states as `node.state`, whose stored data is discarded.
    pub drop_state: Vec<String>,
    /// Where to write a savepoint when it stops or finishes.
    pub savepoint: Option<Address>,
}

/// Why a run, or a check, did not succeed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum RunError {
    /// The job or the options are wrong, or do not fit the snapshot.
    #[error(transparent)]
    Refused(#[from] JobError),
    /// Something failed on the way.
    #[error(transparent)]
    Failed(#[from] Failure),
}

impl From<Unfit> for RunError {
    fn from(unfit: Unfit) -> Self {
        match unfit {
            Unfit::Job(error) => Self::Refused(error),
            Unfit::Failed(failure) => Self::Failed(failure),
        }
    }
}

impl From<StorageError> for RunError {
    fn from(error: StorageError) -> Self {
        Self::Failed(error.into())
    }
}

impl RunError {
    /// For a failure at an address that the user gave.
    pub(crate) fn of_argument(error: StorageError) -> Self {
        if error.is_transient() { error.into() } else { JobError::new(error.to_string()).into() }
    }

    /// The same error without the job's secrets.
    pub fn redact(self, job: &Job) -> Self {
        match self {
            Self::Refused(error) => Self::Refused(job.redact_error(error)),
            Self::Failed(failure) => Self::Failed(failure.reworded(|text| job.redact(text))),
        }
    }
}
