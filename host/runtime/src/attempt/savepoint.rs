//! A savepoint is the copy of an aligned checkpoint whose output has been committed.

use std::sync::Arc;
use std::thread::{self, Scope};

use rillgate_model::Failure;
use rillgate_storage::{Address, Attempt, Snapshot};

use crate::control::SavepointRequest;
use crate::kill_points::KillPoint;
use crate::snapshot::Manifest;
use crate::task::Context;

/// Copies a committed `snapshot`. The copy has no pending commits, so it needs no sink's files.
pub(crate) fn write_savepoint(
    attempt: &Attempt,
    snapshot: &Snapshot,
    to: &Address,
) -> Result<Snapshot, Failure> {
    let mut manifest = Manifest::of(snapshot)?;
    manifest.nodes.iter_mut().for_each(|node| node.commits.clear());
    let saved =
        attempt.save(snapshot, manifest.files(), manifest.to_body()?, to).map_err(Failure::from);
    let saved = saved.map_err(|failure| {
        failure.within(format!("checkpoint {} did not become a savepoint", snapshot.id()))
    })?;
    KillPoint::Savepoint.reach();
    Ok(saved)
}

/// Copies `snapshot` while the job goes on.
pub(super) fn write_in_background<'scope>(
    scope: &'scope Scope<'scope, '_>,
    context: &'scope Context,
    snapshot: Snapshot,
    SavepointRequest { to, reply }: SavepointRequest,
) {
    let id = snapshot.id();
    let report = Arc::new(move |saved: Result<Snapshot, Failure>| {
        let monitor = &context.monitor;
        match &saved {
            Ok(saved) => {
                context.journal.info(format!("Wrote the savepoint {}", saved.address()));
                monitor.update_checkpoint(id, |detail| detail.entry.path = Some(saved.address()));
            }
            Err(failure) => {
                let failure = context.program.job.redact(&failure.to_string());
                context.journal.warn(&failure);
                monitor.update_checkpoint(id, |detail| detail.entry.failure = Some(failure));
            }
        }
        reply.send(saved);
    });
    let to = to
        .unwrap_or_else(|| context.program.checkpoints.join(&format!("savepoints/savepoint-{id}")));
    // Later checkpoints may complete and be collected before the thread runs.
    let pin = context.attempt.pin(&snapshot);
    let report_copy = report.clone();
    let copy = move || {
        let _pin = pin;
        report_copy(write_savepoint(&context.attempt, &snapshot, &to));
    };
    if let Err(error) =
        thread::Builder::new().name("savepoint".to_owned()).spawn_scoped(scope, copy)
    {
        report(Err(Failure::io("cannot start a thread for the savepoint", &error)));
    }
}
