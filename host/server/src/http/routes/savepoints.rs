//! A job's savepoints, and all snapshots that it can start from.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{JobPath, NoOptions};
use crate::http::App;
use crate::http::request::Options;
use crate::jobs::SnapshotView;
use crate::problem::Result;
use crate::store::Savepoint;

#[derive(Serialize, ToSchema)]
pub(super) struct SavepointList {
    savepoints: Vec<Savepoint>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct SnapshotList {
    snapshots: Vec<SnapshotView>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SavepointOptions {
    /// A new folder or S3 prefix within `--allow-path`, if the server is not to choose.
    path: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct SavepointPath {
    /// The job's name.
    name: String,
    /// The savepoint's id.
    id: i64,
}

/// List a job's savepoints
#[utoipa::path(get, path = "/jobs/{name}/savepoints", tag = "checkpoints", params(JobPath), responses(
    (status = OK, description = "Newest first", body = SavepointList),
))]
pub(super) async fn list_savepoints(
    State(app): State<App>,
    Path(path): Path<JobPath>,
) -> Result<Json<SavepointList>> {
    let savepoints = app.work_on(path.name, |_, job| job.savepoints()).await?;
    Ok(Json(SavepointList { savepoints }))
}

/// Take a savepoint
///
/// A running job goes on. Of a job at rest, the latest checkpoint is saved.
#[utoipa::path(post, path = "/jobs/{name}/savepoints", tag = "checkpoints", params(JobPath),
    request_body = Option<SavepointOptions>,
    responses(
        (status = CREATED, description = "It is whole", body = Savepoint),
        (status = UNPROCESSABLE_ENTITY, description = "The path or the checkpoint cannot be used"),
    ),
)]
pub(super) async fn take_savepoint(
    State(app): State<App>,
    Path(job): Path<JobPath>,
    Options(SavepointOptions { path }): Options<SavepointOptions>,
) -> Result<(StatusCode, Json<Savepoint>)> {
    let savepoint =
        app.work_on(job.name, move |_, job| job.take_savepoint(path.as_deref())).await?;
    Ok((StatusCode::CREATED, Json(savepoint)))
}

/// Delete a savepoint with its files
#[utoipa::path(delete, path = "/jobs/{name}/savepoints/{id}", tag = "checkpoints", params(SavepointPath),
    responses(
        (status = NO_CONTENT, description = "It is deleted"),
        (status = CONFLICT, description = "A job would resume from it"),
    ),
)]
pub(super) async fn delete_savepoint(
    State(app): State<App>,
    Path(SavepointPath { name, id }): Path<SavepointPath>,
    _: Query<NoOptions>,
) -> Result<StatusCode> {
    app.work_on(name, move |jobs, job| jobs.delete_savepoint(job, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the retained checkpoints and the savepoints of a job
#[utoipa::path(get, path = "/jobs/{name}/snapshots", tag = "checkpoints", params(JobPath), responses(
    (status = OK, description = "Newest first", body = SnapshotList),
))]
pub(super) async fn list_snapshots(
    State(app): State<App>,
    Path(path): Path<JobPath>,
) -> Result<Json<SnapshotList>> {
    let snapshots = app.work_on(path.name, |_, job| job.snapshots()).await?;
    Ok(Json(SnapshotList { snapshots }))
}
