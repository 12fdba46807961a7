//! Who may ask, what, and how many at once.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::App;
use crate::problem::{Problem, Result};

/// Marks the answer to a request that may have changed something.
#[derive(Clone)]
pub(super) struct Change;

pub(super) async fn admit(State(app): State<App>, request: Request, next: Next) -> Response {
    if !shows(request.headers(), &app.token) {
        let problem = unauthorized(request.headers()).help(
            "send `Authorization: Bearer TOKEN`, with the server's RILLGATE_TOKEN or else the \
             file `token` in its data folder",
        );
        return problem.into_response();
    }
    if request.method().is_safe() {
        return next.run(request).await;
    }
    if app.read_only {
        let problem = Problem::new(StatusCode::FORBIDDEN, "`rillgate run --ui` only shows its job");
        return problem.help("`rillgate serve` can change jobs").into_response();
    }
    let mut response = next.run(request).await;
    response.extensions_mut().insert(Change);
    response
}

/// Whether a request carries `token`.
pub(super) fn shows(headers: &HeaderMap, token: &str) -> bool {
    offered_token(headers).is_some_and(|offered| offered.as_bytes().ct_eq(token.as_bytes()).into())
}

pub(super) fn unauthorized(headers: &HeaderMap) -> Problem {
    let detail = offered_token(headers).map_or("there is no token", |_| "the token is wrong");
    Problem::new(StatusCode::UNAUTHORIZED, detail)
}

fn offered_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// One of the `most` places for `what`, until it is dropped.
pub(super) fn place(
    places: &Arc<Semaphore>,
    most: usize,
    what: &str,
) -> Result<OwnedSemaphorePermit> {
    places.clone().try_acquire_owned().map_err(|_| too_many(most, what))
}

pub(super) fn too_many(most: usize, what: &str) -> Problem {
    let detail = format!("the server takes {most} {what} at once, and has that many");
    Problem::new(StatusCode::TOO_MANY_REQUESTS, detail).help("try again in a moment")
}
