//! Deploying, reading, upgrading and deleting jobs.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use rillgate_model::job::MAX_PARALLELISM;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::JobPath;
use crate::http::App;
use crate::http::request::{bounded, names, read_definition};
use crate::jobs::{JobSummary, JobView, StartOptions};
use crate::problem::{Problem, Result};

#[derive(Serialize, ToSchema)]
pub(super) struct JobList {
    jobs: Vec<JobSummary>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct DeployOptions {
    /// Starts from this checkpoint or savepoint.
    from: Option<String>,
    /// Starts anew, whatever checkpoints there are.
    fresh: bool,
    /// The nodes, or single states as `node.state`, whose stored data is discarded.
    #[serde(deserialize_with = "names")]
    #[param(style = Form, explode = false)]
    drop_state: Vec<String>,
    /// Sets the job's `parallelism`.
    #[param(minimum = 1, maximum = 256)]
    parallelism: Option<u32>,
    /// Only checks, and changes nothing.
    dry_run: bool,
}

impl DeployOptions {
    fn start(&self) -> StartOptions {
        let (from, drop_state) = (self.from.clone(), self.drop_state.clone());
        StartOptions { from, fresh: self.fresh, drop_state }
    }

    fn parallelism(&self) -> Result<Option<u32>> {
        let most = MAX_PARALLELISM as u32;
        self.parallelism.map(|given| bounded("parallelism", None, given, most)).transpose()
    }
}

/// List the jobs
#[utoipa::path(get, path = "/jobs", tag = "jobs", responses(
    (status = OK, description = "By name", body = JobList),
))]
pub(super) async fn list_jobs(State(app): State<App>) -> Result<Json<JobList>> {
    let jobs = app.work(|jobs| Ok(jobs.all().iter().map(|job| job.summary().0).collect())).await?;
    Ok(Json(JobList { jobs }))
}

/// Deploy a job
///
/// The body is a job file with absolute paths. The answer comes once the job runs or has ended.
#[utoipa::path(post, path = "/jobs", tag = "jobs", params(DeployOptions),
    request_body(content((String = "application/toml"), (Object = "application/json"))),
    responses(
        (status = CREATED, description = "The job", body = JobView),
        (status = NO_CONTENT, description = "A dry run found nothing wrong"),
        (status = CONFLICT, description = "Its name or its checkpoint location is taken"),
        (status = UNSUPPORTED_MEDIA_TYPE, description = "The body is neither TOML nor JSON"),
        (status = UNPROCESSABLE_ENTITY, description = "The job cannot start, and is not kept"),
    ),
)]
pub(super) async fn deploy_job(
    State(app): State<App>,
    Query(options): Query<DeployOptions>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response> {
    let definition = read_definition(&headers, body).await?;
    let mut definition = definition.ok_or_else(|| Problem::bad_request("the body holds no job"))?;
    app.work(move |jobs| {
        if let Some(subtasks) = options.parallelism()? {
            definition = definition.with_parallelism(subtasks)?;
        }
        if options.dry_run {
            jobs.check_new(&definition, &options.start())?;
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        let job = jobs.deploy(&definition, &options.start())?;
        Ok((StatusCode::CREATED, Json(job.view()?)).into_response())
    })
    .await
}

/// Describe a job
#[utoipa::path(get, path = "/jobs/{name}", tag = "jobs", params(JobPath), responses(
    (status = OK, description = "The job", body = JobView),
))]
pub(super) async fn get_job(
    State(app): State<App>,
    Path(path): Path<JobPath>,
) -> Result<Json<JobView>> {
    app.work_on(path.name, |_, job| job.view()).await.map(Json)
}

/// Upgrade or rescale a job
///
/// The job stops, leaves a savepoint, and goes on as a new revision with its state kept. The answer
/// comes at that revision's first checkpoint. If it fails before, the old revision is back.
/// With `parallelism` the body may be left out.
#[utoipa::path(put, path = "/jobs/{name}", tag = "jobs", params(JobPath, DeployOptions),
    request_body(content((Option<String> = "application/toml"), (Option<Object> = "application/json"))),
    responses(
        (status = OK, description = "The job", body = JobView),
        (status = NO_CONTENT, description = "A dry run found nothing wrong"),
        (status = UNSUPPORTED_MEDIA_TYPE, description = "The body is neither TOML nor JSON"),
        (status = UNPROCESSABLE_ENTITY, description = "The new revision cannot run"),
    ),
)]
pub(super) async fn upgrade_job(
    State(app): State<App>,
    Path(path): Path<JobPath>,
    Query(options): Query<DeployOptions>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response> {
    let change = (read_definition(&headers, body).await?, options.parallelism()?);
    app.work_on(path.name, move |jobs, job| {
        if matches!(change, (None, None)) {
            return Err(Problem::bad_request(
                "the body holds no job, and there is no `parallelism`",
            ));
        }
        jobs.upgrade(job, change, &options.start(), options.dry_run)?;
        Ok(match options.dry_run {
            true => StatusCode::NO_CONTENT.into_response(),
            false => Json(job.view()?).into_response(),
        })
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct DeleteQuery {
    /// Deletes it even if its `http` sources have accepted records that it has not read.
    #[serde(default)]
    discard_requests: bool,
}

/// Delete a job that is at rest
///
/// Its history, its log, and checkpoints and requests in the server's own folder go with it. Its
/// output, its savepoints and a `checkpoints.dir` of its own stay.
#[utoipa::path(delete, path = "/jobs/{name}", tag = "jobs", params(JobPath, DeleteQuery), responses(
    (status = NO_CONTENT, description = "It is deleted"),
))]
pub(super) async fn delete_job(
    State(app): State<App>,
    Path(path): Path<JobPath>,
    Query(DeleteQuery { discard_requests }): Query<DeleteQuery>,
) -> Result<StatusCode> {
    let deleted = app.work(move |jobs| jobs.delete(&path.name, discard_requests));
    deleted.await.map(|()| StatusCode::NO_CONTENT)
}
