//! Who may ask, what, and how many at once.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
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
    let offered = request.headers().get(header::AUTHORIZATION).and_then(|value| {
        let (scheme, token) = value.to_str().ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
    });
    if !offered.is_some_and(|token| token.as_bytes().ct_eq(app.token.as_bytes()).into()) {
        let detail = if offered.is_some() { "the token is wrong" } else { "there is no token" };
        let problem = Problem::new(StatusCode::UNAUTHORIZED, detail).help(
            "send `Authorization: Bearer TOKEN`, with the server's RILLGATE_TOKEN or else the \
             file `token` in its data folder",
        );
        return ([(header::WWW_AUTHENTICATE, "Bearer")], problem).into_response();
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
