//! The HTTP API and the dashboard's files.

mod dashboard;
mod guard;
mod listen;
mod metrics;
mod openapi;
mod request;
mod response;
mod routes;

use std::sync::Arc;
use std::time::Duration;

use axum::error_handling::HandleErrorLayer;
use axum::http::{HeaderValue, Request, StatusCode, header};
use axum::response::Response;
use axum::routing::get;
use axum::{BoxError, Router, middleware};
pub(crate) use listen::Listening;
pub use listen::Tls;
use tokio::sync::Semaphore;
use tower::ServiceBuilder;
use tower::limit::GlobalConcurrencyLimitLayer;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::trace::TraceLayer;
use tracing::Span;

use crate::jobs::{Job, Jobs};
use crate::problem::{Problem, Result};

const MAX_REQUESTS: usize = 256;
const MAX_TAILS: usize = 64;
const MAX_UPLOADS: usize = 4;
/// Each may restore a database from a checkpoint.
const MAX_KEY_READS: usize = 4;
/// Each keeps a thread for as long as its job is stuck, even if its client has left.
const MAX_CHECKPOINT_REQUESTS: usize = 128;
/// Requests to `http` sources have places of their own, so that a flood locks no operator out.
const MAX_POSTS: usize = 256;
const MAX_POSTED_BYTES: usize = 256 << 20;

const CONTENT_POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

/// What every handler has.
#[derive(Clone)]
pub(crate) struct App {
    jobs: Arc<Jobs>,
    token: Arc<str>,
    read_only: bool,
    tails: Arc<Semaphore>,
    uploads: Arc<Semaphore>,
    key_reads: Arc<Semaphore>,
    checkpoint_requests: Arc<Semaphore>,
    posts: Arc<Semaphore>,
    posted_bytes: Arc<Semaphore>,
}

impl App {
    pub(crate) fn new(jobs: Arc<Jobs>, token: String, read_only: bool) -> Self {
        let [tails, uploads, key_reads, checkpoint_requests] =
            [MAX_TAILS, MAX_UPLOADS, MAX_KEY_READS, MAX_CHECKPOINT_REQUESTS]
                .map(|most| Arc::new(Semaphore::new(most)));
        Self {
            jobs,
            token: token.into(),
            read_only,
            tails,
            uploads,
            key_reads,
            checkpoint_requests,
            posts: Arc::new(Semaphore::new(MAX_POSTS)),
            posted_bytes: Arc::new(Semaphore::new(MAX_POSTED_BYTES)),
        }
    }

    /// Does `work` off the request threads. It is finished even if the client leaves.
    async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Jobs) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let jobs = self.jobs.clone();
        let done = tokio::task::spawn_blocking(move || work(&jobs)).await;
        done.map_err(|_| Problem::internal("Rillgate met a bug of its own"))?
    }

    /// [`Self::work`], on the job called `name`.
    async fn work_on<T: Send + 'static>(
        &self,
        name: String,
        work: impl FnOnce(&Jobs, &Arc<Job>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.work(move |jobs| work(jobs, &jobs.get(&name)?)).await
    }

    fn into_router(self) -> Router {
        let overloaded = |_: BoxError| async { guard::too_many(MAX_REQUESTS, "requests") };
        // The token comes first, so that no stranger can use up the places.
        let guards = ServiceBuilder::new()
            .layer(middleware::from_fn_with_state(self.clone(), guard::admit))
            .layer(HandleErrorLayer::new(overloaded))
            .load_shed()
            .layer(GlobalConcurrencyLimitLayer::new(MAX_REQUESTS));
        let header = |name, value| {
            SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value))
        };
        let log = TraceLayer::new_for_http()
            .make_span_with(|request: &Request<_>| {
                tracing::info_span!("request", method = %request.method(), path = request.uri().path())
            })
            .on_response(log_response)
            .on_failure(());
        let every_answer = ServiceBuilder::new()
            .layer(log)
            .layer(header(header::CONTENT_SECURITY_POLICY, CONTENT_POLICY))
            .layer(header(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .layer(header(header::REFERRER_POLICY, "no-referrer"))
            .layer(header(header::CACHE_CONTROL, "no-store"))
            .layer(middleware::map_response(response::errors_as_problems));
        let unknown = || async { Problem::not_found("the API has no such route") };
        let (guarded, for_sources) = (routes::guarded(), routes::for_sources());
        let document = openapi::document([&guarded, &for_sources]);
        let api = Router::from(guarded)
            .route("/api/v1/openapi.json", document)
            .route("/api/{*rest}", axum::routing::any(unknown))
            .layer(guards)
            .merge(for_sources);
        let open = api.route("/healthz", get("ok\n")).fallback_service(get(dashboard::file));
        open.with_state(self).layer(CatchPanicLayer::new()).layer(every_answer)
    }
}

/// Reads that succeed are too many to log, and so are the retries of a source's clients.
fn log_response(response: &Response, latency: Duration, _: &Span) {
    let (status, ms) = (response.status().as_u16(), latency.as_millis() as u64);
    let problem = response.extensions().get::<Problem>().map(|problem| problem.detail.as_str());
    if response.status() == StatusCode::INTERNAL_SERVER_ERROR {
        tracing::error!(status, ms, problem, "Failed");
    } else if response.extensions().get::<guard::Change>().is_some()
        || response.status() == StatusCode::UNAUTHORIZED
    {
        tracing::info!(status, ms, "Answered");
    }
}
