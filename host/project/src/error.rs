//! Why a project could not be started or built.

use std::io;
use std::path::Path;

use rillgate_builder::BuildError;

/// Why a project could not be started or built.
#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    /// The folder or what is in it is not as it must be.
    #[error("{0}")]
    Refused(String),
    /// A tool is missing or has failed, or a file cannot be read or written.
    #[error("{0}")]
    Failed(String),
}

impl ProjectError {
    /// For `map_err`: an error while doing something, such as "write", to `path`.
    pub(crate) fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self + use<> {
        let doing = format!("cannot {verb} {}", path.display());
        move |error| Self::Failed(format!("{doing}: {error}"))
    }
}

impl From<BuildError> for ProjectError {
    fn from(error: BuildError) -> Self {
        match error {
            BuildError::NoPackage(_) => Self::Refused(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}
