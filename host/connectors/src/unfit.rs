//! Why a check of a source or a sink did not pass.

use rillgate_model::Failure;
use rillgate_model::settings::JobError;

/// What would keep a source or a sink from working.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Unfit {
    /// A setting is wrong.
    #[error(transparent)]
    Job(#[from] JobError),
    /// The check itself failed, as when a broker is down.
    #[error(transparent)]
    Failed(#[from] Failure),
}
