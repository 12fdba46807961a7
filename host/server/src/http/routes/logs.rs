//! A job's log.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::JobPath;
use crate::http::App;
use crate::http::request::bounded;
use crate::problem::Result;
use crate::store::{LogFilter, LogLevel, LogLine};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct LogQuery {
    /// Gives the first lines after this id, and not the last lines.
    after: Option<i64>,
    /// Only lines before this id.
    before: Option<i64>,
    /// The most lines; 200 by default.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<u32>,
    /// The least level; `info` by default.
    level: Option<LogLevel>,
    /// Only this operator's lines.
    node: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Log {
    /// Oldest first.
    lines: Vec<LogLine>,
}

/// Read a job's log: its operators' lines, failures and restarts
#[utoipa::path(get, path = "/jobs/{name}/logs", tag = "jobs", params(JobPath, LogQuery), responses(
    (status = OK, description = "Some lines", body = Log),
))]
pub(super) async fn read_log(
    State(app): State<App>,
    Path(path): Path<JobPath>,
    Query(LogQuery { after, before, limit, level, node }): Query<LogQuery>,
) -> Result<Json<Log>> {
    let (least, limit) = (level.unwrap_or(LogLevel::Info), bounded("limit", limit, 200, 1000)?);
    let filter = LogFilter { after, before, least, node, limit };
    let lines = app.work_on(path.name, move |jobs, job| jobs.host.store.log_lines(job.id, &filter));
    Ok(Json(Log { lines: lines.await? }))
}
