//! The server as a whole.

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use prometheus_client::encoding::prometheus_text;
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::{App, metrics};
use crate::problem::Result;

/// What a server offers its jobs.
#[derive(Serialize, ToSchema)]
pub(super) struct ServerInfo {
    version: &'static str,
    /// Whether it only shows a job of `rillgate run`.
    read_only: bool,
    /// The folders and S3 prefixes that jobs may reach.
    allowed_paths: Vec<String>,
    /// The environment variables that jobs may read.
    allowed_env: Vec<String>,
    stock_operators: Vec<&'static str>,
    /// A job that runs on any server.
    example_job: &'static str,
}

/// Describe the server
#[utoipa::path(get, path = "/server", tag = "server", responses(
    (status = OK, description = "The server", body = ServerInfo),
))]
pub(super) async fn describe_server(State(app): State<App>) -> Json<ServerInfo> {
    let policy = &app.jobs.host.policy;
    Json(ServerInfo {
        version: env!("CARGO_PKG_VERSION"),
        read_only: app.read_only,
        allowed_paths: policy.allowed_paths.iter().map(ToString::to_string).collect(),
        allowed_env: policy.allowed_env.clone(),
        stock_operators: rillgate_stock::names().collect(),
        example_job: include_str!("example.toml"),
    })
}

/// Read the metrics
#[utoipa::path(get, path = "/metrics", tag = "server", responses(
    (status = OK, description = "Prometheus's text format", body = String, content_type = "text/plain"),
))]
pub(super) async fn read_metrics(State(app): State<App>) -> Result<impl IntoResponse> {
    let text = app.work(metrics::render).await?;
    Ok(([(header::CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], text))
}
