//! Why a request was not carried out, as an RFC 9457 problem document.

use axum::http::StatusCode;
use rillgate_model::Failure;
use rillgate_model::settings::{Document, JobError, Setting, Spot};
use rillgate_runtime::RunError;
use rillgate_storage::StorageError;
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

/// An error.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Problem {
    /// Always `about:blank`: the status says what kind of problem it is.
    r#type: &'static str,
    /// The name of the status.
    title: &'static str,
    /// The HTTP status.
    pub(crate) status: u16,
    /// What is wrong.
    pub(crate) detail: String,
    /// What to do about it.
    help: Option<Box<str>>,
    /// The place in the job's text that is to blame.
    location: Option<Box<Location>>,
}

/// A stretch of a job's text. Lines and columns count characters from 1, and the end is exclusive.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Location {
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    /// The keys that lead to the setting, such as `["sources", "bids", "path"]`.
    setting: Vec<String>,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: detail.into(),
            help: None,
            location: None,
        }
    }

    pub(crate) fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    pub(crate) fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    /// The request would do at another time.
    pub(crate) fn conflict(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, detail)
    }

    /// A job, a component or a snapshot cannot be used.
    pub(crate) fn unusable(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    /// The server's own data cannot be read or written.
    pub(crate) fn internal(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, detail)
    }

    pub(crate) fn help(self, help: impl Into<Box<str>>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// The same problem, with what came of it in front.
    pub(crate) fn within(self, outcome: impl std::fmt::Display) -> Self {
        Self { detail: format!("{outcome}: {}", self.detail), ..self }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.location.iter().try_for_each(|at| write!(f, "line {}: ", at.line))?;
        f.write_str(&self.detail)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

impl Location {
    fn of(Spot { document, span }: &Spot) -> Self {
        let text = &document.text;
        let place = |offset| {
            let before = &text[..text.floor_char_boundary(offset)];
            let last_line = before.rsplit('\n').next().unwrap_or_default();
            (1 + before.matches('\n').count(), 1 + last_line.chars().count())
        };
        let ((line, column), (end_line, end_column)) = (place(span.start), place(span.end));
        let again = Document { name: document.name.clone(), text: text.clone(), folder: "".into() };
        let setting = Setting::parse(again).ok().and_then(|job| job.path_of(span));
        Self { line, column, end_line, end_column, setting: setting.unwrap_or_default() }
    }
}

impl From<JobError> for Problem {
    fn from(JobError { message, spot, help }: JobError) -> Self {
        let location = spot.as_ref().map(|spot| Box::new(Location::of(spot)));
        Self { help: help.map(Box::from), location, ..Self::unusable(message) }
    }
}

impl From<RunError> for Problem {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Refused(error) => error.into(),
            RunError::Failed(failure) => Self::unusable(failure.to_string()),
        }
    }
}

impl From<StorageError> for Problem {
    fn from(error: StorageError) -> Self {
        Self::conflict(error.to_string())
    }
}

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        Self::internal(format!("the server's database: {error}"))
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::permanent(problem.to_string())
    }
}
