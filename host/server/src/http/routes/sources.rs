//! Sending records to an `http` source.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use rillgate_connectors::{MAX_POST_BYTES, Post};
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedSemaphorePermit;
use utoipa::{IntoParams, ToSchema};

use super::NoOptions;
use crate::http::request::{discard, read_body};
use crate::http::{App, MAX_POSTS, guard};
use crate::jobs::Job;
use crate::problem::{Problem, Result};

const IDEMPOTENCY_KEY: &str = "idempotency-key";
const MAX_KEY_LENGTH: usize = 255;

/// How long a request waits for memory to hold its body.
const ROOM_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct SourcePath {
    /// The job's name.
    name: String,
    /// The name of one of its `http` sources.
    node: String,
}

/// The records are durable, and the job reads them once.
#[derive(Serialize, ToSchema)]
pub(super) struct Receipt {
    /// How many the request has.
    records: usize,
    /// Whether they were taken before, under the same idempotency key.
    duplicate: bool,
}

/// Send records to an `http` source
///
/// The body is JSON lines, a JSON array of records, or pretty-printed records, and may be
/// compressed with gzip. It is taken whole or not at all. The token is the source's own.
#[utoipa::path(post, path = "/jobs/{name}/sources/{node}", tag = "nodes",
    security(("source_token" = [])),
    params(SourcePath, (
        "Idempotency-Key" = Option<String>, Header, nullable = false, min_length = 1, max_length = 255,
        description = "Makes the request count once, however often it is sent",
    )),
    request_body(content((Option<String> = "application/x-ndjson"), (Option<serde_json::Value> = "application/json"))),
    responses(
        (status = OK, description = "The records are durable", body = Receipt),
        (status = BAD_REQUEST, description = "A record cannot be read; `detail` names its line"),
        (status = CONFLICT, description = "The job has finished"),
        (status = UNSUPPORTED_MEDIA_TYPE, description = "The `Content-Encoding` is not gzip"),
        (status = UNPROCESSABLE_ENTITY, description = "The key was used for other records"),
        (status = TOO_MANY_REQUESTS, description = "The job or the server is behind; see `Retry-After`"),
        (status = SERVICE_UNAVAILABLE, description = "The job takes no requests for now; see `Retry-After`"),
    ),
)]
pub(super) async fn send_records(
    State(app): State<App>,
    Path(path): Path<SourcePath>,
    options: Result<Query<NoOptions>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Receipt>> {
    let size = body.size_hint().exact();
    let admitted = async {
        let job = authorize(&app, &path, &headers)?;
        options.map_err(|unknown| Problem::bad_request(unknown.body_text()))?;
        let (key, is_gzipped) = (idempotency_key(&headers)?, is_gzipped(&headers)?);
        let place = guard::place(&app.posts, MAX_POSTS, "requests to sources")?;
        let room = await_room(&app, size.filter(|_| !is_gzipped)).await?;
        Ok((job, key, is_gzipped, (place, room)))
    };
    let (job, key, is_gzipped, held) = match admitted.await {
        Ok(admitted) => admitted,
        Err(problem) => {
            discard(body);
            return Err(problem);
        }
    };
    let body = read_body(body, MAX_POST_BYTES, "a body").await?;
    let receipt = app.work(move |_| {
        let _held = held;
        job.post(&path.node, Post { body, is_gzipped, key })
    });
    let receipt = receipt.await?;
    Ok(Json(Receipt { records: receipt.records, duplicate: receipt.is_duplicate }))
}

/// Only those who hold some token of the job or of the server learn what does not exist.
fn authorize(app: &App, path: &SourcePath, headers: &HeaderMap) -> Result<Arc<Job>> {
    let SourcePath { name, node } = path;
    let shows = |token: &str| guard::shows(headers, token);
    let unauthorized = || {
        guard::unauthorized(headers).help(
            "send `Authorization: Bearer TOKEN` with the source's own `token`, and check the \
             names of the job and the source",
        )
    };
    let job =
        app.jobs.get(name).map_err(|why| if shows(&app.token) { why } else { unauthorized() })?;
    let tokens = &job.tokens().by_source;
    match tokens.get(node) {
        Some(token) if shows(token) => Ok(job),
        None if shows(&app.token) || tokens.values().any(|token| shows(token)) => {
            Err(Problem::not_found(format!("`{name}` has no `http` source `{node}`")))
        }
        _ => Err(unauthorized()),
    }
}

fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>> {
    let mut given = headers.get_all(IDEMPOTENCY_KEY).into_iter().map(|key| key.to_str());
    match (given.next(), given.next()) {
        (None, _) => Ok(None),
        (Some(Ok(key)), None) if (1..=MAX_KEY_LENGTH).contains(&key.len()) => Ok(Some(key.into())),
        _ => Err(Problem::bad_request(format!(
            "a request may have one `Idempotency-Key`, of 1 to {MAX_KEY_LENGTH} ASCII characters"
        ))),
    }
}

fn is_gzipped(headers: &HeaderMap) -> Result<bool> {
    let encoding = headers.get(header::CONTENT_ENCODING);
    match encoding.map(|name| name.as_bytes().to_ascii_lowercase()).as_deref() {
        None | Some(b"identity") => Ok(false),
        Some(b"gzip" | b"x-gzip") => Ok(true),
        Some(_) => Err(Problem::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "the only `Content-Encoding` that a source reads is gzip",
        )),
    }
}

/// Memory for a body of `size` bytes or, if that is unknown, for the largest.
async fn await_room(app: &App, size: Option<u64>) -> Result<OwnedSemaphorePermit> {
    let bytes = size.unwrap_or(u64::MAX).min(MAX_POST_BYTES as u64) as u32;
    let room = app.posted_bytes.clone().acquire_many_owned(bytes);
    tokio::time::timeout(ROOM_PATIENCE, room).await.ok().and_then(Result::ok).ok_or_else(|| {
        let detail = "the server is receiving as many records as it can hold";
        Problem::new(StatusCode::TOO_MANY_REQUESTS, detail).help("try again in a moment")
    })
}
