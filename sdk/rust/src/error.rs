//! The one error type of operators.

use std::fmt::{self, Display};

use crate::wit;

/// The result of anything that an operator does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a record, a timer or a configuration was refused.
///
/// Any standard error becomes one with `?`, together with its causes.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    message: String,
    setting: Vec<String>,
    row: Option<usize>,
}

impl Error {
    /// An error with this message.
    #[cold]
    pub fn new(message: impl Display) -> Self {
        Self(Box::new(Details { message: message.to_string(), setting: Vec::new(), row: None }))
    }

    /// Blames the setting at this path within `config`, so that the host can point at its line.
    #[must_use]
    pub fn at_setting(mut self, path: impl IntoIterator<Item = impl Display>) -> Self {
        self.0.setting = path.into_iter().map(|step| step.to_string()).collect();
        self
    }

    /// Says, ahead of the message, what was being done.
    #[cold]
    #[must_use]
    pub fn context(mut self, context: impl Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// The path of the setting that is to blame, if one is.
    pub fn setting(&self) -> &[String] {
        &self.0.setting
    }

    /// The position in its batch of the record or timer that is to blame, once that is known.
    pub fn row(&self) -> Option<usize> {
        self.0.row
    }

    pub(crate) fn at_row(mut self, row: usize) -> Self {
        self.0.row = Some(row);
        self
    }

    pub(crate) fn into_failure(self) -> wit::Failure {
        wit::Failure { row: self.0.row.map(|row| row as u32), message: self.0.message }
    }

    pub(crate) fn into_setup_error(self) -> wit::SetupError {
        wit::SetupError { message: self.0.message, setting: self.0.setting }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

impl<E: std::error::Error> From<E> for Error {
    #[cold]
    fn from(error: E) -> Self {
        let chain =
            std::iter::successors(Some(&error as &dyn std::error::Error), |e| (*e).source());
        Self::new(chain.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }
}
