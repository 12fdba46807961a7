//! Sends every error as a problem document.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::problem::Problem;

pub(super) const PROBLEM: &str = "application/problem+json";

const MAX_REJECTION_BYTES: usize = 256 << 10;
const RETRY_SECONDS: &str = "1";

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let advice = match status {
            StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                Some([(header::RETRY_AFTER, RETRY_SECONDS)])
            }
            _ => None,
        };
        let media_type = [(header::CONTENT_TYPE, PROBLEM)];
        let mut response = (status, media_type, advice, Json(&self)).into_response();
        response.extensions_mut().insert(self);
        response
    }
}

/// The router and its extractors word their own errors as plain text, or not at all.
pub(super) async fn errors_as_problems(response: Response) -> Response {
    let status = response.status();
    if status.as_u16() < 400 || response.extensions().get::<Problem>().is_some() {
        return response;
    }
    let (parts, body) = response.into_parts();
    let text = axum::body::to_bytes(body, MAX_REJECTION_BYTES).await.unwrap_or_default();
    let detail = match String::from_utf8_lossy(&text) {
        text if text.is_empty() => status.canonical_reason().unwrap_or_default().to_lowercase(),
        text => text.into_owned(),
    };
    let mut response = Problem::new(status, detail).into_response();
    let allowed = parts.headers.get(header::ALLOW).cloned();
    response.headers_mut().extend(allowed.map(|methods| (header::ALLOW, methods)));
    response.extensions_mut().extend(parts.extensions);
    response
}
