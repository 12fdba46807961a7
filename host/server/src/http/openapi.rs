//! The OpenAPI document: what the handlers declare, and what holds for all of them.

use axum::http::header;
use axum::routing::{MethodRouter, get};
use bytes::Bytes;
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;

use super::App;
use super::response::PROBLEM;
use crate::problem::Problem;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Rillgate",
        description = "Runs WebAssembly operators on streams, with exactly-once results.",
        license(identifier = "Apache-2.0", name = "Apache-2.0"),
    ),
    components(schemas(Problem, rillgate_runtime::Sampled))
)]
struct Frame;

/// The handler that describes `routes`.
pub(super) fn document(routes: [&OpenApiRouter<App>; 2]) -> MethodRouter<App> {
    let mut declared = Frame::openapi();
    routes.iter().for_each(|routes| declared.merge(routes.get_openapi().clone()));
    let mut document = json!(declared);
    complete(&mut document);
    let text = Bytes::from(format!("{document:#}\n"));
    get(([(header::CONTENT_TYPE, "application/json")], text))
}

fn complete(document: &mut Value) {
    document["security"] = json!([{ "token": [] }]);
    let components = &mut document["components"];
    let bearer = json!({ "type": "http", "scheme": "bearer" });
    components["securitySchemes"] = json!({ "token": bearer, "source_token": bearer });
    // Only a request leaves members out, and those are the schemas of options.
    members(&mut components["schemas"])
        .filter(|(name, _)| !name.ends_with("Options"))
        .for_each(|(_, schema)| require_all(schema));
    for (path, methods) in members(&mut document["paths"]) {
        members(methods).for_each(|(method, operation)| add_errors(path, method, operation));
    }
}

fn require_all(schema: &mut Value) {
    if let Some(properties) = schema.get_mut("properties") {
        let mut names = Vec::new();
        for (name, property) in members(properties) {
            property.as_object_mut().map(|property| property.shift_remove("default"));
            names.push(name.clone());
        }
        schema["required"] = json!(names);
    }
    schema.as_object_mut().map(|schema| schema.shift_remove("default"));
    let parts = schema.get_mut("allOf").and_then(Value::as_array_mut);
    parts.into_iter().flatten().for_each(require_all);
}

fn add_errors(path: &str, method: &str, operation: &mut Value) {
    let is_change = method != "get" && operation.get("security").is_none();
    let has_body = operation.get("requestBody").is_some();
    let common = [
        ("400", "An option is unknown or has a bad value", true),
        ("401", "The token is missing or wrong", true),
        ("403", "The server only shows a job of `rillgate run`", is_change),
        ("404", "What the path names does not exist", path.contains('{')),
        ("409", "The job's state, or another request, stands in the way", path.contains("/jobs")),
        ("413", "The body is too large", has_body),
        ("429", "There are too many requests at once", true),
    ];
    let responses = &mut operation["responses"];
    for (status, description, _) in common.into_iter().filter(|&(.., applies)| applies) {
        if responses.get(status).is_none() {
            responses[status] = json!({ "description": description });
        }
    }
    responses.as_object_mut().map(serde_json::Map::sort_keys);
    for (_, error) in members(responses).filter(|(status, _)| status.starts_with(['4', '5'])) {
        error["content"] =
            json!({ PROBLEM: { "schema": { "$ref": "#/components/schemas/Problem" } } });
    }
}

fn members(object: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    object.as_object_mut().into_iter().flatten()
}
