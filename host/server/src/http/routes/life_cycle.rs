//! Stopping, starting, cancelling and rolling back a job.

use axum::Json;
use axum::extract::{Path, State};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{JobPath, NoOptions};
use crate::http::App;
use crate::http::request::{Options, names};
use crate::jobs::{self, JobView};
use crate::problem::Result;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct StopOptions {
    /// Acts as the end of input first: all windows close, and the job has nothing left to resume.
    drain: bool,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct StartOptions {
    /// Starts from this checkpoint or savepoint, and repeats the output since then.
    #[serde(alias = "snapshot")]
    from: Option<String>,
    /// Starts anew, whatever checkpoints there are.
    fresh: bool,
    /// The nodes, or single states as `node.state`, whose stored data is discarded.
    #[serde(deserialize_with = "names")]
    drop_state: Vec<String>,
}

/// Stop a job with a checkpoint
#[utoipa::path(post, path = "/jobs/{name}/stop", tag = "jobs", params(JobPath),
    request_body = Option<StopOptions>,
    responses((status = OK, description = "The job, at rest", body = JobView)),
)]
pub(super) async fn stop_job(
    State(app): State<App>,
    Path(path): Path<JobPath>,
    Options(StopOptions { drain }): Options<StopOptions>,
) -> Result<Json<JobView>> {
    app.work_on(path.name, move |_, job| job.stop(drain).and_then(|()| job.view())).await.map(Json)
}

/// Start a job that is at rest
#[utoipa::path(post, path = "/jobs/{name}/start", tag = "jobs", params(JobPath),
    request_body = Option<StartOptions>,
    responses(
        (status = OK, description = "The job, once it runs or has ended", body = JobView),
        (status = UNPROCESSABLE_ENTITY, description = "It cannot start, and stays as it was"),
    ),
)]
pub(super) async fn start_job(
    State(app): State<App>,
    Path(path): Path<JobPath>,
    Options(StartOptions { from, fresh, drop_state }): Options<StartOptions>,
) -> Result<Json<JobView>> {
    let options = jobs::StartOptions { from, fresh, drop_state };
    let view = app.work_on(path.name, move |_, job| job.start(&options).and_then(|()| job.view()));
    view.await.map(Json)
}

/// Stop a job at once, without a checkpoint
///
/// This also ends a stop or an upgrade that is stuck. The job resumes from its latest checkpoint.
#[utoipa::path(post, path = "/jobs/{name}/cancel", tag = "jobs", params(JobPath), responses(
    (status = OK, description = "The job, at rest", body = JobView),
))]
pub(super) async fn cancel_job(
    State(app): State<App>,
    Path(path): Path<JobPath>,
    _: Options<NoOptions>,
) -> Result<Json<JobView>> {
    app.work_on(path.name, |_, job| job.cancel().and_then(|()| job.view())).await.map(Json)
}

/// Return a job to its previous revision
///
/// It goes on from the savepoint taken when that revision ended, so the output since then repeats.
#[utoipa::path(post, path = "/jobs/{name}/rollback", tag = "jobs", params(JobPath), responses(
    (status = OK, description = "The job", body = JobView),
    (status = UNPROCESSABLE_ENTITY, description = "The previous revision cannot run"),
))]
pub(super) async fn roll_back_job(
    State(app): State<App>,
    Path(path): Path<JobPath>,
    _: Options<NoOptions>,
) -> Result<Json<JobView>> {
    app.work_on(path.name, |jobs, job| jobs.roll_back(job).and_then(|()| job.view()))
        .await
        .map(Json)
}
