//! A job's `http` sources: their tokens, and the requests that they take.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::http::StatusCode;
use rillgate_connectors::{Post, Receipt, Refusal, http_token, unread_logs};
use rillgate_model::job;

use super::{Definition, Job};
use crate::problem::{Problem, Result};
use crate::store::Status;

/// The tokens of one revision's `http` sources.
pub(crate) struct Tokens {
    revision: u32,
    pub(crate) by_source: BTreeMap<String, String>,
}

impl Job {
    /// Those of the current revision, whether or not it runs.
    pub(crate) fn tokens(&self) -> Arc<Tokens> {
        let revision = self.revision();
        let known = self.state.lock().tokens.clone();
        known.filter(|known| known.revision == revision.number).unwrap_or_else(|| {
            let definition = Definition::stored(&revision.definition).parse();
            // A job whose secrets are out of reach cannot run, and says so in its status.
            let job = definition.and_then(|definition| self.host.policy.read_job(definition)).ok();
            self.note_tokens(revision.number, job.as_ref())
        })
    }

    pub(super) fn note_tokens(&self, revision: u32, job: Option<&job::Job>) -> Arc<Tokens> {
        let nodes = job.into_iter().flat_map(|job| &job.nodes);
        let tokens = nodes.filter_map(|node| Some((node.name.clone(), http_token(node)?.into())));
        let tokens = Arc::new(Tokens { revision, by_source: tokens.collect() });
        self.state.lock().tokens.insert(tokens).clone()
    }

    /// Returns once the request is durable.
    pub(crate) fn post(&self, source: &str, post: Post) -> Result<Receipt> {
        let state = self.state.lock();
        // The revision that a failed trial falls back to may lack the source.
        let control = state.control.clone().filter(|_| !state.is_on_trial());
        drop(state);
        let outcome = control.map_or(Err(Refusal::Closed), |run| run.post(source, post));
        outcome.map_err(|refusal| self.explain(&refusal))
    }

    /// Refuses to let the job's home go with records that were accepted and never read.
    pub(super) fn check_all_read(&self) -> Result<()> {
        let help = "start it and let it read them, or delete it with `discard_requests`";
        let unread = unread_logs(&self.host.home_requests(&self.home));
        let unread = unread.map_err(|why| Problem::conflict(why.to_string()).help(help))?;
        let Some(log) = unread.first() else { return Ok(()) };
        Err(Problem::conflict(format!(
            "the source `{}` of `{}` has accepted records that no checkpoint covers ({})",
            log.source, self.name, log.records
        ))
        .help(help))
    }

    fn explain(&self, refusal: &Refusal) -> Problem {
        let again = "send the same request again, after the seconds in `Retry-After`";
        let (status, help) = match refusal {
            Refusal::Unreadable(_) => (StatusCode::BAD_REQUEST, "no record of it was taken"),
            Refusal::TooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, "send it in several requests"),
            Refusal::KeyReused => {
                (StatusCode::UNPROCESSABLE_ENTITY, "give each new request a key of its own")
            }
            Refusal::Backlog => (StatusCode::TOO_MANY_REQUESTS, again),
            Refusal::Closed => return self.closed(again),
            // Its cause names the server's files, which are no business of a source's client.
            Refusal::Failed(failure) => {
                tracing::error!(job = self.name, "{failure}");
                let detail = "the request could not be stored; the server's log says why";
                return Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail).help(again);
            }
        };
        Problem::new(status, refusal.to_string()).help(help)
    }

    fn closed(&self, help: &str) -> Problem {
        let name = &self.name;
        let status = match self.status() {
            Status::Finished => {
                return Problem::conflict(format!(
                    "`{name}` has finished, and takes no more input"
                ));
            }
            Status::Running => "starting or stopping".to_owned(),
            status => status.word(),
        };
        let detail = format!("`{name}` is {status}, and takes no requests for now");
        Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail).help(help)
    }
}
