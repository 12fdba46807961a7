//! The handlers, one module per resource. Their doc comments go into the OpenAPI document.

mod checkpoints;
mod jobs;
mod life_cycle;
mod logs;
mod nodes;
mod operators;
mod savepoints;
mod server;
mod sources;

use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct JobPath {
    /// The job's name.
    name: String,
}

/// For a change that takes no options, so that one that was meant is not passed over.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoOptions {}

/// The routes that check a token of their own.
pub(super) fn for_sources() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .nest("/api/v1", OpenApiRouter::new().routes(routes!(sources::send_records)))
}

/// The routes that need the server's token.
pub(super) fn guarded() -> OpenApiRouter<App> {
    let api = OpenApiRouter::new()
        .routes(routes!(server::describe_server))
        .routes(routes!(operators::list_operators))
        .routes(routes!(
            operators::get_operator,
            operators::upload_operator,
            operators::delete_operator
        ))
        .routes(routes!(jobs::list_jobs, jobs::deploy_job))
        .routes(routes!(jobs::get_job, jobs::upgrade_job, jobs::delete_job))
        .routes(routes!(life_cycle::stop_job))
        .routes(routes!(life_cycle::start_job))
        .routes(routes!(life_cycle::cancel_job))
        .routes(routes!(life_cycle::roll_back_job))
        .routes(routes!(checkpoints::list_checkpoints, checkpoints::take_checkpoint))
        .routes(routes!(checkpoints::get_checkpoint))
        .routes(routes!(savepoints::list_savepoints, savepoints::take_savepoint))
        .routes(routes!(savepoints::delete_savepoint))
        .routes(routes!(savepoints::list_snapshots))
        .routes(routes!(nodes::tail_node))
        .routes(routes!(nodes::read_key))
        .routes(routes!(logs::read_log));
    OpenApiRouter::new().nest("/api/v1", api).routes(routes!(server::read_metrics))
}
