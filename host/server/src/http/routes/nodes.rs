//! One node's latest records, and one key's state.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::http::request::bounded;
use crate::http::{App, MAX_KEY_READS, MAX_TAILS, guard};
use crate::jobs::KeyView;
use crate::problem::Result;

const POLL_INTERVAL: Duration = Duration::from_millis(200);
const LONGEST_TAIL_SECONDS: u32 = 3600;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct NodePath {
    /// The job's name.
    name: String,
    /// The node's name.
    node: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct TailQuery {
    /// One of the node's `outputs`; all by default.
    output: Option<String>,
    /// Ends after so many events.
    #[param(minimum = 1)]
    limit: Option<u32>,
    /// Ends after so long; an hour by default.
    #[param(minimum = 1, maximum = 3600)]
    seconds: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct KeyQuery {
    /// JSON, such as `42` or `["JFK",2]`, or else plain text.
    key: String,
}

/// Follow a sample of a node's output
///
/// First the last few records, then at most 20 a second per output. Each is an event `record` whose
/// data is a `Sampled`. The event `end` says that the job does not run any more.
#[utoipa::path(get, path = "/jobs/{name}/nodes/{node}/tail", tag = "nodes", params(NodePath, TailQuery),
    responses((status = OK, description = "Server-sent events", content_type = "text/event-stream")),
)]
pub(super) async fn tail_node(
    State(app): State<App>,
    Path(NodePath { name, node }): Path<NodePath>,
    Query(TailQuery { output, limit, seconds }): Query<TailQuery>,
) -> Result<impl IntoResponse> {
    let limit = bounded("limit", limit, u32::MAX, u32::MAX)?;
    let seconds = bounded("seconds", seconds, LONGEST_TAIL_SECONDS, LONGEST_TAIL_SECONDS)?;
    let place = guard::place(&app.tails, MAX_TAILS, "tails")?;
    let tail = app.work_on(name, move |_, job| job.tail(&node, output)).await?;
    let beat = tokio::time::interval(POLL_INTERVAL);
    let polls = stream::unfold(Some((tail, beat, place)), |open| async {
        let (mut tail, mut beat, place) = open?;
        beat.tick().await;
        let (records, goes_on) = tail.poll();
        let records = records.into_iter().map(|r| Event::default().event("record").json_data(r));
        let end = (!goes_on).then(|| Ok(Event::default().event("end").data("{}")));
        Some((stream::iter(records.chain(end)), goes_on.then_some((tail, beat, place))))
    });
    let deadline = tokio::time::sleep(Duration::from_secs(seconds.into()));
    let events = polls.flatten().take(limit as usize).take_until(deadline);
    Ok(Sse::new(events).keep_alive(KeepAlive::default()))
}

/// Read one key's state and timers
///
/// A running job answers itself. Of any other, the latest checkpoint is read.
#[utoipa::path(get, path = "/jobs/{name}/nodes/{node}/state", tag = "nodes", params(NodePath, KeyQuery),
    responses(
        (status = OK, description = "What the node keeps for the key", body = KeyView),
        (status = UNPROCESSABLE_ENTITY, description = "The key or the checkpoint cannot be read"),
    ),
)]
pub(super) async fn read_key(
    State(app): State<App>,
    Path(NodePath { name, node }): Path<NodePath>,
    Query(KeyQuery { key }): Query<KeyQuery>,
) -> Result<Json<KeyView>> {
    let place = guard::place(&app.key_reads, MAX_KEY_READS, "reads of state")?;
    let view = app.work_on(name, move |_, job| {
        let _place = place;
        job.read_key(&node, &key)
    });
    view.await.map(Json)
}
