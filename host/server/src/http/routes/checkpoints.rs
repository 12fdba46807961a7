//! A job's checkpoint history.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use rillgate_runtime::CheckpointDetail;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{JobPath, NoOptions};
use crate::http::request::{Options, bounded};
use crate::http::{App, MAX_CHECKPOINT_REQUESTS, guard};
use crate::problem::Result;
use crate::store::History;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// The most entries; 50 by default.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<u32>,
    /// The `next` of the page before.
    cursor: Option<i64>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct CheckpointPath {
    /// The job's name.
    name: String,
    /// The checkpoint's id.
    id: u64,
}

/// Read a job's checkpoint history
#[utoipa::path(get, path = "/jobs/{name}/checkpoints", tag = "checkpoints", params(JobPath, Paging),
    responses((status = OK, description = "One page, and the figures of all", body = History)),
)]
pub(super) async fn list_checkpoints(
    State(app): State<App>,
    Path(path): Path<JobPath>,
    Query(Paging { limit, cursor }): Query<Paging>,
) -> Result<Json<History>> {
    let limit = bounded("limit", limit, 50, 1000)?;
    let page =
        app.work_on(path.name, move |jobs, job| jobs.host.store.history(job.id, cursor, limit));
    page.await.map(Json)
}

/// Take a checkpoint now
#[utoipa::path(post, path = "/jobs/{name}/checkpoints", tag = "checkpoints", params(JobPath), responses(
    (status = CREATED, description = "It has completed", body = CheckpointDetail),
    (status = CONFLICT, description = "The job does not run, or the checkpoint failed"),
))]
pub(super) async fn take_checkpoint(
    State(app): State<App>,
    Path(path): Path<JobPath>,
    _: Options<NoOptions>,
) -> Result<(StatusCode, Json<CheckpointDetail>)> {
    let place = guard::place(
        &app.checkpoint_requests,
        MAX_CHECKPOINT_REQUESTS,
        "requests for checkpoints",
    )?;
    let detail = app.work_on(path.name, move |_, job| {
        let _place = place;
        job.checkpoint()
    });
    Ok((StatusCode::CREATED, Json(detail.await?)))
}

/// Read one checkpoint's figures per node and per subtask
#[utoipa::path(get, path = "/jobs/{name}/checkpoints/{id}", tag = "checkpoints", params(CheckpointPath),
    responses((status = OK, description = "The checkpoint", body = CheckpointDetail)),
)]
pub(super) async fn get_checkpoint(
    State(app): State<App>,
    Path(CheckpointPath { name, id }): Path<CheckpointPath>,
) -> Result<Json<CheckpointDetail>> {
    app.work_on(name, move |_, job| job.find_checkpoint(id)).await.map(Json)
}
