//! Reads the bodies and the options of requests.

use std::error::Error;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequest, Query, Request};
use axum::http::{HeaderMap, StatusCode, header};
use bytes::Bytes;
use bytesize::ByteSize;
use http_body_util::{BodyExt, LengthLimitError};
use rillgate_model::settings::MAX_JOB_BYTES;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use tower_http::timeout::TimeoutBody;

use crate::jobs::Definition;
use crate::problem::{Problem, Result};

const MAX_OPTIONS_BYTES: usize = 64 << 10;

/// How long a body may stall.
const BODY_PATIENCE: Duration = Duration::from_secs(30);

/// Reads a body of at most `limit` bytes. One that announces more is refused at once.
pub(super) async fn read_body(body: Body, limit: usize, what: &str) -> Result<Bytes> {
    let too_large = || {
        let detail = format!("{what} may have {}, and this has more", ByteSize(limit as u64));
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    };
    if body.size_hint().lower() > limit as u64 {
        discard(body);
        return Err(too_large());
    }
    // This wrapper hides the announced size, so it cannot be a layer of the router.
    let body = Body::new(TimeoutBody::new(BODY_PATIENCE, body));
    axum::body::to_bytes(body, limit).await.map_err(|error| match error.source() {
        Some(cause) if cause.is::<LengthLimitError>() => too_large(),
        _ => Problem::bad_request(format!("the body did not arrive whole: {error}")),
    })
}

/// Lets the body of a refused request arrive, for a while. Many clients read no answer until they
/// have sent it all, and would see only a broken connection.
pub(super) fn discard(mut body: Body) {
    let read_all = async move { while let Some(Ok(_)) = body.frame().await {} };
    tokio::spawn(tokio::time::timeout(BODY_PATIENCE, read_all));
}

/// The job in a body, unless that is empty.
pub(super) async fn read_definition(headers: &HeaderMap, body: Body) -> Result<Option<Definition>> {
    let bytes = read_body(body, MAX_JOB_BYTES, "a job").await?;
    if bytes.is_empty() {
        return Ok(None);
    }
    let given = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let media_type = given.and_then(|given| given.split(';').next()).unwrap_or_default();
    let is_json = match media_type.trim().to_ascii_lowercase().as_str() {
        "application/json" => true,
        "application/toml" => false,
        _ => {
            let detail = "a job is sent as `application/toml` or `application/json`";
            return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, detail)
                .help("with curl: -H 'Content-Type: application/toml' --data-binary @job.toml"));
        }
    };
    Ok(Some(Definition::decode(&bytes, is_json)?))
}

/// A request's options: its query, or else its body as a JSON object.
pub(super) struct Options<T>(pub(super) T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for Options<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let (parts, body) = request.into_parts();
        let bytes = read_body(body, MAX_OPTIONS_BYTES, "the options").await?;
        if bytes.is_empty() {
            let Query(options) =
                Query::try_from_uri(&parts.uri).map_err(|e| Problem::bad_request(e.body_text()))?;
            return Ok(Self(options));
        }
        if parts.uri.query().is_some_and(|query| !query.is_empty()) {
            return Err(Problem::bad_request(
                "options go in the query or in the body, not in both",
            ));
        }
        // Read as an object first, as a struct would take a list of its fields' values too.
        serde_json::from_slice::<Option<serde_json::Map<_, _>>>(&bytes)
            .and_then(|options| T::deserialize(options.unwrap_or_default()))
            .map(Self)
            .map_err(|error| Problem::bad_request(format!("cannot read the options: {error}")))
    }
}

/// Reads a list of names, which a query writes with commas between them.
pub(super) fn names<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a list of names")]
    enum Names {
        List(Vec<String>),
        Joined(String),
    }
    Ok(match Names::deserialize(from)? {
        Names::List(names) => names,
        Names::Joined(text) => text.split_terminator(',').map(str::to_owned).collect(),
    })
}

/// The option called `name`, which is from 1 to `most`.
pub(super) fn bounded(name: &str, given: Option<u32>, default: u32, most: u32) -> Result<u32> {
    let value = Some(given.unwrap_or(default)).filter(|value| (1..=most).contains(value));
    value.ok_or_else(|| Problem::bad_request(format!("`{name}` is from 1 to {most}")))
}
