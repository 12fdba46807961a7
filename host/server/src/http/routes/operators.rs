//! Uploaded operators.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use rillgate_runtime::MAX_COMPONENT_BYTES;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::NoOptions;
use crate::http::request::read_body;
use crate::http::{App, MAX_UPLOADS, guard};
use crate::operators::Operator;
use crate::problem::Result;
use crate::store::Version;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct OperatorPath {
    /// The operator's name: 1 to 100 letters, digits, `-` or `_`.
    name: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct OperatorList {
    operators: Vec<Operator>,
}

/// A WebAssembly component.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct Component(#[expect(dead_code, reason = "only its schema is used")] Vec<u8>);

/// List the uploaded operators
#[utoipa::path(get, path = "/operators", tag = "operators", responses(
    (status = OK, description = "By name", body = OperatorList),
))]
pub(super) async fn list_operators(State(app): State<App>) -> Result<Json<OperatorList>> {
    let operators = app.work(|jobs| jobs.host.operators.list()).await?;
    Ok(Json(OperatorList { operators }))
}

/// Describe an operator
#[utoipa::path(get, path = "/operators/{name}", tag = "operators", params(OperatorPath), responses(
    (status = OK, description = "The operator", body = Operator),
))]
pub(super) async fn get_operator(
    State(app): State<App>,
    Path(path): Path<OperatorPath>,
) -> Result<Json<Operator>> {
    app.work(move |jobs| jobs.host.operators.get(&path.name)).await.map(Json)
}

/// Upload a version of an operator
///
/// The component is checked and compiled before the answer. A version never changes.
#[utoipa::path(put, path = "/operators/{name}", tag = "operators", params(OperatorPath),
    request_body(content = inline(Component), content_type = "application/wasm"),
    responses(
        (status = OK, description = "The latest version has these bytes", body = Version),
        (status = CREATED, description = "The new version", body = Version),
        (status = CONFLICT, description = "The name is a stock operator's"),
        (status = UNPROCESSABLE_ENTITY, description = "The body is no operator"),
    ),
)]
pub(super) async fn upload_operator(
    State(app): State<App>,
    Path(path): Path<OperatorPath>,
    _: Query<NoOptions>,
    body: Body,
) -> Result<(StatusCode, Json<Version>)> {
    let place = guard::place(&app.uploads, MAX_UPLOADS, "uploads")?;
    let bytes = read_body(body, MAX_COMPONENT_BYTES, "a component").await?;
    let (version, is_new) = app
        .work(move |jobs| {
            let _place = place;
            jobs.host.operators.upload(&path.name, bytes.into())
        })
        .await?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(version)))
}

/// Delete an operator with all its versions
#[utoipa::path(delete, path = "/operators/{name}", tag = "operators", params(OperatorPath), responses(
    (status = NO_CONTENT, description = "It is deleted"),
    (status = CONFLICT, description = "A job uses it"),
))]
pub(super) async fn delete_operator(
    State(app): State<App>,
    Path(path): Path<OperatorPath>,
    _: Query<NoOptions>,
) -> Result<StatusCode> {
    app.work(move |jobs| jobs.host.operators.delete(&path.name)).await?;
    Ok(StatusCode::NO_CONTENT)
}
